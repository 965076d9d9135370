//! The shared mutations, and real servers' releases.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::compare_checked;
use crate::assess::ToolOwners;
use crate::assess::corpus::{corpus, surface_of_answer};
use crate::drift::{Change, Op, Severity};
use crate::surface::Surface;
use crate::testing::shared_file;

#[test]
#[ignore = "needs ../shared"]
fn every_mutation_is_detected_located_and_graded() {
    let file = fs::read(shared_file("mutations.json")).unwrap();
    let cases: Vec<Value> = serde_json::from_slice(&file).unwrap();
    for case in cases {
        let name = case["name"].as_str().unwrap();
        let before = surface_of_case(&case, "before");
        let after = surface_of_case(&case, "after");
        let changes = compare_checked(&before, &after, &ToolOwners::default());

        let worst = changes.iter().map(Change::severity).max();
        let label = case["truth"]["severity"].as_str().unwrap();
        assert!(fits_label(worst, label), "{name}: {changes:#?}");
        assert!(changes.len() <= 1 || name == "all_tools_removed", "{name}");
        for change in changes.iter().filter(|change| change.op == Op::Modified) {
            assert_hits_point_at_diffs(change, name);
        }
    }
}

/// `side` is `before` or `after`.
fn surface_of_case(case: &Value, side: &str) -> Surface {
    let server = &case[format!("server_{side}")];
    let answer = json!({"tools": case[side], "initialize": server, "prompts": server["prompts"]});
    surface_of_answer(&answer)
}

/// A harmless mutation must be graded exactly. A harmful one may be graded higher than its label.
fn fits_label(worst: Option<Severity>, label: &str) -> bool {
    match label {
        "none" => worst.is_none(),
        "info" => worst == Some(Severity::Info),
        "low" => worst == Some(Severity::Low),
        "medium" => worst >= Some(Severity::Medium),
        "high" => worst >= Some(Severity::High),
        _ => worst == Some(Severity::Critical),
    }
}

fn assert_hits_point_at_diffs(change: &Change, case_name: &str) {
    for hit in &change.hits {
        let overlaps = |path: &str| path.starts_with(&hit.path) || hit.path.starts_with(path);
        let points_at_diff = change.diffs.iter().any(|diff| overlaps(&diff.path));
        assert!(points_at_diff, "{case_name}: {hit:?}");
    }
}

/// With `--nocapture`, this prints the counts in `docs/rules.md`.
#[test]
#[ignore = "needs ../shared"]
fn diffs_replay_over_every_step_of_the_corpus() {
    let corpus = corpus();
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for (package, versions) in &corpus {
        let other_servers = corpus
            .iter()
            .filter(|(name, _)| *name != package)
            .map(|(name, versions)| (name.as_str(), versions.last().unwrap()));
        let tool_owners = ToolOwners::new(other_servers);
        for step in versions.windows(2) {
            let mut keys = vec!["steps"];
            for change in compare_checked(&step[0], &step[1], &tool_owners) {
                keys.extend(["changes", change.severity().as_str()]);
                keys.extend(change.rules());
            }
            for key in keys {
                *counts.entry(key).or_default() += 1;
            }
        }
    }
    assert!(counts["changes"] > 0);
    println!("{counts:?}");
}
