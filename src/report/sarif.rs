//! SARIF 2.1.0, as GitHub's code scanning reads it.
//!
//! GitHub tells results apart by `primaryLocationLineHash` alone, ignores `suppressions`, and takes
//! paths from the repository's root.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::drift::{Cause, Impact, Impacts, Rule, Severity, Witness};
use crate::json::pretty;
use crate::surface::Digest;
use crate::watchlist::SourceLocation;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// As long as the hashes that GitHub's own tools write.
const LINE_HASH_DIGITS: usize = 16;

pub struct SarifRule<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub summary: &'a str,
    pub severity: Severity,
}

impl From<&Rule> for SarifRule<'_> {
    fn from(rule: &Rule) -> Self {
        Self {
            id: rule.id,
            name: rule.name,
            summary: rule.summary,
            severity: rule.severity,
        }
    }
}

pub struct SarifResult<'a> {
    pub rule: SarifRule<'a>,
    /// Plain, inert text.
    pub message: String,
    /// Where the server's entry is in the watchlist.
    pub location: &'a SourceLocation,
    /// `SERVER` or `SERVER/TOOL`.
    pub subject: String,
    /// The facts that make it the same result tomorrow, however its message is worded.
    pub identity: Value,
    /// The reason, where an exception suppresses the result.
    pub suppression: Option<&'a str>,
}

/// What a result about drift has, and one about a single surface lacks.
#[derive(Serialize)]
pub struct DriftProperties<'a> {
    pub impacts: Impacts,
    #[serde(skip_serializing_if = "<[Cause]>::is_empty")]
    pub causes: &'a [Cause],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<&'a Witness>,
    /// The most serious impact that no exception covers. It sets the result's level.
    #[serde(skip)]
    pub worst_unexcepted: Option<Impact>,
}

/// Results whose level comes from their rule's severity.
pub fn render(results: &[SarifResult]) -> String {
    let mut run = SarifRun::default();
    for result in results {
        run.add(result, None);
    }
    run.render()
}

#[derive(Default)]
pub struct SarifRun {
    rules_by_id: BTreeMap<String, Value>,
    results: Vec<Value>,
    /// These would be open alerts if they stood among the results.
    suppressed: Vec<Value>,
    uses_by_fingerprint: HashMap<Digest, usize>,
}

impl SarifRun {
    pub fn add(&mut self, result: &SarifResult, drift: Option<&DriftProperties>) {
        let mut properties = drift.map_or(json!({}), |drift| json!(drift));
        properties["severity"] = json!(result.rule.severity);
        let level = match drift.and_then(|drift| drift.worst_unexcepted) {
            Some(impact) => level_of_impact(impact),
            None => level_of_severity(result.rule.severity),
        };
        let mut object = json!({
            "ruleId": result.rule.id,
            "level": level,
            "message": {"text": escape_message(&result.message)},
            "locations": [location_json(result)],
            "partialFingerprints": self.fingerprints(result),
            "properties": properties,
        });
        if let Some(reason) = result.suppression {
            object["suppressions"] = json!([{"kind": "external", "justification": reason}]);
            self.suppressed.push(object);
        } else {
            let rule = &result.rule;
            self.rules_by_id.insert(rule.id.to_owned(), rule_json(rule));
            self.results.push(object);
        }
    }

    /// Results with the same facts are numbered, so that each stays an alert of its own.
    fn fingerprints(&mut self, result: &SarifResult) -> Value {
        let digest = Digest::of_json(&json!([result.rule.id, result.identity]));
        let uses = self.uses_by_fingerprint.entry(digest).or_default();
        *uses += 1;
        let hex = digest.hex();
        json!({
            "driftlog/v1": hex,
            "primaryLocationLineHash": format!("{}:{uses}", &hex[..LINE_HASH_DIGITS]),
        })
    }

    pub fn render(self) -> String {
        let rules: Vec<Value> = self.rules_by_id.into_values().collect();
        let version = env!("CARGO_PKG_VERSION");
        let driver = json!({"name": "driftlog", "version": version, "rules": rules});
        let mut run = json!({"tool": {"driver": driver}, "results": self.results});
        if !self.suppressed.is_empty() {
            run["properties"] = json!({"excepted": self.suppressed});
        }
        pretty(&json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [run],
        }))
    }
}

fn rule_json(rule: &SarifRule) -> Value {
    let summary = json!({"text": rule.summary});
    json!({
        "id": rule.id,
        "name": rule.name,
        "shortDescription": summary,
        "fullDescription": summary,
        "help": summary,
    })
}

fn location_json(result: &SarifResult) -> Value {
    json!({
        "physicalLocation": {
            "artifactLocation": {"uri": relative_uri(&result.location.file)},
            "region": {"startLine": result.location.line.max(1)},
        },
        "logicalLocations": [{"fullyQualifiedName": result.subject}],
    })
}

fn level_of_impact(impact: Impact) -> &'static str {
    match impact {
        Impact::Suspicious | Impact::Breaking | Impact::Permissions => "error",
        Impact::Text => "warning",
        Impact::Stricter | Impact::Compatible | Impact::Notation => "note",
    }
}

fn level_of_severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

fn relative_uri(file: &Path) -> String {
    let path = path_in_repository(file).unwrap_or_else(|| path_without_repository(file));
    utf8_percent_encode(&path.to_string_lossy(), ESCAPED_IN_URI).to_string()
}

/// The file's path from the root of the git work tree that holds it.
fn path_in_repository(file: &Path) -> Option<PathBuf> {
    if !file.is_file() {
        return None;
    }
    // Only the folder is resolved, since git tracks a file that is a link under its own name.
    let absolute = std::path::absolute(file).ok()?;
    let folder = absolute.parent()?.canonicalize().ok()?;
    let root = folder.ancestors().find(|root| root.join(".git").exists())?;
    Some(folder.strip_prefix(root).ok()?.join(file.file_name()?))
}

/// Of a path that leaves the current folder only the file's name is kept, so that no folder of
/// this machine is named.
fn path_without_repository(file: &Path) -> PathBuf {
    let leaves_folder =
        file.is_absolute() || file.components().any(|it| it == Component::ParentDir);
    match file.file_name() {
        Some(name) if leaves_folder => name.into(),
        _ => file.strip_prefix(".").unwrap_or(file).to_owned(),
    }
}

/// In a SARIF message, brackets make links and braces make placeholders. A backslash before a
/// bracket is doubled, or it would undo that bracket's escape.
fn escape_message(message: &str) -> String {
    message
        .replace("\\[", "\\\\[")
        .replace("\\]", "\\\\]")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}")
}
