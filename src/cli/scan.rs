//! `driftlog scan`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use futures_util::future::join_all;

use super::check::Threshold;
use super::output::{Copies, Output, note, write_file};
use super::probing::{ConfigOption, ProbeOptions, Progress, load_watchlist};
use super::{Context, Error, Outcome, Result, now};
use crate::dataset::files::Versioned;
use crate::json::pretty;
use crate::report::scan::{Report, plan};
use crate::scan::candidate::{Obstacle, Spec, obstacle};
use crate::scan::summary::Summary;
use crate::scan::{Effort, Scan, Trial};
use crate::text::label;
use crate::watchlist::credentials::redact;
use crate::watchlist::edit::{Editor, replace_file};
use crate::watchlist::{Entry, Source, Watchlist};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Sarif,
}

#[derive(clap::Args)]
pub struct Args {
    /// npm:PKG, pypi:PKG, a URL or a config file [default: the servers of --config]
    #[arg(value_name = "CANDIDATE")]
    candidates: Vec<String>,
    /// Probe each server once, with no retry or repair, and print a sample's statistics
    #[arg(long)]
    once: bool,
    /// Try each entry only as it is given
    #[arg(long)]
    no_repair: bool,
    /// Add the entries that worked to servers.json; beside a CANDIDATE, --config names another list
    #[arg(long, conflicts_with_all = ["dry_run", "no_connect"])]
    add: bool,
    /// The tier of the entries that are added
    #[arg(long, requires = "add")]
    tier: Option<String>,
    /// Print what would be started or contacted, and stop
    #[arg(long)]
    dry_run: bool,
    /// Read the configs only, and start nothing
    #[arg(long)]
    no_connect: bool,
    /// Exit with 1 on a flag of this severity or above: info, low, medium, high, critical or none
    #[arg(long, value_name = "SEVERITY", default_value = "high")]
    fail_on: Threshold,
    /// The size of a model's context, in tokens
    #[arg(long, value_name = "N", default_value_t = 200_000, value_parser = clap::value_parser!(u64).range(1..))]
    window: u64,
    /// The price of a million input tokens, to give the cost of sending the tools
    #[arg(long, value_name = "USD", value_parser = price)]
    price_per_mtok: Option<f64>,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    copies: Copies,
    #[command(flatten)]
    probing: ProbeOptions,
}

fn price(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|price| (0.0..=1e6).contains(price))
        .ok_or("write a price, as in 3 or 0.25")
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let destination = args.destination(context)?;
    // Before anything starts, so that a list which cannot be added to is found out at once.
    let listed = destination
        .as_deref()
        .map(Editor::open)
        .transpose()?
        .map(|editor| editor.entries);
    let mut watchlist = args.candidates(context, &listed.unwrap_or_default())?;
    let mut credentials = Vec::new();
    for entry in &mut watchlist.entries {
        credentials.extend(
            redact(&mut entry.target)
                .into_iter()
                .map(|field| (entry.name.clone(), field)),
        );
    }
    let entries = args.probing.select(context, &watchlist)?;
    if args.dry_run {
        let written: BTreeMap<_, _> = entries
            .iter()
            .map(|entry| (&entry.name, entry.written()))
            .collect();
        let result = if args.format == Format::Text {
            plan(&entries)
        } else {
            pretty(&BTreeMap::from([("mcpServers", written)]))
        };
        return args.output.write(&result).map(|()| Outcome::Fine);
    }

    let mut scan = Scan::new(match args.no_connect {
        true => entries
            .iter()
            .map(|entry| Trial::unstarted(entry))
            .collect(),
        false => args.try_all(context, &watchlist, &entries)?,
    });
    credentials
        .into_iter()
        .for_each(|(server, field)| scan.flag_credential(&server, field));
    args.report(&scan)?;
    let added = destination.map_or(Ok(Outcome::Fine), |path| args.add_to(&path, &scan))?;
    let is_flagged = args
        .fail_on
        .0
        .zip(scan.worst())
        .is_some_and(|(least, worst)| worst >= least);
    Ok(if is_flagged { Outcome::Failed } else { added })
}

impl Args {
    /// The watchlist that `--add` extends.
    fn destination(&self, context: &Context) -> Result<Option<PathBuf>> {
        let usual = ConfigOption { config: Vec::new() };
        let option = if self.candidates.is_empty() {
            &usual
        } else {
            &self.probing.config
        };
        match &option.paths(context)[..] {
            _ if !self.add => Ok(None),
            [path] => Ok(Some(path.clone())),
            _ => Err(Error::Usage(
                "--add extends one watchlist. Give --config once".into(),
            )),
        }
    }

