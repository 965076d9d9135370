//! The result of `analyse`, as CSV. Each file has one header, and what is not known is left empty.

use crate::analysis::{Analysis, CountedChange, Figures, ServerDay};
use crate::text::{csv, escape_invisible};

/// The titles of [`figure_cells`].
const FIGURE_TITLES: &str = "observed_days,changes,change_days,rate,rate_low,rate_high,\
    changes_per_observed_day,next_days,next_day_rate,availability,releases,releases_with_changes,\
    never_approved,adopted_tools,median_valid_days";

/// The titles of [`day_cells`].
const DAY_TITLES: &str =
    "server,date,tier,fetch_status,state,observed,changed,changes,follows_answer,releases";

/// The titles of [`change_cells`].
const CHANGE_TITLES: &str = "server,date,tier,version,kind,name,op,severity,rule,rules,cause,\
    drift,in_rate,approved,commit,impacts";

pub fn servers(analysis: &Analysis) -> String {
    let mut rows = Vec::new();
    for (name, server) in &analysis.servers {
        let mut row = vec![
            text_cell(name),
            optional_text_cell(server.tier.as_deref()),
            optional_cell(server.first_observed),
        ];
        row.extend(figure_cells(&server.figures));
        rows.push(row);
    }
    let titles = format!("server,tier,first_observed,{FIGURE_TITLES}");
    csv_file(&titles, rows, analysis.commit)
}

pub fn tiers(analysis: &Analysis) -> String {
    let mut rows = Vec::new();
    for (tier, figures) in &analysis.tiers {
        let mut row = vec![text_cell(tier)];
        row.extend(figure_cells(figures));
        rows.push(row);
    }
    csv_file(&format!("tier,{FIGURE_TITLES}"), rows, analysis.commit)
}

pub fn days(analysis: &Analysis) -> String {
    let mut rows = Vec::new();
    for (name, server) in &analysis.servers {
        for day in &server.days {
            rows.push(day_cells(name, day));
        }
    }
    csv_file(DAY_TITLES, rows, analysis.commit)
}

pub fn changes(analysis: &Analysis) -> String {
    let mut rows = Vec::new();
    for (name, server) in &analysis.servers {
        for day in &server.days {
            for counted in &day.changes {
                rows.push(change_cells(name, day, counted, analysis.commit));
            }
        }
    }
    csv_text(CHANGE_TITLES, rows)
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

fn change_cells(
    server: &str,
    day: &ServerDay,
    counted: &CountedChange,
    commit: &str,
) -> Vec<String> {
    let change = counted.change;
    let impacts: Vec<&str> = change.impacts.iter().map(<&str>::from).collect();
    vec![
        text_cell(server),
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
        bool_cell(counted.approved),
        commit.to_owned(),
        impacts.join(" "),
    ]
}

/// Adds a last column that names the commit from which the rows were counted.
fn csv_file(titles: &str, mut rows: Vec<Vec<String>>, commit: &str) -> String {
    for row in &mut rows {
        row.push(commit.to_owned());
    }
    csv_text(&format!("{titles},commit"), rows)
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
