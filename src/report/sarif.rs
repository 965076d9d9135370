//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::drift::{Rule, Severity};
use crate::json::pretty;
use crate::surface::Digest;
use crate::watchlist::SourceLocation;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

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

pub fn render(results: &[SarifResult]) -> String {
    let mut rules_by_id = BTreeMap::new();
    for result in results {
        rules_by_id.insert(result.rule.id, rule_json(&result.rule));
    }
    let rules: Vec<Value> = rules_by_id.into_values().collect();
    let results: Vec<Value> = results.iter().map(result_json).collect();
    let driver = json!({"name": "driftlog", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }))
}

fn rule_json(rule: &SarifRule) -> Value {
    json!({"id": rule.id, "name": rule.name, "shortDescription": {"text": rule.summary}})
}

fn result_json(result: &SarifResult) -> Value {
    let fingerprint = Digest::of_json(&json!([result.rule.id, result.identity]));
    let mut object = json!({
        "ruleId": result.rule.id,
        "level": level(result.rule.severity),
        "message": {"text": escape_message(&result.message)},
        "locations": [{
            "physicalLocation": {
                "artifactLocation": {"uri": relative_uri(&result.location.file)},
                "region": {"startLine": result.location.line.max(1)},
            },
            "logicalLocations": [{"fullyQualifiedName": result.subject}],
        }],
        "partialFingerprints": {"driftlog/v1": fingerprint.hex()},
        "properties": {"severity": result.rule.severity},
    });
    if let Some(reason) = result.suppression {
        object["suppressions"] = json!([{"kind": "external", "justification": reason}]);
    }
    object
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

/// Of an absolute path only the file's name is kept, so that no folder of this machine is named.
fn relative_uri(file: &Path) -> String {
    let path = match file.file_name() {
        Some(name) if file.is_absolute() => name.to_string_lossy(),
        _ => file.to_string_lossy(),
    };
    utf8_percent_encode(path.trim_start_matches("./"), ESCAPED_IN_URI).to_string()
}

/// In a SARIF message, brackets make links and braces make placeholders.
fn escape_message(message: &str) -> String {
    message
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}")
}
