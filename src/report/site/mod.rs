//! The static site, as files in memory.
//!
//! `gather` reads the history; `overview` and `server` are the pages, built from `page` (the frame) and `steps`
//! (changes as word diffs). Nothing reads the clock, and only the files under `data/` name a commit, so that
//! committing the charts does not change them.

mod answers;
mod gather;
mod overview;
mod page;
mod server;
mod steps;

use chrono::Datelike;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use url::Url;

pub use gather::Report;
pub use page::GENERATOR;

use super::chart::{self, Chart};
use super::feed::{self, Entry, Feed};
use super::table;
use crate::dataset::files::Versioned;
use crate::dataset::layout::file_name;
use crate::json::pretty;
use crate::surface::Digest;
use gather::Server;

pub const CHARTS: &str = "charts";
pub const INDEX: &str = "index.html";
const FEED: &str = "feed.xml";
const FEED_ENTRIES: usize = 50;

/// A path with `/` between its parts, and the text to write there.
pub type File = (String, String);

pub struct Site {
    /// These go both into the site and into the dataset.
    pub charts: Vec<File>,
    pub others: Vec<File>,
}

struct Charts {
    observed: [Chart; 4],
    reconstructed: [Chart; 2],
}

pub fn build(report: &Report, base: Option<&Url>) -> Site {
    let analysis = report.analysis;
    let rows = report
        .servers
        .iter()
        .map(|server| (server.name(), server.rates))
        .collect();
    let charts = Charts {
        observed: [
            chart::daily(analysis),
            chart::rates(analysis),
            chart::calendar(rows, report.period()),
            chart::rules(&analysis.headline),
        ],
        reconstructed: [
            chart::releases(report.release_counts()),
            chart::release_rules(&report.release_rules(), report.release_edits().count()),
        ],
    };
    let mut others = vec![
        (INDEX.to_owned(), overview::page(report, &charts)),
        (FEED.to_owned(), feed(report, None, base)),
        ("data/servers.csv".to_owned(), table::servers(analysis)),
        ("data/tiers.csv".to_owned(), table::tiers(analysis)),
        ("data/days.csv".to_owned(), table::days(analysis)),
        ("data/changes.csv".to_owned(), table::changes(analysis)),
        (
            "data/analysis.json".to_owned(),
            pretty(&Versioned::from(analysis)),
        ),
    ];
    for server in &report.servers {
        let folder = server.folder();
        others.push((format!("{folder}{INDEX}"), server::page(report, server)));
        others.push((format!("{folder}{FEED}"), feed(report, Some(server), base)));
        others.extend(server.years().into_iter().map(|year| {
            (
                format!("{folder}{year}.html"),
                server::year(report, server, year),
            )
        }));
    }
    let observed = report
        .period()
        .map_or("driftlog".to_owned(), |(first, last)| match first == last {
            true => format!("driftlog · recorded on {last}"),
            false => format!("driftlog · recorded from {first} to {last}"),
        });
    let published = || {
        report
            .servers
            .iter()
            .flat_map(|server| &server.releases)
            .map(|past| past.release.published.date_naive())
    };
    let reconstructed = published().min().zip(published().max());
    let reconstructed = reconstructed.map_or("driftlog".to_owned(), |(first, last)| {
        format!("driftlog · releases published from {first} to {last}")
    });
    let sourced = charts
        .observed
        .iter()
        .map(|chart| (chart, &observed))
        .chain(
            charts
                .reconstructed
                .iter()
                .map(|chart| (chart, &reconstructed)),
        );
    Site {
        charts: sourced
            .map(|(chart, source)| (format!("{CHARTS}/{}.svg", chart.name), chart.file(source)))
            .collect(),
        others,
    }
}

impl Server<'_> {
    fn folder(&self) -> String {
        format!("servers/{}/", file_name(self.name()))
    }

    /// From the top of the site to one of its files.
    fn link(&self, file: &str) -> String {
        const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b'+');
        format!("{}{file}", utf8_percent_encode(&self.folder(), ESCAPED))
    }

    /// Each has a page, so that no page grows without end and a link to a step stays good.
    fn years(&self) -> Vec<i32> {
        let mut years: Vec<i32> = self
            .revisions
            .iter()
            .rev()
            .map(|revision| revision.date.year())
            .collect();
        years.dedup();
        years
    }

    /// A step's date, numbered if it is not the first of that date.
    fn anchor(&self, step: usize) -> String {
        let date = self.revisions[step].date;
        match self.revisions[..step]
            .iter()
            .rev()
            .take_while(|earlier| earlier.date == date)
            .count()
        {
            0 => date.to_string(),
            earlier => format!("{date}-{}", earlier + 1),
        }
    }

    fn link_to_step(&self, step: usize) -> String {
        self.link(&format!(
            "{}.html#{}",
            self.revisions[step].date.year(),
            self.anchor(step)
        ))
    }

    /// Its first look, which outlasts a rename and a move of the site.
    fn origin(&self) -> String {
        self.series
            .looks
            .first()
            .map_or(self.name().to_owned(), |look| {
                format!("{} {} {}", look.date, look.run, look.key)
            })
    }
}

/// The whole dataset's, or one server's.
fn feed(report: &Report, of: Option<&Server>, base: Option<&Url>) -> String {
    let to_top = if of.is_some() { "../../" } else { "" };
    let address = |link: &str| format!("{}{link}", base.map_or(to_top, Url::as_str));
    let own = |file: &str| address(&of.map_or(file.to_owned(), |server| server.link(file)));
    let steps = of.map_or_else(
        || report.drift(),
        |server| server.drift().map(|step| (server, step)).collect(),
    );
    let entry = |(server, step): (&Server, usize)| {
        let revision = &server.revisions[step];
        Entry {
            id: Digest::of_bytes(format!("{} {}", server.origin(), server.anchor(step))),
            title: format!(
                "{}: {}",
                [page::name(server.name()), steps::versions(revision)]
                    .join(" ")
                    .trim_end(),
                steps::tally(&revision.edits)
            ),
            link: address(&server.link_to_step(step)),
            date: revision.date,
            content: steps::digest(revision),
        }
    };
    let identity = match of {
        Some(server) => server.origin(),
        None => format!(
            "all since {}",
            report
                .servers
                .iter()
                .map(Server::origin)
                .min()
                .unwrap_or_default()
        ),
    };
    feed::atom(&Feed {
        id: Digest::of_bytes(identity),
        title: format!(
            "driftlog: changes to {}",
            of.map_or("MCP servers".to_owned(), |server| page::name(server.name()))
        ),
        page: own(INDEX),
        address: own(FEED),
        since: report.analysis.first_date.unwrap_or_default(),
        entries: steps.into_iter().take(FEED_ENTRIES).map(entry).collect(),
    })
}
