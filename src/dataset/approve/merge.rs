//! Applies chosen changes to an approved surface.

use std::collections::BTreeMap;

use super::request::ApprovalRequest;
use super::select::Scope;
use crate::drift::Change;
use crate::surface::{Digest, Item, Surface};

/// `changes` are all those from `approved` to `served`. An item that did not change keeps its
/// approved text, to the byte.
pub fn merge(
    approved: &Surface,
    served: &Surface,
    mut changes: Vec<Change>,
    scope: &Scope,
    request: &ApprovalRequest,
) -> Surface {
    if approved == served {
        return approved.clone();
    }
    changes.retain(|change| request.allows_impacts(&change.impacts()));
    let mut merged = match scope {
        // A part that was listed for the first time has no impacts to be chosen by.
        Scope::WholeServer if request.impacts.is_some() => approved.clone(),
        // This also takes in those parts.
        Scope::WholeServer => approved.completed_from(served),
        Scope::Items(names) => {
            changes.retain(|change| {
                names.contains(&change.name)
                    || change.was.as_ref().is_some_and(|was| names.contains(was))
            });
            approved.clone()
        }
    };
    for (kind, items) in approved.parts() {
        let of_kind: Vec<&Change> = changes
            .iter()
            .filter(|change| change.kind == kind)
            .collect();
        merged.set(kind, apply_changes(items, &of_kind));
    }
    merged
}

fn apply_changes(items: &[Item], changes: &[&Change]) -> Vec<Item> {
    // A server may list one definition twice, so removals are counted.
    let mut to_remove = BTreeMap::<Digest, usize>::new();
    for item in changes.iter().filter_map(|change| change.before.as_ref()) {
        *to_remove.entry(item.identity()).or_default() += 1;
    }
    let mut result = Vec::new();
    for item in items {
        match to_remove.get_mut(&item.identity()) {
            Some(remaining) if *remaining > 0 => *remaining -= 1,
            _ => result.push(item.clone()),
        }
    }
    result.extend(changes.iter().filter_map(|change| change.after.clone()));
    result
}
