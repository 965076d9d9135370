//! A short page on how the figures come about, with the meaning of every term.

use maud::{Markup, html};

use super::page::frame;
use super::paths::{INDEX_PAGE, METHODS_PAGE, SiteFile};
use super::terms;
use super::vocabulary::TermGroup;
use crate::analysis::Analysis;

const TITLE: &str = "Methods";

/// Headings and their paragraphs.
const METHOD: [(&str, &str); 6] = [
    (
        "What is recorded",
        "Each day, driftlog starts or contacts every server on a fixed list, and lists its \
         instructions, tools, prompts and resource templates. It calls no tool. The figures \
         describe this list, and no wider population.",
    ),
    (
        "What counts as a change",
        "Each answer is compared with the server's previous one. A definition that differs is one \
         change, on the date when it was first seen. The order of tools and keys does not count, \
         and neither does text that varies by itself, such as a random id or today's date.",
    ),
    (
        "How a change is graded",
        "Fixed rules give each change its impacts and its severity. No model is involved. Where a \
         schema accepts less than it did, a solver looks for a witness: a call that worked before \
         and is now refused. Signs of attack are found by English patterns, so a reworded one can \
         escape them, and shows only as new text.",
    ),
    (
        "What a rate is",
        "A rate is the days with a change, divided by the days on which the server answered and \
         could be compared. Days without an answer are left out, and so are days on which the \
         watch itself caused a difference. One server's interval is exact (Clopper-Pearson). An \
         interval over several servers is widened by resampling whole servers, because a few of \
         them make most of the changes.",
    ),
    (
        "Observed and reconstructed",
        "A package's past can be reconstructed by installing each old release with the \
         dependencies of its day. That uses today's settings and runtime, and cannot reach hosted \
         servers or deleted releases. The two kinds of history share a timeline here, and are \
         never added up.",
    ),
    (
        "Which figure comes first",
        "A share is well founded once it has ten changes, or its interval is at most two \
         percentage points wide. Among such shares, days come before releases, and observed before \
         reconstructed. Until one is well founded, the share that saw the most changes leads, and \
         is given as a count.",
    ),
];

const GROUPS: [(TermGroup, &str); 9] = [
    (TermGroup::Impact, "Impacts"),
    (TermGroup::Severity, "Severities"),
    (TermGroup::Cause, "Causes"),
    (TermGroup::Word, "Other terms"),
    (TermGroup::Tier, "Tiers"),
    (TermGroup::Effect, "Effects"),
    (TermGroup::Flag, "Flags"),
    (TermGroup::Status, "Results of a probe"),
    (TermGroup::Rule, "Rules"),
];

pub fn file(analysis: &Analysis) -> SiteFile {
    SiteFile::new(METHODS_PAGE, frame(analysis, TITLE, "", content()))
}

fn content() -> Markup {
    html! {
        h1 { (TITLE) }
        div.prose {
            @for (heading, text) in METHOD { h2 { (heading) } p { (text) } }
            p {
                "Every number is in the " a href={ (INDEX_PAGE) "#data" } { "data files" } ". "
                code { "METHODOLOGY.md" } ", in driftlog's source, defines each one in full."
            }
        }
        @for (group, title) in GROUPS {
            h2 id=(group) { (title) }
            div.card { (terms::meanings(|term| term.group == group)) }
        }
    }
}
