//! The result of `analyse`, as CSV. Each file has one header, and what is not known is left empty.
//!
//! A new column goes at the end, so that a script which reads by position keeps working.

use serde_json::Value;

use crate::analysis::load::DatedEdits;
use crate::analysis::stats::Share;
use crate::analysis::steps::ReleaseStep;
use crate::analysis::{Analysis, CountedChange, Figures, ServerDay, ServerFigures};
use crate::drift::{Diff, Impacts};
use crate::json::canonical;
use crate::text::{csv, escape_invisible};

/// The titles of [`figure_cells`].
const FIGURE_TITLES: &str = "observed_days,changes,change_days,rate,rate_low,rate_high,\
    changes_per_observed_day,next_days,next_day_rate,availability,releases,releases_with_changes,\
    never_approved,adopted_tools,median_valid_days";

/// The titles of [`later_figure_cells`].
const LATER_FIGURE_TITLES: &str = "reconstructed,change_days_without_release,breaking_days,\
    days_without_gaps,rate_without_gaps,rate_without_gaps_low,rate_without_gaps_high,\
    steps,steps_changed,steps_changed_low,steps_changed_high,\
    steps_breaking,steps_breaking_low,steps_breaking_high,pinned_median_days";

/// The titles of [`day_cells`].
const DAY_TITLES: &str = "server,date,tier,fetch_status,state,observed,changed,changes,\
    follows_answer,releases,commit,version,ecosystem,basis,in_gap";

/// The titles of [`change_cells`].
const CHANGE_TITLES: &str = "server,date,tier,version,kind,name,op,severity,rule,rules,cause,\
    drift,in_rate,approved,commit,impacts,from_version,ecosystem,dependency,dependency_confirmed,\
    reconstructed";

/// The titles of [`step_cells`].
const STEP_TITLES: &str = "server,date,tier,ecosystem,from_version,version,step,changes,changed,\
    breaking,impacts,missing_releases";

pub fn servers(analysis: &Analysis) -> String {
    let mut rows = Vec::new();
    for (name, server) in &analysis.servers {
        let labels = vec![
            text_cell(name),
            optional_text_cell(server.tier.as_deref()),
            optional_cell(server.first_observed),
        ];
        let mut row = figure_row(analysis, labels, &server.figures);
        row.push(server.ecosystem.to_owned());
        rows.push(row);
    }
    let titles = figure_titles("server,tier,first_observed");
    csv_text(&format!("{titles},ecosystem"), rows)
}

pub fn tiers(analysis: &Analysis) -> String {
    let tiers = analysis.tiers.iter();
    let rows = tiers.map(|(tier, figures)| figure_row(analysis, vec![text_cell(tier)], figures));
    csv_text(&figure_titles("tier"), rows.collect())
}

pub fn ecosystems(analysis: &Analysis) -> String {
    let groups = analysis.ecosystems.iter().flatten();
    let rows = groups.map(|(name, figures)| figure_row(analysis, vec![text_cell(name)], figures));
    csv_text(&figure_titles("ecosystem"), rows.collect())
}

pub fn months(analysis: &Analysis) -> String {
    let mut rows = Vec::new();
    for (name, month) in analysis.months.iter().flatten() {
        let mut row = figure_row(analysis, vec![name.clone()], &month.figures);
        let sizes = &month.sizes;
        row.extend([sizes.answering_servers, sizes.tools, sizes.tokens].map(|it| it.to_string()));
        rows.push(row);
    }
    let titles = figure_titles("month");
    csv_text(&format!("{titles},answering_servers,tools,tokens"), rows)
}

pub fn days(analysis: &Analysis) -> String {
    let mut rows = Vec::new();
    for (name, server) in &analysis.servers {
        for day in &server.days {
            let mut row = day_cells(name, day);
            row.extend([
                analysis.commit.to_owned(),
                optional_text_cell(day.version),
                server.ecosystem.to_owned(),
                day.past
                    .map_or("observed".to_owned(), |it| it.basis.to_string()),
                bool_cell(day.is_in_gap()),
            ]);
            rows.push(row);
        }
    }
    csv_text(DAY_TITLES, rows)
}

pub fn changes(analysis: &Analysis) -> String {
    let rows = change_rows(analysis).map(|row| change_cells(&row, analysis.commit));
    csv_text(CHANGE_TITLES, rows.collect())
}

