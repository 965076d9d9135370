//! As much of a review as fits in a given room. A review starts with what is most serious.

use crate::news::News;
use crate::report::change::plain_word_diff;
use crate::report::review::ReviewLayout;
use crate::report::startup::change_phrases;
use crate::text::{count, shorten};

/// Kept free for the line that counts what was left out.
const LAST_LINE_BYTES: usize = 40;

/// What is new at start-up, and the review's sections, as plain lines under their titles.
pub fn section_lines(news: &News, layout: &ReviewLayout) -> Vec<String> {
    let mut lines = Vec::new();
    if !news.startup_changes.is_empty() {
        lines.push("Start-up".to_owned());
        let phrases = change_phrases(&news.startup_changes, |_| None);
        lines.extend(phrases.iter().map(|phrase| format!("  {phrase}")));
    }
    for section in &layout.sections {
        lines.push(section.title().to_owned());
        for line in &section.lines {
            lines.push("  ".repeat(line.depth + 1) + &plain_word_diff(&line.spans));
        }
    }
    lines
}

/// The first lines, each escaped, which take at most `room` bytes with their line breaks.
/// No line gets more than half of the room, so that a long one cannot push all others out.
pub fn fit(lines: &[String], room: usize, escape: impl Fn(&str) -> String) -> Vec<String> {
    let mut left = room.saturating_sub(LAST_LINE_BYTES);
    let longest_line = left / 2;
    let mut fitted = Vec::new();
    for line in lines {
        let line = shorten_escaped(line, longest_line, &escape);
        if line.len() >= left {
            let left_out = count(lines.len() - fitted.len(), "more line");
            fitted.push(format!("… and {left_out}"));
            break;
        }
        left -= line.len() + 1;
        fitted.push(line);
    }
    fitted
}

/// The start of the text, escaped, in at most `room` bytes. Cutting comes first, since a cut could
/// undo an escape.
pub fn shorten_escaped(text: &str, room: usize, escape: impl Fn(&str) -> String) -> String {
    let mut characters = room;
    loop {
        let escaped = escape(&shorten(text, characters));
        if escaped.len() <= room || characters == 0 {
            return escaped;
        }
        characters = characters * 7 / 8;
    }
}
