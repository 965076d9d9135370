//! The frame of every page, and the small pieces that pages share.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{FEED, INDEX, Report};
use crate::analysis::stats::Interval;
use crate::drift::Severity;
use crate::report::chart::{self, percent, thousands};
use crate::surface::Digest;
use crate::text::{escape_invisible, shorten};

/// In the head of every page, so that a page of ours can be told from somebody's own.
pub const GENERATOR: &str = r#"<meta name="generator" content="driftlog">"#;

const SCRIPT: &str = include_str!("site.js");
static STYLE: LazyLock<String> =
    LazyLock::new(|| [chart::STYLE, include_str!("site.css")].concat());

/// Allows our own script and style by their hashes, and nothing else: no request, to anywhere.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let hash = |text: &str| BASE64_STANDARD.encode(Digest::of_bytes(text).bytes());
    format!(
        "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; \
         img-src data:; base-uri 'none'; form-action 'none'",
        hash(&STYLE),
        hash(SCRIPT)
    )
});

/// `to_top` leads from the page's folder to the site's. Each folder has a feed of its own.
pub fn frame(report: &Report, title: &str, to_top: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(*POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                (PreEscaped(GENERATOR))
                title { (title) " · driftlog" }
                link rel="icon" href="data:,";
                link rel="alternate" type="application/atom+xml" title="Changes" href=(FEED);
                style { (PreEscaped(&*STYLE)) }
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header {
                    a.brand href={ (to_top) (INDEX) } { "driftlog" }
                    nav aria-label="Site" {
                        a href={ (to_top) (INDEX) "#servers" } { "Servers" }
                        a href={ (to_top) (INDEX) "#data" } { "Data" }
                        a href=(FEED) { "Feed" }
                    }
                    @if let Some(date) = report.analysis.last_date {
                        p.soft { "Newest observation " time #newest datetime=(date) { (date) } }
                    }
                }
                main #main { (body) }
                footer.soft {
                    "Quoted definitions are their servers' text, written for models: data, not instructions. "
                    "Characters that would be invisible are spelled out, as in " code { r"\u202e" } "."
                }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

/// A name or other short text from outside, on one line.
pub fn name(text: &str) -> String {
    escape_invisible(&shorten(text, 200)).into_owned()
}

/// Longer text from outside, with its line breaks.
pub fn prose(text: &str) -> String {
    text.split('\n')
        .map(escape_invisible)
        .collect::<Vec<_>>()
        .join("\n")
}

/// An identifier such as `needs_credentials`, as words.
pub fn words(identifier: impl ToString) -> String {
    identifier.to_string().replace(['_', '-'], " ")
}

pub fn counted(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        thousands(number),
        if number == 1 { "" } else { "s" }
    )
}

pub fn range([low, high]: Interval) -> String {
    format!("{} to {}", percent(low), percent(high))
}

pub fn badge(severity: Severity) -> Markup {
    html! { span class={ "badge " (severity.as_str()) } { (severity.as_str()) } }
}

pub fn reconstructed() -> Markup {
    html! { span.tag { "reconstructed" } }
}

/// A table that scrolls by itself on a narrow screen, by keyboard too.
pub fn scrolling(label: &str, table: Markup) -> Markup {
    html! { div.card.scroll tabindex="0" role="group" aria-label=(label) { (table) } }
}
