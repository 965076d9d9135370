//! A message for a Slack-compatible webhook.
//!
//! Mattermost and Discord take Slack's `text`, but always read markup in it. So a server's text is
//! defanged, and stands in a code block, which all three write alike.

use super::defang::defang;
use super::excerpt::{fit, section_lines};
use super::{headline, layout_of};
use crate::drift::FailOn;
use crate::news::News;
use crate::report::review::terminal;

/// Discord takes 2,000 characters, which is the least of the three.
const MAX_BYTES: usize = 2_000;
const FENCE: &str = "```";

/// `issue_url` is where the whole review is.
pub fn text(batch: &[&News], chosen: &FailOn, issue_url: Option<&str>) -> String {
    let opening = format!("driftlog: {}\n{FENCE}\n", headline(batch));
    let closing = match issue_url {
        Some(url) => format!("\n{FENCE}\nThe review is at {url}"),
        None => format!("\n{FENCE}"),
    };
    let room = MAX_BYTES.saturating_sub(opening.len() + closing.len());
    let lines = fit(&lines_of(batch, chosen), room, escape);
    opening + &lines.join("\n") + &closing
}

/// One piece of news gets its review, and several get a line each.
fn lines_of(batch: &[&News], chosen: &FailOn) -> Vec<String> {
    let mut lines = Vec::new();
    for news in batch {
        let layout = layout_of(news, chosen);
        if batch.len() == 1 {
            let verdict = anstream::adapter::strip_str(&terminal::verdicts(&layout)).to_string();
            lines.push(verdict.trim_end().to_owned());
            lines.extend(section_lines(news, &layout));
        } else {
            for verdict in &layout.verdicts {
                lines.push(format!("{}: {}", verdict.subject, news.impacts));
            }
        }
    }
    lines
}

/// Slack reads `&` as the start of an entity, even in code.
fn escape(line: &str) -> String {
    defang(line).replace('&', "&amp;")
}