/// One row for each path in a change. A change whose text was not kept has none.
pub fn edits(analysis: &Analysis, edits: &DatedEdits) -> String {
    let mut rows = Vec::new();
    for row in change_rows(analysis) {
        let mut of_server = edits.get(row.name).into_iter().flatten();
        let found = of_server
            .find(|(date, edit)| *date == row.day.date && edit.recorded == *row.counted.change);
        let change = found.and_then(|(_, edit)| edit.change.as_ref());
        for diff in change.iter().flat_map(|change| &change.diffs) {
            rows.push([change_cells(&row, analysis.commit), diff_cells(diff)].concat());
        }
    }
    csv_text(&format!("{CHANGE_TITLES},path,before,after"), rows)
}

/// One row for each step.
pub fn releases(analysis: &Analysis) -> String {
    let mut rows = Vec::new();
    for (name, server) in &analysis.servers {
        rows.extend(
            server
                .steps
                .iter()
                .map(|step| step_cells(name, server, step)),
        );
    }
    with_source(STEP_TITLES, rows, analysis)
}

/// One row for each server's first surface, and for each later one.
pub fn sizes(analysis: &Analysis) -> String {
    let mut rows = Vec::new();
    for (name, server) in &analysis.servers {
        let sizes = server.sizes.iter().flatten();
        for size in sizes.filter(|size| analysis.filter.admits_date(size.date)) {
            rows.push(vec![
                text_cell(name),
                size.date.to_string(),
                optional_text_cell(server.tier_on(size.date)),
                server.ecosystem.to_owned(),
                optional_text_cell(size.version.as_deref()),
                size.tools.to_string(),
                size.tokens.to_string(),
            ]);
        }
    }
    with_source(
        "server,date,tier,ecosystem,version,tools,tokens",
        rows,
        analysis,
    )
}

fn figure_titles(label_titles: &str) -> String {
    format!("{label_titles},{FIGURE_TITLES},commit,{LATER_FIGURE_TITLES}")
}

fn figure_row(analysis: &Analysis, labels: Vec<String>, figures: &Figures) -> Vec<String> {
    let mut row = labels;
    row.extend(figure_cells(figures));
    row.push(analysis.commit.to_owned());
    row.extend(later_figure_cells(figures, analysis.reconstructed));
    row
}

fn later_figure_cells(figures: &Figures, is_reconstructed: bool) -> Vec<String> {
    let mut cells = vec![
        bool_cell(is_reconstructed),
        figures.without_release.count.to_string(),
        figures.breaking_days.count.to_string(),
        figures.without_gaps.of.to_string(),
        optional_cell(figures.without_gaps.share),
    ];
    cells.extend(interval_cells(&figures.without_gaps));
    cells.push(figures.steps.changed.of.to_string());
    for share in [&figures.steps.changed, &figures.steps.breaking] {
        cells.push(share.count.to_string());
        cells.extend(interval_cells(share));
    }
    cells.push(optional_cell(figures.pinned.median_days));
    cells
}

fn interval_cells(share: &Share) -> [String; 2] {
    [
        optional_cell(share.interval.map(|interval| interval.low)),
        optional_cell(share.interval.map(|interval| interval.high)),
    ]
}

fn figure_cells(figures: &Figures) -> Vec<String> {
    vec![
        figures.observed_days.to_string(),
        figures.changes.to_string(),
        figures.change_days.to_string(),
        optional_cell(figures.rate),
        optional_cell(figures.interval.map(|interval| interval.low)),
        optional_cell(figures.interval.map(|interval| interval.high)),
        optional_cell(figures.changes_per_observed_day),
        figures.next_day.of.to_string(),
        optional_cell(figures.next_day.share),
        optional_cell(figures.availability.share),
        figures.releases.of.to_string(),
        figures.releases.count.to_string(),
        figures.never_approved.to_string(),
        figures.adopted_tools.to_string(),
        optional_cell(figures.survival.median_days),
    ]
}

fn day_cells(server: &str, day: &ServerDay) -> Vec<String> {
    vec![
        text_cell(server),
        day.date.to_string(),
        optional_text_cell(day.tier.as_deref()),
        day.status.to_string(),
        day.state.to_string(),
        bool_cell(day.is_observed()),
        bool_cell(day.is_change_day()),
        day.drift_count().to_string(),
        bool_cell(day.follows_answer),
        day.releases.to_string(),
    ]
}

