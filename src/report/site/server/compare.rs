//! The page on which a reader picks a version, and gets what `diff` prints against the newest.
//!
//! Every part of every review is in the page once, with the versions for which it holds.
//! `script/compare.js` only hides those that do not hold for the chosen one.

use maud::{Markup, html};

use super::frame::ServerPages;
use crate::dataset::files::RecordedChange;
use crate::drift::{Cause, Change, Span};
use crate::report::change::html_span;
use crate::report::numbers::{thousands, thousands_of};
use crate::report::review::ReviewLine;
use crate::report::site::comparison::{VersionComparison, VersionComparisons};
use crate::report::site::fragments::{
    explained_impacts, explained_source, permalink, scrollable, short_text,
};
use crate::report::site::paths::{COMPARE_PAGE, SiteFile, comparison_address, version_anchor};
use crate::report::site::quoted::SiteMedium;
use crate::report::site::weave::WovenPart;
use crate::report::site::{edit, event, terms};
use crate::text::escape_invisible;

pub fn file(pages: &ServerPages) -> Option<SiteFile> {
    let all = pages.comparisons?;
    let server = pages.server.name();
    let content = html! {
        p.lead {
            "The net difference between an earlier version and the newest, "
            (short_text(all.newest.version)) "."
        }
        p.notice #unknown hidden { "The linked version is not among the earlier ones here." }
        (picker(all))
        details #earlier open {
            summary { "All earlier versions" }
            (scrollable("Earlier versions", table(all)))
        }
        @for (position, comparison) in all.versions.iter().enumerate() {
            section.card.comparison id=(version_anchor(comparison.from.version)) data-position=(position) {
                (verdict(server, all, comparison))
            }
        }
        p.without-script {
            "Pick a version above for its verdict. "
            "Each entry below says from which versions it applies."
         }
        (review(all))
        (every_change(server, all))
    };
    Some(pages.page(COMPARE_PAGE, ": compare versions", content))
}

/// It starts at the latest version that differs from the newest.
fn picker(all: &VersionComparisons) -> Markup {
    let chosen = all.versions.iter().rposition(|it| it.change_count > 0);
    html! {
        p.picker.needs-script {
            label for="from" { "From version " }
            select #from {
                @for (position, comparison) in all.versions.iter().enumerate().rev() {
                    @let from = comparison.from;
                    option value=(version_anchor(from.version)) selected[chosen == Some(position)] {
                        (short_text(from.version)) " (" (from.date) ")"
                    }
                }
            }
            " to " b { (short_text(all.newest.version)) }
        }
    }
}

fn table(all: &VersionComparisons) -> Markup {
    html! {
        table {
            thead {
                tr {
                    @for title in ["Version", "Date", "Source"] { th scope="col" { (title) } }
                    th.number scope="col" { "Changes to the newest" }
                    th scope="col" { "Impacts" }
                }
            }
            tbody { @for comparison in all.versions.iter().rev() { (table_row(comparison)) } }
        }
    }
}

fn table_row(comparison: &VersionComparison) -> Markup {
    let from = comparison.from;
    html! {
        tr {
            th scope="row" { a href={ "#" (version_anchor(from.version)) } { (short_text(from.version)) } }
            td { (from.date) }
            td { (explained_source(from.is_reconstructed())) }
            td.number { (thousands(comparison.change_count)) }
            td { (explained_impacts(&comparison.summary.impacts)) }
        }
    }
}

fn verdict(server: &str, all: &VersionComparisons, comparison: &VersionComparison) -> Markup {
    let versions = [comparison.from.version, all.newest.version];
    let [from, newest] = versions.map(short_text);
    html! {
        h2 { (from) " → " (newest) ": " (thousands_of(comparison.change_count, "change")) }
        (permalink(&comparison_address(versions[0]), "this comparison"))
        @if let Some(line) = &comparison.verdict {
            p.verdict {
                (line.subject) ": " (event::impacts_with_reasons(line)) "; "
                (terms::explained_within(&line.figures))
            }
        } @else {
            p { "Both versions serve the same definitions." }
        }
        p.soft.notes { (comparison.notes.join(" ")) }
        pre { (command(server, versions)) }
    }
}

/// It is safe to paste into a shell, whatever the name and the versions hold.
fn command(server: &str, versions: [&str; 2]) -> String {
    let [before, after] = versions.map(|version| {
        let side = escape_invisible(&format!("{server}@{version}")).into_owned();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "@._-/:+".contains(c);
        if side.chars().all(is_plain) {
            return side;
        }
        shlex::try_quote(&side).unwrap_or_default().into_owned()
    });
    format!("driftlog diff {before} {after}")
}

fn review(all: &VersionComparisons) -> Markup {
    html! {
        div #review {
            @for section in all.sections.values() {
                section.woven {
                    h2 { (section.title) }
                    div.card {
                        @for part in &section.entries.parts {
                            (woven_part(all, part, review_lines(&part.content)))
                        }
                    }
                }
            }
            @for part in &all.folded.parts {
                (woven_part(all, part, html! { p.soft.line { (part.content) } }))
            }
        }
    }
}

fn review_lines(lines: &[ReviewLine]) -> Markup {
    html! {
        @for line in lines {
            p.line.under[line.depth > 0] {
                @match &line.spans[..] {
                    [Span::Same(sentence)] => (terms::explained_within(sentence)),
                    spans => @for span in spans { (html_span(span)) },
                }
            }
        }
    }
}

fn every_change(server: &str, all: &VersionComparisons) -> Markup {
    html! {
        @if !all.changes.parts.is_empty() {
            details.woven #every-change {
                summary { "Every change in full, as " code { "--verbose" } " lists them" }
                div.card {
                    @for part in &all.changes.parts {
                        (woven_part(all, part, change_in_full(server, &part.content)))
                    }
                }
            }
        }
    }
}

fn change_in_full(server: &str, change: &Change) -> Markup {
    // The heading shows no cause, and a comparison has none.
    let recorded = RecordedChange::new(server, change, Cause::Unwatched);
    html! { p { (edit::heading(&recorded)) } (edit::details(change, SiteMedium::Page)) }
}

fn woven_part<T>(all: &VersionComparisons, part: &WovenPart<T>, content: Markup) -> Markup {
    let [first, last] = [part.first, part.last].map(|it| short_text(all.versions[it].from.version));
    html! {
        div.part data-first=(part.first) data-last=(part.last) {
            p.soft.without-script {
                @if part.first == part.last { "From " (first) ":" }
                @else { "From any of " (first) " to " (last) ":" }
            }
            (content)
        }
    }
}
