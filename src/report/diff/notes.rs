//! Sentences on how the two sides of a comparison were obtained. All of them are inert.

use std::collections::BTreeSet;

use crate::surface::Kind;
use crate::text::{count, inert, label, version_label};
use crate::upgrade::{ComparedPair, ComparedSide, SideOrigin, StartSettings};

const MAX_LISTED_ITEMS: usize = 5;

pub fn about(pair: &ComparedPair) -> Vec<String> {
    let mut notes = vec![
        format!("Before: {}.", describe(&pair.before)),
        format!("After: {}.", describe(&pair.after)),
    ];
    notes.extend(on_settings(pair));
    for (side, other) in [(&pair.before, &pair.after), (&pair.after, &pair.before)] {
        notes.extend(on_reconstruction(side, other));
    }
    notes.extend(on_variation(pair));
    if pair.has_occasional_wording {
        notes.push("Some of the new text is served in only some starts.".to_owned());
    }
    notes.iter().map(|note| inert(note)).collect()
}

fn describe(side: &ComparedSide) -> String {
    let mut parts = vec![label(&side.written)];
    if let Some(version) = &side.served.version
        && !side.written.ends_with(version)
    {
        let source = match side.origin {
            _ if side.is_version_given => " as given".to_owned(),
            SideOrigin::WorkingCopy {
                manifest: Some(file),
            } => format!(" in {file}"),
            SideOrigin::WorkingCopy { manifest: None } | SideOrigin::Endpoint => {
                " as the server reports it".to_owned()
            }
            _ => String::new(),
        };
        parts.push(format!("version {}{source}", version_label(version)));
    }
    parts.push(count(side.served.surface.tools().len(), "tool"));
    match side.origin {
        SideOrigin::Installed => parts.push("with today's dependencies".to_owned()),
        SideOrigin::Reconstructed {
            dependencies_as_of, ..
        } => parts.push(format!(
            "reconstructed with the dependencies of {dependencies_as_of}"
        )),
        SideOrigin::Observed(date) => parts.push(format!("as observed on {date}")),
        _ => {}
    }
    parts.join(", ")
}

fn on_settings(pair: &ComparedPair) -> Option<String> {
    match (&pair.before.settings, &pair.after.settings) {
        (Some(before), Some(after)) if before.supplies_the_same_as(after) => {
            Some(format!("Both sides were given {}.", supplied(before)?))
        }
        (Some(before), Some(after)) => {
            let or_nothing = |settings| supplied(settings).unwrap_or("nothing".to_owned());
            Some(format!(
                "The sides' settings differ, which may explain a change. The first was given {}. The second was given {}.",
                or_nothing(before),
                or_nothing(after)
            ))
        }
        (Some(only), None) => Some(format!("The first side was given {}.", supplied(only)?)),
        (None, Some(only)) => Some(format!("The second side was given {}.", supplied(only)?)),
        (None, None) => None,
    }
}

/// Variables and headers go by their names alone. `None` where nothing was supplied.
fn supplied(settings: &StartSettings) -> Option<String> {
    let variables: Vec<String> = settings.env.keys().cloned().collect();
    let headers: Vec<String> = settings.headers.keys().cloned().collect();
    let lists = [
        ("variable", &variables, ", "),
        ("header", &headers, ", "),
        ("launcher option", &settings.launcher_options, " "),
        ("argument", &settings.args, " "),
    ];
    let mut parts = Vec::new();
    if !settings.executable.is_empty() {
        parts.push(format!("the executable {}", settings.executable.join(" ")));
    }
    for (noun, words, separator) in lists {
        let plural = if words.len() > 1 { "s" } else { "" };
        let words: Vec<String> = words.iter().map(|word| label(word)).collect();
        if !words.is_empty() {
            parts.push(format!("the {noun}{plural} {}", words.join(separator)));
        }
    }
    (!parts.is_empty()).then(|| parts.join(" and "))
}

fn on_reconstruction(side: &ComparedSide, other: &ComparedSide) -> Vec<String> {
    let SideOrigin::Reconstructed {
        has_other_entry, ..
    } = side.origin
    else {
        return Vec::new();
    };
    let name = label(&side.written);
    let mut notes = Vec::new();
    if matches!(
        other.origin,
        SideOrigin::Installed | SideOrigin::WorkingCopy { .. }
    ) {
        notes.push(format!(
            "{name} has the dependencies of its day and the other side has today's, so a change may come from a dependency. --fresh starts both now."
        ));
    }
    if has_other_entry && other.settings.is_some() {
        notes.push(format!(
            "The entry has been edited since {name} was recorded, so a change may come from its settings."
        ));
    }
    notes
}

fn on_variation(pair: &ComparedPair) -> Option<String> {
    let mut items = BTreeSet::new();
    for place in &pair.varying {
        items.insert(match place.kind {
            Kind::Instructions => "the instructions".to_owned(),
            _ => label(&place.name),
        });
    }
    let mut names: Vec<String> = items.iter().take(MAX_LISTED_ITEMS).cloned().collect();
    if items.len() > MAX_LISTED_ITEMS {
        names.push(format!("and {} more", items.len() - MAX_LISTED_ITEMS));
    }
    let names = names.join(", ");
    (!items.is_empty())
        .then(|| format!("Left out: what varies between starts or with the date, in {names}."))
}
