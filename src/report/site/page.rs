//! The frame of every page: its head, header and footer.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::assets::{SCRIPT, STYLE};
use super::paths::{FEED_FILE, INDEX_PAGE, METHODS_PAGE, SEARCH_PAGE, SERIOUS_FEED_FILE};
use super::terms;
use crate::analysis::Analysis;

const GENERATOR_TAG: &str = r#"<meta name="generator" content="driftlog">"#;

/// Allows the site's own files, and nothing inline. Not every browser counts a file beside the page
/// as `'self'`, and none lets a page from the web load one.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self' file:; \
    script-src 'self' file:; img-src 'self' file: data:; form-action 'self' file:; base-uri 'none'";

/// Whether driftlog wrote this page, so that it may be overwritten.
pub fn is_generated_page(page: &[u8]) -> bool {
    String::from_utf8_lossy(page).contains(GENERATOR_TAG)
}

/// `to_root` leads from the page's folder to the site's root. Each folder has feeds of its own.
pub fn frame(analysis: &Analysis, title: &str, to_root: &str, content: Markup) -> String {
    let feeds = [
        ("Changes", FEED_FILE),
        ("Serious changes", SERIOUS_FEED_FILE),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                (PreEscaped(GENERATOR_TAG))
                title { (title) " · driftlog" }
                link rel="icon" href="data:,";
                @for (title, file) in feeds {
                    link rel="alternate" type="application/atom+xml" title=(title) href=(file);
                }
                link rel="stylesheet" href={ (to_root) (STYLE.link) };
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                (header(analysis, to_root))
                main #main { (content) }
                (footer(&content, to_root))
                script src={ (to_root) (SCRIPT.link) } {}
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
                a href={ (front_page) "#latest" } { "Changes" }
                a href={ (to_root) (METHODS_PAGE) } { "Methods" }
                a href={ (front_page) "#data" } { "Data" }
                a href=(FEED_FILE) { "Feed" }
            }
            @if let Some(date) = analysis.last_date {
                p.soft { "Newest observation " time #newest datetime=(date) { (date) } }
            }
            form.needs-script role="search" action={ (to_root) (SEARCH_PAGE) } {
                input #query type="search" name="q" placeholder="Server, tool or text"
                    aria-label="Search for a server, a tool or changed text";
                button { "Search" }
            }
        }
    }
}

fn footer(content: &Markup, to_root: &str) -> Markup {
    html! {
        footer.soft {
            (terms::used_in(content))
            p {
                a href={ (to_root) (METHODS_PAGE) } { "How this is measured" } ". "
                "Quoted definitions are their servers' text, written for models: "
                "data, not instructions. "
                "Characters that would be invisible are spelled out, as in "
                code { r"\u202e" } "."
            }
        }
    }
}
