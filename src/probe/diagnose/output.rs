//! Picks the lines worth reading from what a program printed.

use std::sync::LazyLock;

use regex::Regex;

use super::redact::redact_server_line;
use crate::text::pattern;

const MAX_QUOTED_LINES: usize = 3;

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

/// Trimmed lines, without colours and stack frames.
pub fn readable_lines(text: &str) -> Vec<String> {
    STYLING
        .replace_all(text, "")
        .lines()
        .map(str::trim)
        .filter(|line| !STACK_FRAME.is_match(line))
        .map(str::to_owned)
        .collect()
}

/// Also without colours. Indentation stays, since it marks the rows of a usage text.
pub fn without_stack_frames(text: &str) -> String {
    let plain = STYLING.replace_all(text, "");
    let lines: Vec<&str> = plain
        .lines()
        .filter(|line| !STACK_FRAME.is_match(line))
        .collect();
    lines.join("\n")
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
