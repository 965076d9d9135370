//! Recovers the changes of one answer from the records and the stored surfaces.
//!
//! A surface that is lost or damaged costs the text of a change, and never the news of it.

use super::NewsChange;
use crate::assess::ToolOwners;
use crate::dataset::DatasetReader;
use crate::dataset::files::{Finding, RecordedChange};
use crate::drift::{Cause, Change, Rule, RuleHit, compare, rule, rules};
use crate::history::{CommittedDataset, TimelineEntry};
use crate::surface::Surface;
use crate::surface::mask::ItemPlace;

/// What differs from the server's previous answer.
pub fn since_previous(
    dataset: &CommittedDataset,
    entry: &TimelineEntry,
    previous: Option<&TimelineEntry>,
) -> Vec<NewsChange> {
    let with_text = previous
        .and_then(|previous| compare_answers(dataset, previous, entry))
        .unwrap_or_default();
    if entry.changes.is_empty() {
        // What changed while a server was off the list is no drift, but is approved like any.
        let unwatched = |change| NewsChange::new(change, Cause::Unwatched);
        return with_text.into_iter().map(unwatched).collect();
    }

    let mut changes = Vec::new();
    for recorded in &entry.changes {
        if recorded.cause == Cause::Unstable {
            continue;
        }
        let change = match with_text.iter().find(|change| recorded.describes(change)) {
            Some(change) => recorded.with_its_context(change),
            None => without_text(recorded),
        };
        changes.push(NewsChange::new(change, recorded.cause));
    }
    changes
}

fn compare_answers(
    dataset: &CommittedDataset,
    previous: &TimelineEntry,
    entry: &TimelineEntry,
) -> Option<Vec<Change>> {
    if previous.surface == entry.surface {
        return None;
    }
    let before = dataset.surface(&previous.key, previous.surface?).ok()?;
    let after = dataset.surface(&entry.key, entry.surface?).ok()?;
    Some(compare(&before, &after, &entry.key, &ToolOwners::default()))
}

/// A change as far as its record tells it: one hit for each impact, with its rule's summary.
fn without_text(recorded: &RecordedChange) -> Change {
    let fired: Vec<&Rule> = recorded.rules.iter().filter_map(|id| rule(id)).collect();
    let most_severe = fired.first().copied().unwrap_or(rules::OTHER_FIELD);
    let hit_for = |rule: &'static Rule| {
        let summary = rule.summary.trim_end_matches('.').to_lowercase();
        RuleHit::new(rule, "", summary)
    };
    let mut hits = Vec::new();
    for impact in recorded.impacts.iter() {
        let usual_rule = fired.iter().copied().find(|rule| rule.impact == impact);
        hits.push(hit_for(usual_rule.unwrap_or(most_severe)).with_impact(impact));
    }
    if hits.is_empty() {
        hits.push(hit_for(most_severe));
    }
    Change {
        kind: recorded.kind,
        name: recorded.name.clone(),
        was: recorded.was.clone(),
        op: recorded.op,
        before: None,
        after: None,
        diffs: Vec::new(),
        hits,
        new_text: Vec::new(),
    }
}

/// New wording that only some probes were served. It is in no observation, so a server could
/// otherwise keep an attack out of the news by serving it on some starts only.
pub fn of_some_probes(
    dataset: &CommittedDataset,
    entry: &TimelineEntry,
    before: &Finding,
    now: &Finding,
) -> Vec<NewsChange> {
    let places = places_with_new_choices(before, now);
    if places.is_empty() {
        return Vec::new();
    }
    let Some((kept, answers)) = served_answers(dataset, entry, now) else {
        return Vec::new();
    };
    let mut changes: Vec<NewsChange> = Vec::new();
    for served in &answers {
        for change in compare(&kept, served, &entry.key, &ToolOwners::default()) {
            let kept_name = change.was.as_ref().unwrap_or(&change.name);
            let is_at = |place: &&ItemPlace| place.kind == change.kind && place.name == *kept_name;
            let is_repeat = changes.iter().any(|known| known.change == change);
            if places.iter().any(is_at) && !change.new_text.is_empty() && !is_repeat {
                changes.push(NewsChange::new(change, Cause::Unstable));
            }
        }
    }
    changes
}

fn places_with_new_choices<'a>(before: &Finding, now: &'a Finding) -> Vec<&'a ItemPlace> {
    let mut places = Vec::new();
    for mask in &now.masks {
        let earlier = before.masks.iter().find(|old| old.place == mask.place);
        let known = earlier.map(|old| old.choices()).unwrap_or_default();
        if mask.choices().iter().any(|value| !known.contains(value)) {
            places.push(&mask.place);
        }
    }
    places
}

/// The surface that was kept, and each answer that differed from it.
fn served_answers(
    dataset: &CommittedDataset,
    entry: &TimelineEntry,
    finding: &Finding,
) -> Option<(Surface, Vec<Surface>)> {
    let kept = dataset.surface(&entry.key, entry.surface?).ok()?;
    let mut answers = Vec::new();
    for answer in &finding.variation.as_ref()?.served {
        let from_its_file = || dataset.surface(&entry.key, answer.surface).ok();
        answers.extend(answer.rebuild(&kept).or_else(from_its_file));
    }
    Some((kept, answers))
}
