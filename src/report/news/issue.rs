//! A GitHub issue. In its body a server's text stands only in code, where GitHub links nothing.

use super::defang::defang;
use super::excerpt::{fit, section_lines, shorten_escaped};
use super::{headline, layout_of};
use crate::drift::{Cause, FailOn};
use crate::news::News;
use crate::report::markdown::{code_block, code_span, escape_for_code};
use crate::report::review::{ReviewLayout, markdown};

/// GitHub allows 65,536 characters. The rest is for the closing lines and the marker.
const ROOM_FOR_REVIEWS: usize = 60_000;
/// GitHub allows 256 characters in a title. The rest is for the impacts.
const SUBJECT_BYTES: usize = 160;
/// For what surrounds a review's lines: the fences, the notes and a rule.
const FRAME_BYTES: usize = 350;

const REPUBLISHED_NOTE: &str = "\nThe package's files were replaced with no new version number, so its code may have changed.\n";
const UNSTABLE_NOTE: &str = "\nA change with the cause `unstable` was served on some starts only, and is not in the baseline.\n";

pub fn title(batch: &[&News], chosen: &FailOn) -> String {
    match batch {
        [news] => {
            let subject = subject(&layout_of(news, chosen), defang);
            format!("`{subject}`: {}", news.impacts)
        }
        _ => headline(batch),
    }
}

fn subject(layout: &ReviewLayout, escape: impl Fn(&str) -> String) -> String {
    let subject = layout.verdicts.first().map_or("", |line| &line.subject);
    shorten_escaped(subject, SUBJECT_BYTES, escape)
}

pub fn body(batch: &[&News], chosen: &FailOn) -> String {
    let mut body = String::new();
    for (index, news) in batch.iter().enumerate() {
        // Each gets an equal share of what is left, so that a long review hides no other.
        let room = ROOM_FOR_REVIEWS.saturating_sub(body.len()) / (batch.len() - index);
        body += &review(news, chosen, room);
        body += "\n---\n\n";
    }
    body + &closing_lines(batch)
}

fn review(news: &News, chosen: &FailOn, room: usize) -> String {
    let layout = layout_of(news, chosen);
    let mut text = markdown::verdicts(&layout).concat();
    if text.len() > room / 2 {
        text = format!("- {}: {}\n", subject(&layout, code_span), news.impacts);
    }
    let room_for_lines = room.saturating_sub(text.len() + FRAME_BYTES);
    let lines = fit(
        &section_lines(news, &layout),
        room_for_lines,
        escape_for_code,
    );
    if !lines.is_empty() {
        text += &format!("\n{}", code_block(&lines));
    }
    if news.is_republished {
        text += REPUBLISHED_NOTE;
    }
    if news.changes.iter().any(|one| one.cause == Cause::Unstable) {
        text += UNSTABLE_NOTE;
    }
    text
}

fn closing_lines(batch: &[&News]) -> String {
    let since = batch.iter().map(|news| news.date).min().unwrap_or_default();
    let until = batch.iter().map(|news| news.date).max().unwrap_or_default();
    let mut commits: Vec<&str> = batch.iter().map(|news| news.commit.as_str()).collect();
    commits.sort_unstable();
    commits.dedup();
    format!(
        "Recorded in {}. For every change in full, minor and excepted ones too, run \
         `driftlog log --observed --verbose --since {since} --until {until}`.\n\n\
         Close this issue when you have read it. driftlog will not open it again.\n",
        commits.join(", ")
    )
}
