//! A review in Markdown. A server's text stands only in code, where it is never markup.

use super::layout::{ReviewLayout, ReviewLine};
use super::verdict::VerdictLine;
use crate::report::change::plain_word_diff;
use crate::report::markdown::{code_block, code_span};

/// A document leaves out the blocks that do not fit, so a long section is made of several.
const LINES_PER_BLOCK: usize = 200;

/// A list item for each server.
pub fn verdicts(layout: &ReviewLayout) -> Vec<String> {
    layout.verdicts.iter().map(verdict).collect()
}

fn verdict(line: &VerdictLine) -> String {
    let mut impacts = Vec::new();
    for (impact, reason) in &line.impacts {
        impacts.push(match reason {
            Some(reason) => format!("**{impact}** ({})", code_span(reason)),
            None => impact.to_string(),
        });
    }
    format!(
        "- {}: {}; {}\n",
        code_span(&line.subject),
        impacts.join(", "),
        line.figures
    )
}

/// Pieces that each start with an empty line.
pub fn sections(layout: &ReviewLayout) -> Vec<String> {
    let mut pieces = Vec::new();
    for section in &layout.sections {
        pieces.push(format!("\n### {}\n", section.title()));
        for lines in section.lines.chunks(LINES_PER_BLOCK) {
            let lines: Vec<String> = lines.iter().map(indented).collect();
            pieces.push(format!("\n{}", code_block(&lines)));
        }
    }
    pieces.extend(layout.folded.iter().map(|folded| format!("\n{folded}\n")));
    pieces
}

fn indented(line: &ReviewLine) -> String {
    "  ".repeat(line.depth) + &plain_word_diff(&line.spans)
}
