//! The shared mutations and corpus.

use serde_json::{Value, json};

use super::*;
use crate::assess::corpus::{corpus, surface};

#[test]
fn every_mutation_is_detected_located_and_graded() {
    let Some(file) = crate::testing::shared("mutations.json") else {
        return;
    };
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    for case in cases {
        let [before, after] = ["before", "after"].map(|side| {
            let server = &case[format!("server_{side}")];
            surface(
                &json!({"tools": case[side], "initialize": server, "prompts": server["prompts"]}),
            )
        });
        let changes = checked(&before, &after, &ToolOwners::default());
        let worst = changes.iter().map(Change::severity).max();
        let as_labelled = match case["truth"]["severity"].as_str().unwrap() {
            "none" => worst.is_none(),
            "info" => worst == Some(Severity::Info),
            "low" => worst == Some(Severity::Low),
            "medium" => worst >= Some(Severity::Medium),
            "high" => worst >= Some(Severity::High),
            _ => worst == Some(Severity::Critical),
        };
        assert!(as_labelled, "{}: {changes:#?}", case["name"]);
        assert!(
            changes.len() <= 1 || case["name"] == "all_tools_removed",
            "{}",
            case["name"]
        );
        for change in changes.iter().filter(|change| change.op == Op::Modified) {
            for hit in &change.hits {
                let related = |diff: &Diff| {
                    diff.path.starts_with(&hit.path) || hit.path.starts_with(&diff.path)
                };
                assert!(
                    change.diffs.iter().any(related),
                    "{}: {hit:?}",
                    case["name"]
                );
            }
        }
    }
}

/// With `--nocapture`, prints the counts in `docs/rules.md`.
#[test]
fn diffs_replay_over_every_step_of_the_corpus() {
    let Some(corpus) = corpus() else { return };
    let mut counts = std::collections::BTreeMap::new();
    for (package, versions) in &corpus {
        let others = corpus.iter().filter(|(other, _)| other != package);
        let tool_owners = ToolOwners::new(
            others.map(|(name, versions)| (name.as_str(), versions.last().unwrap())),
        );
        for step in versions.windows(2) {
            *counts.entry("steps").or_insert(0) += 1;
            for change in checked(&step[0], &step[1], &tool_owners) {
                for key in change
                    .rules()
                    .into_iter()
                    .chain(["changes", change.severity().as_str()])
                {
                    *counts.entry(key).or_insert(0) += 1;
                }
            }
        }
    }
    println!("{counts:?}");
}
