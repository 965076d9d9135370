//! Picks the lines worth reading from what a program printed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::redact::redact_server_line;
use crate::text::pattern;

const MAX_QUOTED_LINES: usize = 3;
/// The members of a JSON log line that hold its message, or an object with one.
const MESSAGE_KEYS: [&str; 8] = [
    "msg",
    "message",
    "event",
    "err",
    "error",
    "errors",
    "exception",
    "reason",
];

/// A terminal's escape sequence, such as a colour.
static STYLING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;?]*[A-Za-z]"));
/// A line of a Node.js or Python stack trace, or one with only punctuation.
static STACK_FRAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^\s*(?:at |File "|Traceback |\^+\s*$|Node\.js v|[{}\[\]();,|+-]*\s*$|throw |raise |\(Use `node|\(node:|(?:file://|node:|/)\S+:[0-9]+$)"#,
    )
});
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)error|exception|fatal|panic|fail|missing|required|invalid|cannot|could not|unable|not (?:found|set|provided)|must|please|denied",
    )
});
/// The heading of a usage text, or of one of its sections.
static HELP_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\W*usage\b|^(?:\w+ )?(?:(?:sub)?commands|options|flags|examples|arguments|positionals):?$",
    )
});
/// An option, and then its description in a second column.
static OPTION_ROW: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:-\w,? +)?--?[a-z].*  "));
static STARTS_AS_ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^\W*(?:error|fatal)\b"));

/// Trimmed lines of [`plain_text`], without the rows of a usage text.
pub fn readable_lines(text: &str) -> Vec<String> {
    let plain = plain_text(text);
    let lines = lines_outside_help(&plain).into_iter();
    lines.map(|line| line.trim().to_owned()).collect()
}

/// Without colours, boxes and stack frames, and with each JSON log line as its message.
/// Indentation stays, since it marks the rows of a usage text.
pub fn plain_text(text: &str) -> String {
    let mut lines = Vec::new();
    for line in without_boxes(&STYLING.replace_all(text, "")) {
        let messages = logged_messages(&line);
        if messages.is_empty() {
            lines.push(line);
        }
        for message in messages {
            lines.extend(message.lines().map(str::to_owned));
        }
    }
    lines.retain(|line| !STACK_FRAME.is_match(line));
    lines.join("\n")
}

/// Python's `rich` draws a box around a traceback, an error, and each section of a usage text.
fn without_boxes(text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    // Only the end of the output is kept, so it may start inside a long traceback.
    let mut in_traceback = text
        .lines()
        .nth(1)
        .is_some_and(|line| line.starts_with('│'));
    for line in text.lines() {
        if line.starts_with('╭') {
            in_traceback = line.contains("Traceback");
            if !in_traceback {
                lines.push(line.trim_matches(['╭', '─', '╮', ' ']).to_owned());
            }
        } else if line.starts_with('╰') {
            in_traceback = false;
        } else if !line.starts_with('│') {
            lines.push(line.to_owned());
        } else if !in_traceback {
            lines.push(line.trim_matches('│').trim_end().to_owned());
        }
    }
    lines
}

/// Empty unless the line is a JSON log record.
fn logged_messages(line: &str) -> Vec<String> {
    let mut messages = Vec::new();
    if let Ok(record @ Value::Object(_)) = serde_json::from_str(line)
        && record.get("jsonrpc").is_none()
    {
        collect_messages(&record, &mut messages);
    }
    messages.dedup();
    messages
}

fn collect_messages(value: &Value, messages: &mut Vec<String>) {
    match value {
        Value::String(message) => messages.push(message.clone()),
        Value::Array(items) => {
            for item in items {
                collect_messages(item, messages);
            }
        }
        Value::Object(members) => {
            for member in MESSAGE_KEYS.iter().filter_map(|key| members.get(*key)) {
                collect_messages(member, messages);
            }
        }
        _ => {}
    }
}

/// Leaves out the rows of a usage text, which say "must" and "required" without complaining.
/// Its headings stay.
pub fn lines_outside_help(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut in_help = false;
    for line in text.lines() {
        let trimmed = line.trim();
        let is_indented = line.starts_with([' ', '\t']);
        if HELP_HEADING.is_match(trimmed) && !is_complaint_heading(trimmed) {
            in_help = true;
        } else if STARTS_AS_ERROR.is_match(trimmed) || (!is_indented && is_complaint(line)) {
            in_help = false;
        } else if (in_help && is_indented) || OPTION_ROW.is_match(trimmed) {
            continue;
        }
        lines.push(line);
    }
    lines
}

/// As in "Missing arguments:".
fn is_complaint_heading(line: &str) -> bool {
    line.to_lowercase().starts_with("missing")
}

/// What a program said, without what varies from one start to the next.
pub fn stable_lines(printed: &str) -> BTreeSet<String> {
    printed.lines().map(redact_server_line).collect()
}

pub fn is_complaint(line: &str) -> bool {
    COMPLAINT.is_match(line)
}

/// The last few complaints, or the last few lines if none is a complaint. They are redacted.
pub fn last_complaints(lines: &[String]) -> Vec<String> {
    let mut chosen: Vec<&String> = lines.iter().filter(|line| is_complaint(line)).collect();
    if chosen.is_empty() {
        chosen = lines.iter().collect();
    }
    let start = chosen.len().saturating_sub(MAX_QUOTED_LINES);
    let mut last: Vec<String> = chosen[start..]
        .iter()
        .map(|line| redact_server_line(line))
        .collect();
    last.dedup();
    last
}