    fn candidates(&self, context: &Context, listed: &[Entry]) -> Result<Watchlist> {
        let (mut files, mut specs) = (Vec::new(), Vec::new());
        if self.candidates.is_empty() || !(self.add || self.probing.config.config.is_empty()) {
            files = self.probing.config.paths(context);
        }
        for text in &self.candidates {
            let file = context.input(Path::new(text));
            match Spec::parse(text).map_err(|error| Error::Usage(error.to_string()))? {
                Some(spec) => specs.push(spec),
                None if file.exists() => files.push(file),
                None => {
                    let text = label(text);
                    return Err(Error::Usage(format!(
                        "{text:?} is no file. For a package, write npm:{text} or pypi:{text}"
                    )));
                }
            }
        }
        // Where nothing starts, a literal credential is a finding and need not stop the run.
        let mut watchlist = match self.no_connect {
            true => Watchlist::parse(
                &files
                    .iter()
                    .map(|file| Source::read(file))
                    .collect::<std::result::Result<Vec<_>, _>>()?,
            )?,
            false => load_watchlist(&files)?,
        };
        for spec in specs {
            let others: Vec<&Entry> = listed
                .iter()
                .filter(|entry| !spec.is_for(entry))
                .chain(&watchlist.entries)
                .collect();
            let mut entry = spec.entry(&others);
            entry.place.file = "servers.json".into();
            watchlist.entries.push(entry);
        }
        watchlist.entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(watchlist)
    }

    fn try_all(
        &self,
        context: &Context,
        watchlist: &Watchlist,
        entries: &[&Entry],
    ) -> Result<Vec<Trial>> {
        let effort = match (self.once, self.no_repair) {
            (true, _) => Effort::Once,
            (_, true) => Effort::AsGiven,
            _ => Effort::Repair,
        };
        self.probing
            .with_prober(context, (watchlist, entries), now()?, async |prober| {
                let progress = Progress::new(entries.len());
                let attempt = async |entry: &&Entry| {
                    let trial = Trial::run(prober, entry, effort).await;
                    progress.done(&entry.name, &trial.probed);
                    trial
                };
                Ok(join_all(entries.iter().map(attempt)).await)
            })
    }

    fn report(&self, scan: &Scan) -> Result<()> {
        let report = Report {
            scan,
            summary: Summary::new(scan, self.window, self.price_per_mtok),
            as_sample: self.once,
        };
        // First, so that a file that cannot be written does not cost the result.
        self.output.write(&match self.format {
            Format::Text => report.text(),
            Format::Json => report.json(),
            Format::Sarif => report.sarif(),
        })?;
        let write = |path: &Option<PathBuf>, text: &dyn Fn() -> String| {
            path.iter().try_for_each(|path| write_file(path, &text()))
        };
        let surfaces: BTreeMap<_, _> = scan
            .servers
            .iter()
            .filter_map(|one| Some((one.name(), one.surface()?)))
            .collect();
        write(&self.copies.findings, &|| report.json())?;
        write(&self.copies.bundle, &|| {
            pretty(&Versioned::from(BTreeMap::from([("servers", &surfaces)])))
        })?;
        write(&self.copies.html, &|| report.html())
    }

    /// Fails where a candidate is not on the list afterwards.
    fn add_to(&self, path: &Path, scan: &Scan) -> Result<Outcome> {
        let mut editor = Editor::open(path)?;
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let (mut added, mut outcome) = (Vec::new(), Outcome::Fine);
        for one in &scan.servers {
            let (entry, name) = (&one.trial.entry, label(one.name()));
            let silent = || {
                one.surface()
                    .is_none()
                    .then(|| Obstacle::Other("it did not list its tools".into()))
            };
            match obstacle(entry, &editor.entries, folder).or_else(silent) {
                Some(Obstacle::Listed(key)) => note(format_args!(
                    "{name} is listed already, as {key}, and that entry is left as it is"
                )),
                Some(Obstacle::Other(why)) => {
                    note(format_args!("{name} is not added: {why}"));
                    outcome = Outcome::Failed;
                }
                None => {
                    editor.add(Entry {
                        tier: self.tier.clone().or(entry.tier.clone()),
                        ..entry.clone()
                    });
                    added.push(name);
                }
            }
        }
        if !added.is_empty() {
            replace_file(path, &editor.text()?).map_err(|source| Error::Write {
                path: path.to_owned(),
                source,
            })?;
            note(format_args!(
                "added {} to {}",
                added.join(", "),
                path.display()
            ));
        }
        Ok(outcome)
    }
}
