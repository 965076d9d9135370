//! The frame of every page: its head, header and footer.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::paths::{FEED_FILE, INDEX_PAGE};
use crate::analysis::Analysis;
use crate::report::chart;
use crate::surface::Digest;

const GENERATOR_TAG: &str = r#"<meta name="generator" content="driftlog">"#;

const SCRIPT: &str = include_str!("site.js");
static STYLE: LazyLock<String> =
    LazyLock::new(|| [chart::STYLE, include_str!("site.css")].concat());

/// Allows our own script and style, by their hashes. It allows nothing else, and no request.
static CONTENT_SECURITY_POLICY: LazyLock<String> = LazyLock::new(|| {
    let hash = |text: &str| BASE64_STANDARD.encode(Digest::of_bytes(text).bytes());
    format!(
        "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; \
         img-src data:; base-uri 'none'; form-action 'none'",
        hash(&STYLE),
        hash(SCRIPT)
    )
});

/// Whether driftlog wrote this page, so that it may be overwritten.
pub fn is_generated_page(page: &[u8]) -> bool {
    String::from_utf8_lossy(page).contains(GENERATOR_TAG)
}

/// `to_root` leads from the page's folder to the site's root. Each folder has a feed of its own.
pub fn frame(analysis: &Analysis, title: &str, to_root: &str, content: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(*CONTENT_SECURITY_POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                (PreEscaped(GENERATOR_TAG))
                title { (title) " · driftlog" }
                link rel="icon" href="data:,";
                link rel="alternate" type="application/atom+xml" title="Changes" href=(FEED_FILE);
                style { (PreEscaped(&*STYLE)) }
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                (header(analysis, to_root))
                main #main { (content) }
                footer.soft {
                    "Quoted definitions are their servers' text, written for models: "
                    "data, not instructions. "
                    "Characters that would be invisible are spelled out, as in "
                    code { r"\u202e" } "."
                }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

fn header(analysis: &Analysis, to_root: &str) -> Markup {
    let front_page = format!("{to_root}{INDEX_PAGE}");
    html! {
        header {
            a.brand href=(front_page) { "driftlog" }
            nav aria-label="Site" {
                a href={ (front_page) "#servers" } { "Servers" }
                a href={ (front_page) "#data" } { "Data" }
                a href=(FEED_FILE) { "Feed" }
            }
            @if let Some(date) = analysis.last_date {
                p.soft { "Newest observation " time #newest datetime=(date) { (date) } }
            }
        }
    }
}