struct ChangeRow<'a> {
    name: &'a str,
    server: &'a ServerFigures<'a>,
    day: &'a ServerDay<'a>,
    counted: &'a CountedChange<'a>,
}

fn change_rows<'a>(analysis: &'a Analysis) -> impl Iterator<Item = ChangeRow<'a>> {
    let mut rows = Vec::new();
    for (name, server) in &analysis.servers {
        for day in &server.days {
            rows.extend(day.changes.iter().map(|counted| ChangeRow {
                name,
                server,
                day,
                counted,
            }));
        }
    }
    rows.into_iter()
}

fn change_cells(row: &ChangeRow, commit: &str) -> Vec<String> {
    let ChangeRow { day, counted, .. } = row;
    let change = counted.change;
    let dependencies = counted.dependencies;
    vec![
        text_cell(row.name),
        day.date.to_string(),
        optional_text_cell(day.tier.as_deref()),
        optional_text_cell(counted.version),
        change.kind.as_str().to_owned(),
        text_cell(&change.name),
        change.op.as_str().to_owned(),
        change.severity.as_str().to_owned(),
        optional_text_cell(change.rules.first().map(String::as_str)),
        text_cell(&change.rules.join(" ")),
        change.cause.to_string(),
        bool_cell(change.cause.counts_as_drift()),
        bool_cell(day.is_in_rate(change)),
        optional_cell(counted.approved.map(bool_cell)),
        commit.to_owned(),
        impacts_cell(&change.impacts),
        optional_text_cell(counted.from_version),
        row.server.ecosystem.to_owned(),
        optional_cell(dependencies.map(|moved| text_cell(&moved.names.join(" ")))),
        optional_cell(dependencies.map(|moved| bool_cell(moved.is_confirmed))),
        bool_cell(day.past.is_some()),
    ]
}

/// Each side is JSON, so that an absent value, an empty text and a null can be told apart.
fn diff_cells(diff: &Diff) -> Vec<String> {
    let json_cell = |value: &Option<Value>| match value {
        Some(value) => text_cell(&canonical(value)),
        None => String::new(),
    };
    vec![
        text_cell(&diff.path),
        json_cell(&diff.before),
        json_cell(&diff.after),
    ]
}

fn step_cells(name: &str, server: &ServerFigures, step: &ReleaseStep) -> Vec<String> {
    vec![
        text_cell(name),
        step.date.to_string(),
        optional_text_cell(server.tier_on(step.date)),
        server.ecosystem.to_owned(),
        text_cell(&step.from),
        text_cell(&step.to),
        step.kind.to_string(),
        step.changes.to_string(),
        bool_cell(step.has_changes()),
        bool_cell(step.is_breaking()),
        impacts_cell(&step.impacts),
        optional_cell(step.missing),
    ]
}

fn impacts_cell(impacts: &Impacts) -> String {
    let names: Vec<&str> = impacts.iter().map(<&str>::from).collect();
    names.join(" ")
}

/// Adds two columns that say where the rows come from.
fn with_source(titles: &str, mut rows: Vec<Vec<String>>, analysis: &Analysis) -> String {
    for row in &mut rows {
        row.extend([
            bool_cell(analysis.reconstructed),
            analysis.commit.to_owned(),
        ]);
    }
    csv_text(&format!("{titles},reconstructed,commit"), rows)
}

fn csv_text(titles: &str, mut rows: Vec<Vec<String>>) -> String {
    let header: Vec<String> = titles.split(',').map(str::to_owned).collect();
    rows.insert(0, header);
    String::from_utf8_lossy(&csv(rows)).into_owned()
}

/// Untrusted text, safe in a workflow log and in a spreadsheet.
fn text_cell(text: &str) -> String {
    let cell = escape_invisible(text).replace("##[", "##\\u005b");
    // A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
    if cell.trim_start().starts_with(['=', '+', '-', '@', ':']) {
        format!("'{cell}")
    } else {
        cell
    }
}

fn optional_text_cell(text: Option<&str>) -> String {
    text.map(text_cell).unwrap_or_default()
}

fn optional_cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn bool_cell(value: bool) -> String {
    let word = if value { "TRUE" } else { "FALSE" };
    word.to_owned()
}
