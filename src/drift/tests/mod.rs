mod real;

use serde_json::Value;

use super::*;
use crate::surface::normal::same_value;

/// Applies the diffs as RFC 6902 would, checking each `before` on the way.
fn assert_replays(change: &Change) {
    let mut document = change.before.as_ref().map(Item::normal);
    for diff in &change.diffs {
        let displaced = match diff.path.rsplit_once('/') {
            None => std::mem::replace(&mut document, diff.after.clone()),
            Some((parent, step)) => {
                let key = step.replace("~1", "/").replace("~0", "~");
                match (document.as_mut().unwrap().pointer_mut(parent).unwrap(), diff.after.clone()) {
                    (Value::Object(members), Some(value)) => members.insert(key, value),
                    (Value::Object(members), None) => members.remove(&key),
                    (Value::Array(items), value) => {
                        let index: usize = key.parse().unwrap();
                        let end = index + usize::from(diff.op != DiffOp::Add);
                        items.splice(index..end, value).next()
                    }
                    _ => panic!("{parent} is a leaf"),
                }
            }
        };
        assert_eq!(displaced, diff.before, "{}", diff.path);
        assert_eq!(
            (diff.op == DiffOp::Add, diff.op == DiffOp::Remove),
            (diff.before.is_none(), diff.after.is_none())
        );
    }
    match (document, change.after.as_ref().map(Item::normal)) {
        (Some(replayed), Some(expected)) => {
            assert!(same_value(&replayed, &expected), "{replayed} {expected}")
        }
        (replayed, expected) => assert_eq!(replayed, expected),
    }
    assert!(!change.hits.is_empty() && !change.diffs.is_empty());
}

/// Compares, and checks what must hold of any result.
fn checked(before: &Surface, after: &Surface, neighbours: &Neighbours) -> Vec<Change> {
    let changes = compare(before, after, "own", neighbours);
    changes.iter().for_each(assert_replays);
    assert_eq!(changes.is_empty(), before.agrees_with(after));
    assert!(compare(after, after, "own", neighbours).is_empty());
    changes
}
