//! Charts of one bar a row: rules, and reconstructed releases.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{
    Canvas, Chart, Plot, ROW, UNSEEN, block, keep_first, px, row_middle, row_name, thousands,
};
use crate::analysis::Figures;
use crate::drift::{Severity, rule};

const MAX_RULES: usize = 15;
/// A rule has a longer name than most servers.
const ROOM_FOR_RULES: f64 = 80.0;
const ROOM_FOR_AN_ID: f64 = 72.0;
const ROOM_FOR_A_FIGURE: f64 = 70.0;

struct Bar {
    name: String,
    parts: Vec<(&'static str, usize)>,
    figure: String,
    /// Stands at the right, where there is room.
    id: Option<&'static str>,
}

fn plot(bars: &[Bar], more_room_for_names: f64) -> Plot {
    Plot::new(ROW * bars.len() as f64 + 4.0, |canvas| {
        draw(bars, canvas.names_end + more_room_for_names, canvas)
    })
}

fn draw(bars: &[Bar], left: f64, canvas: Canvas) -> Markup {
    let has_ids = !canvas.is_narrow && bars.iter().any(|bar| bar.id.is_some());
    let right = canvas.right() - ROOM_FOR_A_FIGURE - if has_ids { ROOM_FOR_AN_ID } else { 0.0 };
    let longest = bars
        .iter()
        .map(|bar| bar.parts.iter().map(|(_, count)| count).sum())
        .max()
        .unwrap_or(1_usize);
    let unit = (right - left) / longest.max(1) as f64;
    let draw = |row: usize, bar: &Bar| {
        let mut end = left;
        html! {
            (row_name(row, &bar.name, left))
            @for (class, count) in bar.parts.iter().filter(|(_, count)| *count > 0) {
                @let width = (unit * *count as f64).max(1.0);
                @let height = if *class == UNSEEN { 3.0 } else { 14.0 };
                @let start = { end += width; end - width };
                path class=(class) d=(block(start, row_middle(row) - height / 2.0, width, height)) {}
            }
            text.soft x=(px(end + 8.0)) y=(row_middle(row) + 4.0) { (bar.figure) }
            @if let Some(id) = bar.id.filter(|_| has_ids) {
                text.soft x=(canvas.right()) y=(row_middle(row) + 4.0) text-anchor="end" { (id) }
            }
        }
    };
    html! { @for (row, bar) in bars.iter().enumerate() { (draw(row, bar)) } }
}

pub fn rules(figures: &Figures) -> Chart {
    let (name, title) = ("rules", "What changed");
    if figures.by_rule.is_empty() {
        return Chart::empty(name, title, "No change has been observed yet.");
    }
    let note = format!(
        "Observed changes that fired each rule, of {}. Frozen controls are left out.",
        thousands(figures.changes)
    );
    by_rule(name, title, note, &figures.by_rule)
}

pub fn release_rules(counts: &BTreeMap<String, usize>, changes: usize) -> Chart {
    let (name, title) = ("release-rules", "What past releases changed");
    if counts.is_empty() {
        return Chart::empty(
            name,
            title,
            "No reconstructed release changed a definition.",
        );
    }
    let note = format!(
        "Reconstructed, not observed. Changes between releases that fired each rule, of {}.",
        thousands(changes)
    );
    by_rule(name, title, note, counts)
}

fn by_rule(
    name: &'static str,
    title: &'static str,
    note: String,
    counts: &BTreeMap<String, usize>,
) -> Chart {
    let mut ranked: Vec<_> = counts.iter().collect();
    ranked.sort_by_key(|(_, count)| Reverse(**count));
    let bar = |(id, count): &(&String, &usize)| Bar {
        name: rule(id).map_or(id.to_string(), |rule| rule.name.replace('-', " ")),
        id: rule(id).map(|rule| rule.id),
        parts: vec![(
            rule(id)
                .map_or(Severity::Info, |rule| rule.severity)
                .as_str(),
            **count,
        )],
        figure: thousands(**count),
    };
    let bars: Vec<Bar> = ranked.iter().take(MAX_RULES).map(bar).collect();
    let mut caveat = "One change can fire several rules; colour is the rule's severity.".to_owned();
    if ranked.len() > MAX_RULES {
        caveat += &format!(" The {MAX_RULES} commonest of {} are drawn.", ranked.len());
    }
    let classes = Severity::ALL.into_iter().rev().map(Severity::as_str);
    let legend = classes
        .filter(|class| bars.iter().any(|bar| bar.parts[0].0 == *class))
        .map(|class| (class, class));
    Chart {
        name,
        title,
        notes: vec![note, caveat],
        legend: legend.collect(),
        plot: Some(plot(&bars, ROOM_FOR_RULES)),
    }
}

/// How the reconstructed releases of one package, or of several, came out.
#[derive(Clone, Copy, Default)]
pub struct ReleaseCounts {
    pub changed: usize,
    pub unchanged: usize,
    /// It started, but the release before it did not or was not probed, so no change can be put down to it.
    pub uncompared: usize,
    pub failed: usize,
}

impl ReleaseCounts {
    pub fn compared(&self) -> usize {
        self.changed + self.unchanged
    }

    pub fn sum(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().fold(Self::default(), |a, b| Self {
            changed: a.changed + b.changed,
            unchanged: a.unchanged + b.unchanged,
            uncompared: a.uncompared + b.uncompared,
            failed: a.failed + b.failed,
        })
    }
}

pub fn releases(mut packages: Vec<(&str, ReleaseCounts)>) -> Chart {
    let (name, title) = ("releases", "How many releases change a definition?");
    if packages.is_empty() {
        return Chart::empty(name, title, "No past releases have been reconstructed yet.");
    }
    let all = ReleaseCounts::sum(packages.iter().map(|(_, counts)| *counts));
    let mut notes = vec![
        format!(
            "{} of {} compared releases changed a definition; {} would not start.",
            all.changed,
            all.compared(),
            all.failed
        ),
        "Reconstructed, not observed. A release is compared with the one just before it, where both started."
            .to_owned(),
    ];
    packages.sort_by_key(|(_, counts)| Reverse((counts.changed, counts.compared())));
    keep_first(&mut packages, &mut notes);
    let bar = |(name, counts): &(&str, ReleaseCounts)| Bar {
        name: name.to_string(),
        id: None,
        parts: vec![
            ("changed", counts.changed),
            ("quiet", counts.unchanged),
            ("partly", counts.uncompared),
            ("unseen", counts.failed),
        ],
        figure: if counts.compared() == 0 {
            String::new()
        } else {
            format!("{} of {}", counts.changed, counts.compared())
        },
    };
    let legend = vec![
        ("changed", "changed a definition"),
        ("quiet", "changed none"),
        ("partly", "not compared"),
        ("unseen", "would not start"),
    ];
    Chart {
        name,
        title,
        notes,
        legend,
        plot: Some(plot(&packages.iter().map(bar).collect::<Vec<_>>(), 0.0)),
    }
}
