//! Explains a term where it appears.
//!
//! A term is a link to its meaning at the foot of the same page, which lists just the terms that
//! the page uses. `script/terms.js` shows the meaning beside the link instead.

use std::collections::HashSet;
use std::sync::LazyLock;

use maud::{Markup, Render, html};
use regex::Regex;

use super::vocabulary::{SiteTerm, TERMS, TermGroup};
use crate::text::pattern;

/// A server's text cannot imitate this, because its quotes and brackets are escaped.
const START_OF_LINK: &str = r##"<a class="term" href="#"##;

/// The terms in a review's sentences. Each is in the capture group that is named for its kind.
static TERM_IN_REVIEW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\((?<rule>DRIFT-\d+), (?<severity>\w+)\)|^(?<witness>witness):|(?<step>step due)|; (?<tokens>tokens) ",
    )
});

fn find(group: TermGroup, name: &str) -> Option<&'static SiteTerm> {
    TERMS.iter().find(|it| it.group == group && it.name == name)
}

pub fn is_known(group: TermGroup, name: &str) -> bool {
    find(group, name).is_some()
}

/// A dataset from a newer release can hold a name that has no meaning here, and so gets no link.
pub fn explained(group: TermGroup, name: &str, shown: impl Render) -> Markup {
    match find(group, name) {
        Some(term) => html! { a class="term" href={ "#" (term.anchor) } { (shown) } },
        None => shown.render(),
    }
}

/// One of the vocabulary's words.
pub fn word(name: &'static str) -> Markup {
    word_as(name, name)
}

/// One of the vocabulary's words, in another form.
pub fn word_as(name: &'static str, shown: impl Render) -> Markup {
    debug_assert!(is_known(TermGroup::Word, name), "{name} has no meaning");
    explained(TermGroup::Word, name, shown)
}

/// A sentence that was worded for a terminal, with its terms explained and its text unchanged.
pub fn explained_within(sentence: &str) -> Markup {
    let mut parts = Vec::new();
    let mut end = 0;
    for found in TERM_IN_REVIEW.captures_iter(sentence) {
        for (capture, group, name) in [
            ("rule", TermGroup::Rule, None),
            ("severity", TermGroup::Severity, None),
            ("witness", TermGroup::Word, None),
            ("step", TermGroup::Word, None),
            ("tokens", TermGroup::Word, Some("o200k tokens")),
        ] {
            if let Some(term) = found.name(capture) {
                let link = explained(group, name.unwrap_or(term.as_str()), term.as_str());
                parts.push(html! { (sentence[end..term.start()]) (link) });
                end = term.end();
            }
        }
    }
    html! { @for part in parts { (part) } (sentence[end..]) }
}

pub fn used_in(content: &Markup) -> Markup {
    let after_each_link = content.0.split(START_OF_LINK).skip(1);
    let used: HashSet<&str> = after_each_link
        .filter_map(|rest| rest.split('"').next())
        .collect();
    html! {
        @if !used.is_empty() {
            details #terms open {
                summary { "Terms on this page" }
                (meanings(|term| used.contains(term.anchor.as_str())))
            }
        }
    }
}

pub fn meanings(is_wanted: impl Fn(&SiteTerm) -> bool) -> Markup {
    html! {
        dl.meanings {
            @for term in TERMS.iter().filter(|term| is_wanted(term)) {
                div id=(term.anchor) { dt { (term.name.replace('_', " ")) } dd { (term.meaning) } }
            }
        }
    }
}
