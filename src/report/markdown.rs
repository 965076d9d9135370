//! Untrusted text in Markdown.

use crate::text::inert;

/// Nothing in a code span is a link, a mention or markup. This one is also safe in a table's cell.
pub fn code_span(text: &str) -> String {
    let text = escape_for_code(text).replace('|', "\\u007c");
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("`{text}`")
    }
}

pub fn code_block(lines: &[String]) -> String {
    let mut block = "```text\n".to_owned();
    for line in lines {
        block += &escape_for_code(line);
        block += "\n";
    }
    block + "```\n"
}

/// Spells out the characters that could end the code or start an HTML tag.
fn escape_for_code(text: &str) -> String {
    inert(text).replace('`', "\\u0060").replace('<', "\\u003c")
}
