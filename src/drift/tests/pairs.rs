//! Other projects' pairs of schemas with their verdicts, and schemas as two generators write them.

use std::fs;

use boon::Draft;
use serde_json::Value;

use super::grade_schema;
use super::oracle::{Oracle, witness_of};
use crate::drift::schema::SchemaRole;
use crate::drift::{Impact, RuleHit};
use crate::testing::shared_file;

fn pairs_in(file: &str) -> Vec<Value> {
    let bytes = fs::read(shared_file(&format!("schema-pairs/{file}"))).unwrap();
    let document: Value = serde_json::from_slice(&bytes).unwrap();
    document["pairs"].as_array().unwrap().clone()
}

fn input_hits(pair: &Value) -> Vec<RuleHit> {
    grade_schema(SchemaRole::Input, pair.get("before"), pair.get("after"))
}

/// Few of the pairs name their draft, so each is read in the newest draft in which both are valid.
fn assert_is_witness(pair: &Value, witness: &Value) {
    for draft in [Draft::V2020_12, Draft::V7, Draft::V4] {
        if let Some(old) = Oracle::new(&pair["before"], draft)
            && let Some(new) = Oracle::new(&pair["after"], draft)
        {
            assert!(
                old.accepts(witness) && !new.accepts(witness),
                "{pair}: {witness}"
            );
            return;
        }
    }
    println!("not checked, since a schema is malformed: {}", pair["id"]);
}

/// With `--nocapture`, this prints the figures in `docs/compatibility.md`.
#[test]
#[ignore = "needs ../shared"]
fn outside_verdicts_are_matched_and_breaks_have_witnesses() {
    let pairs = [
        pairs_in("json-schema-diff.json"),
        pairs_in("jsonsubschema.json"),
    ]
    .concat();
    let mut false_alarms = 0;
    let mut missed = 0;
    let mut breaks = 0;
    let mut witnessed = 0;
    for pair in &pairs {
        let mut hits = input_hits(pair);
        hits.retain(|hit| matches!(hit.impact, Impact::Breaking | Impact::Stricter));
        let witnesses: Vec<&Value> = hits.iter().filter_map(witness_of).collect();
        for witness in &witnesses {
            assert_is_witness(pair, witness);
        }
        if pair["breaking"] == true {
            breaks += 1;
            witnessed += usize::from(!witnesses.is_empty());
            if hits.is_empty() {
                missed += 1;
                println!("missed: {}", pair["id"]);
            }
        } else if let Some(hit) = hits.first() {
            false_alarms += 1;
            println!(
                "false: {}: {} ({} witnesses)",
                pair["id"],
                hit.detail,
                witnesses.len()
            );
        }
    }
    println!(
        "{} pairs, {breaks} breaks: {false_alarms} false, {missed} missed, {witnessed} witnessed",
        pairs.len()
    );
    assert!(false_alarms <= 55);
    assert!(missed <= 8);
    assert!(witnessed * 10 >= breaks * 8);
}

#[test]
#[ignore = "needs ../shared"]
fn a_new_schema_generator_breaks_nothing() {
    for pair in pairs_in("migrations.json") {
        for hit in input_hits(&pair) {
            assert_ne!(hit.impact, Impact::Breaking, "{}: {hit:?}", pair["id"]);
        }
    }
}
