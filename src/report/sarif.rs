//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::drift::Severity;
use crate::json::pretty;
use crate::surface::Digest;
use crate::watchlist::SourceLocation;

pub struct Finding<'a> {
    pub rule_id: &'a str,
    pub rule_name: &'a str,
    pub rule_summary: &'a str,
    pub severity: Severity,
    /// Plain, inert text.
    pub message: String,
    /// The server's entry.
    pub place: &'a SourceLocation,
    /// `SERVER/TOOL`.
    pub subject: String,
    /// The facts that make it the same finding tomorrow, however it is worded.
    pub identity: Value,
    /// The reason of an exception.
    pub suppressed: Option<&'a str>,
}

pub fn render(findings: &[Finding]) -> String {
    let rules: BTreeMap<&str, Value> = (findings.iter())
        .map(|one| (one.rule_id, json!({"id": one.rule_id, "name": one.rule_name, "shortDescription": {"text": one.rule_summary}})))
        .collect();
    pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "driftlog", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules.into_values())}},
            "results": findings.iter().map(result).collect::<Vec<_>>(),
        }],
    }))
}

fn result(finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    };
    let file = &finding.place.file;
    let file = if file.is_absolute() {
        file.file_name()
            .map_or(file.as_path(), std::path::Path::new)
    } else {
        file
    };
    let file = file.to_string_lossy();
    let uri = utf8_percent_encode(
        file.trim_start_matches("./"),
        &const {
            NON_ALPHANUMERIC
                .remove(b'/')
                .remove(b'.')
                .remove(b'-')
                .remove(b'_')
        },
    )
    .to_string();
    // In a message, brackets make links and braces placeholders.
    let text = finding
        .message
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    let mut result = json!({
        "ruleId": finding.rule_id,
        "level": level,
        "message": {"text": text},
        "locations": [{
            "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.place.line.max(1)}},
            "logicalLocations": [{"fullyQualifiedName": finding.subject}],
        }],
        "partialFingerprints": {"driftlog/v1": Digest::of_json(&json!([finding.rule_id, finding.identity])).hex()},
        "properties": {"severity": finding.severity},
    });
    if let Some(reason) = finding.suppressed {
        result["suppressions"] = json!([{"kind": "external", "justification": reason}]);
    }
    result
}
