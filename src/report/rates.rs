//! The analysis, for a terminal.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::analysis::stats::{Interval, Share};
use crate::analysis::{Analysis, Figures};
use crate::text::{count, inert, label};

pub struct Layout {
    pub by_server: bool,
    pub by_tier: bool,
    /// Days from the newest observation to today.
    pub age_days: Option<i64>,
}

pub fn percent(share: Option<f64>) -> String {
    share.map_or("-".to_owned(), |share| format!("{:.1}%", 100.0 * share))
}

fn range(interval: Option<Interval>) -> String {
    interval.map_or("-".to_owned(), |[low, high]| {
        format!("{} to {}", percent(Some(low)), percent(Some(high)))
    })
}

pub fn out_of(share: &Share) -> String {
    format!("{} of {} ({})", share.count, share.of, percent(share.share))
}

fn tally<K>(counts: &BTreeMap<K, usize>, name: impl Fn(&K) -> String) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    inert(
        &counts
            .iter()
            .map(|(key, count)| format!("{} {count}", name(key)))
            .collect::<Vec<_>>()
            .join(", "),
    )
}

pub fn text(analysis: &Analysis, layout: &Layout) -> String {
    let span = analysis
        .first_date
        .zip(analysis.last_date)
        .map(|(first, last)| format!(", {first} to {last}"));
    let mut out = format!(
        "{} recorded{}, at commit {}\n",
        count(analysis.dates, "date"),
        span.unwrap_or_default(),
        analysis.commit
    );
    if let Some(age @ 1..) = layout.age_days {
        let _ = writeln!(
            out,
            "The newest observation is {} old.",
            count(age as usize, "day")
        );
    }
    if let Some(until) = analysis.toolprint_until {
        let days = count(analysis.all.inexact_days, "observed day");
        let _ = writeln!(
            out,
            "Up to {until} the records are toolprint's: those {days} are less exact, and changes are dated by approval."
        );
    }
    for skipped in analysis.skipped {
        let _ = writeln!(
            out,
            "{}",
            inert(&format!(
                "Skipped: {} at {} {}",
                skipped.file, skipped.commit, skipped.problem
            ))
        );
    }
    out += "\n";
    write_headline(&mut out, &analysis.headline);
    if analysis.all.observed_days > analysis.headline.observed_days {
        let (changes, days) = (
            analysis.all.changes - analysis.headline.changes,
            analysis.all.observed_days - analysis.headline.observed_days,
        );
        let _ = writeln!(
            out,
            "\nFrozen controls, left out above: {} in {}.",
            count(changes, "change"),
            count(days, "observed day")
        );
    }
    if let Some(missed) = &analysis.missed {
        let formats = tally(&missed.by_format, |format| format.to_string());
        let _ = writeln!(
            out,
            "\nOf {}, other records' digests would have missed: {formats}.",
            count(missed.of, "change")
        );
    }
    if layout.by_tier {
        let rows = analysis
            .tiers
            .iter()
            .map(|(tier, figures)| (vec![label(tier)], figures));
        write_table(&mut out, &["tier"], rows);
    }
    if layout.by_server {
        let rows = analysis.servers.iter().map(|(name, server)| {
            let since = server
                .first_observed
                .map_or("-".to_owned(), |date| date.to_string());
            (
                vec![
                    label(name),
                    label(server.tier.as_deref().unwrap_or("-")),
                    since,
                ],
                &server.figures,
            )
        });
        write_table(&mut out, &["server", "tier", "since"], rows);
    }
    out
}

fn write_headline(out: &mut String, figures: &Figures) {
    let mut line = |title: &str, value: String| {
        if !value.is_empty() {
            let _ = writeln!(out, "{title:<16}{value}");
        }
    };
    let arrived = &figures.arrived_with;
    if figures.observed_days == 0 {
        line(
            "rate",
            "none yet: a server's first observed day is the one after its adoption".to_owned(),
        );
    } else {
        let (rate, interval) = (percent(figures.rate), range(figures.interval));
        line(
            "rate",
            format!(
                "{rate} (95% interval {interval}): {} of {} observed server-days",
                figures.change_days, figures.observed_days
            ),
        );
        line("next-day rate", out_of(&figures.next_day));
        line("availability", out_of(&figures.availability));
        line(
            "releases",
            format!("{} changed a definition", out_of(&figures.releases)),
        );
        let survival = &figures.survival;
        let median = survival
            .median_days
            .map_or("not reached".to_owned(), |days| count(days as usize, "day"));
        line(
            "stays valid",
            format!(
                "median {median} ({}, {} censored)",
                count(survival.spells, "spell"),
                survival.censored
            ),
        );
    }
    line(
        "changes",
        format!(
            "{} ({} never approved)",
            figures.changes, figures.never_approved
        ),
    );
    line(
        "  by kind",
        tally(&figures.by_kind, |kind| kind.as_str().to_owned()),
    );
    line(
        "  by severity",
        tally(&figures.by_severity, |severity| {
            severity.as_str().to_owned()
        }),
    );
    line("  by cause", tally(&figures.by_cause, ToString::to_string));
    line("  by rule", tally(&figures.by_rule, String::clone));
    let apart = figures
        .apart
        .iter()
        .map(|(cause, by_severity)| (*cause, by_severity.values().sum()))
        .collect();
    line("not drift", tally(&apart, ToString::to_string));
    line(
        "arrived with",
        format!(
            "{} on {}, frozen controls aside",
            count(figures.adopted_tools, "tool"),
            count(arrived.servers, "server")
        ),
    );
    line("  flags", tally(&arrived.flags, String::clone));
}

fn write_table<'f>(
    out: &mut String,
    titles: &[&str],
    rows: impl Iterator<Item = (Vec<String>, &'f Figures)>,
) {
    let header = titles
        .iter()
        .chain(&["days", "changes", "change days", "rate", "95% interval"])
        .map(|title| title.to_string());
    let rows = rows.map(|(mut cells, figures)| {
        cells.extend(
            [figures.observed_days, figures.changes, figures.change_days]
                .map(|count| count.to_string()),
        );
        cells.extend([percent(figures.rate), range(figures.interval)]);
        cells
    });
    let rows: Vec<Vec<String>> = std::iter::once(header.collect()).chain(rows).collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    *out += "\n";
    for row in &rows {
        let pad = |(column, (cell, width)): (usize, (&String, &usize))| match column < titles.len()
        {
            true => format!("{cell:<width$}"),
            false => format!("{cell:>width$}"),
        };
        let _ = writeln!(
            out,
            "{}",
            row.iter()
                .zip(&widths)
                .enumerate()
                .map(pad)
                .collect::<Vec<_>>()
                .join("  ")
        );
    }
}
