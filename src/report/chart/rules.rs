//! How many changes fired each rule.

use std::collections::{BTreeMap, BTreeSet};

use super::bars::{Bar, BarSegment, bar_plot};
use super::fill::{Fill, LegendItem};
use super::frame::Chart;
use super::trace::MarkSubject;
use crate::analysis::counts::most_common_first;
use crate::analysis::{DatasetProfile, Figures};
use crate::drift::{Severity, rule};
use crate::report::numbers::thousands;

const MAX_RULES: usize = 15;
/// A rule has a longer name than most servers.
const EXTRA_ROOM_FOR_NAMES: f64 = 80.0;

/// For observed changes.
pub fn rules(figures: &Figures) -> Chart {
    const NAME: &str = "rules";
    const TITLE: &str = "What changed";
    if figures.by_rule.is_empty() {
        return Chart::empty(NAME, TITLE, "No change has been observed yet.");
    }
    let note = format!(
        "Observed changes that fired each rule, of {}. Frozen controls are left out.",
        thousands(figures.changes)
    );
    rules_chart(NAME, TITLE, note, &figures.by_rule, false)
}

/// For changes between past releases.
pub fn release_rules(dataset: &DatasetProfile) -> Chart {
    const NAME: &str = "release-rules";
    const TITLE: &str = "What past releases changed";
    let by_rule = dataset.release_changes_by_rule();
    if by_rule.is_empty() {
        let reason = "No reconstructed release changed a definition.";
        return Chart::empty(NAME, TITLE, reason);
    }
    let note = format!(
        "Reconstructed, not observed. Changes between releases that fired each rule, of {}.",
        thousands(dataset.release_change_count())
    );
    rules_chart(NAME, TITLE, note, &by_rule, true)
}

fn rules_chart(
    name: &'static str,
    title: &'static str,
    note: String,
    by_rule: &BTreeMap<String, usize>,
    is_reconstructed: bool,
) -> Chart {
    let mut bars = Vec::new();
    let mut severities = BTreeSet::new();
    for (id, count) in most_common_first(by_rule).into_iter().take(MAX_RULES) {
        // A dataset written by a newer release can name a rule that this one does not know.
        let known = rule(id);
        let severity = known.map_or(Severity::Info, |rule| rule.severity);
        let fill = Fill::Severity(severity);
        severities.insert(severity);
        bars.push(Bar {
            name: known.map_or(id.clone(), |rule| rule.name.replace('-', " ")),
            segments: vec![BarSegment { fill, count }],
            value: thousands(count),
            id: known.map(|rule| rule.id),
            subject: MarkSubject::Rule {
                id: id.clone(),
                is_reconstructed,
            },
        });
    }

    let mut caveat = "One change can fire several rules; colour is the rule's severity.".to_owned();
    if by_rule.len() > MAX_RULES {
        caveat += &format!(" The {MAX_RULES} commonest of {} are drawn.", by_rule.len());
    }
    let highest_first = severities.into_iter().rev();
    Chart {
        name,
        title,
        notes: vec![note, caveat],
        legend: highest_first.map(LegendItem::of_severity).collect(),
        plot: Some(bar_plot(&bars, EXTRA_ROOM_FOR_NAMES)),
    }
}
