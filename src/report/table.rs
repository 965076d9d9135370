//! The analysis as tidy CSV: one header, one row an observation, and an empty cell for what is not known.

use crate::analysis::stats::Interval;
use crate::analysis::{Analysis, Figures, State};
use crate::text::escape_invisible;

/// A spreadsheet runs a cell that starts like a formula, so such text gets an apostrophe in front.
fn text(cell: &str) -> String {
    let cell = escape_invisible(cell).replace("##[", "##\\u005b");
    if cell.trim_start().starts_with(['=', '+', '-', '@', ':']) {
        format!("'{cell}")
    } else {
        cell
    }
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn flag(value: bool) -> String {
    if value { "TRUE" } else { "FALSE" }.to_owned()
}

fn csv(header: &str, rows: impl Iterator<Item = Vec<String>>, analysis: &Analysis) -> String {
    let header = header
        .split(',')
        .chain(["commit"])
        .map(str::to_owned)
        .collect();
    let rows = rows.map(|row| [row, vec![analysis.commit.to_owned()]].concat());
    String::from_utf8_lossy(&crate::text::csv(std::iter::once(header).chain(rows))).into_owned()
}

const FIGURES: &str = "observed_days,changes,change_days,rate,rate_low,rate_high,changes_per_observed_day,next_days,\
    next_day_rate,availability,releases,releases_with_changes,never_approved,adopted_tools,median_valid_days";

fn figures(figures: &Figures) -> Vec<String> {
    let bound = |at: usize| optional(figures.interval.map(|interval: Interval| interval[at]));
    vec![
        figures.observed_days.to_string(),
        figures.changes.to_string(),
        figures.change_days.to_string(),
        optional(figures.rate),
        bound(0),
        bound(1),
        optional(figures.changes_per_observed_day),
        figures.next_day.of.to_string(),
        optional(figures.next_day.share),
        optional(figures.availability.share),
        figures.releases.of.to_string(),
        figures.releases.count.to_string(),
        figures.never_approved.to_string(),
        figures.adopted_tools.to_string(),
        optional(figures.survival.median_days),
    ]
}

pub fn servers(analysis: &Analysis) -> String {
    let rows = analysis.servers.iter().map(|(name, server)| {
        let start = vec![
            text(name),
            optional(server.tier.as_deref().map(text)),
            optional(server.first_observed),
        ];
        [start, figures(&server.figures)].concat()
    });
    csv(
        &format!("server,tier,first_observed,{FIGURES}"),
        rows,
        analysis,
    )
}

pub fn tiers(analysis: &Analysis) -> String {
    let rows = analysis
        .tiers
        .iter()
        .map(|(tier, of_tier)| [vec![text(tier)], figures(of_tier)].concat());
    csv(&format!("tier,{FIGURES}"), rows, analysis)
}

pub fn days(analysis: &Analysis) -> String {
    let rows = analysis.servers.iter().flat_map(|(name, server)| {
        server.days.iter().map(|day| {
            vec![
                text(name),
                day.date.to_string(),
                optional(day.tier.as_deref().map(text)),
                day.status.to_string(),
                day.state.to_string(),
                flag(day.state == State::Observed),
                flag(day.is_change_day()),
                day.drift().count().to_string(),
                flag(day.follows_answer),
                day.releases.to_string(),
            ]
        })
    });
    csv(
        "server,date,tier,fetch_status,state,observed,changed,changes,follows_answer,releases",
        rows,
        analysis,
    )
}

pub fn changes(analysis: &Analysis) -> String {
    let days = analysis
        .servers
        .iter()
        .flat_map(|(name, server)| server.days.iter().map(move |day| (name, day)));
    let rows = days.flat_map(|(name, day)| {
        day.changes.iter().map(move |counted| {
            let change = counted.change;
            vec![
                text(name),
                day.date.to_string(),
                optional(day.tier.as_deref().map(text)),
                optional(counted.version.map(text)),
                change.kind.as_str().to_owned(),
                text(&change.name),
                change.op.as_str().to_owned(),
                change.severity.as_str().to_owned(),
                optional(change.rules.first().map(|rule| text(rule))),
                text(&change.rules.join(" ")),
                change.cause.to_string(),
                flag(change.cause.counts_as_drift()),
                flag(change.cause.counts_as_drift() && day.state == State::Observed),
                flag(counted.approved),
            ]
        })
    });
    csv(
        "server,date,tier,version,kind,name,op,severity,rule,rules,cause,drift,in_rate,approved",
        rows,
        analysis,
    )
}
