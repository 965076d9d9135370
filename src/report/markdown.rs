//! Untrusted text in Markdown.

use crate::text::inert;

/// A code span, in which nothing is a link, a mention or markup, and which is safe in a table's cell.
pub fn code(text: &str) -> String {
    let text = inert(text)
        .replace('`', "\\u0060")
        .replace('|', "\\u007c")
        .replace('<', "\\u003c");
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("`{text}`")
    }
}

/// A fenced block of lines.
pub fn block(lines: impl IntoIterator<Item = String>) -> String {
    let lines: String = lines
        .into_iter()
        .map(|line| inert(&line).replace('`', "\\u0060").replace('<', "\\u003c") + "\n")
        .collect();
    format!("```text\n{lines}```\n")
}
