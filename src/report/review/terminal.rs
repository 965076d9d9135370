//! A review for a terminal.

use std::fmt::Write;

use anstyle::Style;

use super::layout::ReviewLayout;
use super::verdict::VerdictLine;
use crate::report::change::{coloured_impact, coloured_word_diff};

/// One line for each server.
pub fn verdicts(layout: &ReviewLayout) -> String {
    let line_for =
        |line: &VerdictLine| format!("{}: {}\n", line.subject, verdict_without_subject(line));
    layout.verdicts.iter().map(line_for).collect()
}

pub fn verdict_without_subject(line: &VerdictLine) -> String {
    let mut impacts = Vec::new();
    for (impact, reason) in &line.impacts {
        let name = coloured_impact(*impact);
        impacts.push(match reason {
            Some(reason) => format!("{name} ({reason})"),
            None => name,
        });
    }
    format!("{}; {}", impacts.join(", "), line.figures)
}

/// Each section comes after an empty line.
pub fn sections(layout: &ReviewLayout) -> String {
    let bold = Style::new().bold();
    let mut out = String::new();
    for section in &layout.sections {
        let _ = writeln!(out, "\n{bold}{}{bold:#}", section.title());
        for line in &section.lines {
            let indent = "  ".repeat(line.depth + 1);
            let _ = writeln!(out, "{indent}{}", coloured_word_diff(&line.spans));
        }
    }
    if let Some(folded) = &layout.folded {
        let _ = writeln!(out, "\n{folded}");
    }
    out
}
