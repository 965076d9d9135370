//! A server's main page, and its page for each year.

use chrono::Datelike;
use maud::{Markup, html};

use super::fragments::{
    as_words, long_text, reconstructed_tag, scrollable, severity_badge, short_text,
};
use super::page::frame;
use super::paths::{INDEX_PAGE, SERVER_TO_ROOT, revision_anchor, year_page};
use super::revision::{self, Disclosure};
use crate::analysis::counts::{tool_count, tools_by_effect, unlisted_flag_count};
use crate::analysis::periods::DateRange;
use crate::analysis::{Analysis, Figures, ServerProfile, ServerRevision};
use crate::assess::{Assessment, Flag};
use crate::dataset::files::{PastOutcome, Release};
use crate::history::RevisionKind;
use crate::report::chart::{self, Chart};
use crate::report::numbers::{percent, percent_range, thousands, thousands_of};

/// Older revisions are only on the pages of their years.
const MAX_REVISIONS: usize = 12;

pub fn main_page(analysis: &Analysis, server: &ServerProfile) -> String {
    let name = short_text(server.name());
    let content = html! {
        h1 { (name) }
        p.lead { (key_facts(server).join(" · ")) }
        (warnings(server))
        div.cards {
            (rate_card(&server.rates.figures))
            (changes_card(&server.rates.figures))
            @if let Some(assessment) = server.assessment() { (tokens_card(assessment)) }
        }
        @if let Some(range) = calendar_range(analysis, server) {
            (figure(&chart::server_calendar(server.rates, range)))
        }
        (figure(&chart::tokens("Token cost", &server.token_costs)))
        h2 #timeline { "Timeline" }
        (latest_revisions(server))
        @if let Some(assessment) = server.assessment() { (findings(assessment)) }
        @if !server.past_releases.is_empty() { (past_releases(server)) }
    };
    frame(analysis, &name, SERVER_TO_ROOT, content)
}

pub fn page_of_year(analysis: &Analysis, server: &ServerProfile, year: i32) -> String {
    let name = short_text(server.name());
    let of_year = server
        .revisions_newest_first()
        .filter(|shown| shown.revision.date.year() == year);
    let content = html! {
        h1 { a href=(INDEX_PAGE) { (name) } " in " (year) }
        p.years { "Years:" (year_links(server)) }
        div.card.steps {
            @for shown in of_year {
                (revision::section(shown.revision, &revision_anchor(shown), Disclosure::Closed))
            }
        }
    };
    let title = format!("{name} in {year}");
    frame(analysis, &title, SERVER_TO_ROOT, content)
}

fn year_links(server: &ServerProfile) -> Markup {
    html! { @for year in server.years() { " " a href=(year_page(year)) { (year) } } }
}

fn figure(chart: &Chart) -> Markup {
    html! { @if let Some(content) = chart.figure_content() { figure.card { (content) } } }
}

/// From the server's first record to the dataset's last, if that is more than one day.
fn calendar_range(analysis: &Analysis, server: &ServerProfile) -> Option<DateRange> {
    let range = DateRange {
        first: server.rates.days.first()?.date,
        last: analysis.last_date?,
    };
    range.has_several_days().then_some(range)
}

fn key_facts(server: &ServerProfile) -> Vec<String> {
    let mut facts = Vec::new();
    if let Some(finding) = &server.last_finding {
        if let Some(package) = &finding.capture.package {
            let name = short_text(&package.name);
            facts.push(format!("{name} {}", short_text(&package.version)));
        }
        if finding.capture.is_hosted() {
            facts.push("hosted".to_owned());
        }
    }
    if let Some(tier) = &server.rates.tier {
        facts.push(short_text(tier));
    }
    if let Some(date) = server.rates.first_observed {
        facts.push(format!("adopted {date}"));
    }
    facts
}

fn warnings(server: &ServerProfile) -> Markup {
    let last_failure = server.last_entry().filter(|entry| !entry.answered());
    html! {
        @if let Some(entry) = last_failure {
            p {
                b { "No answer on " (entry.date) ": " (as_words(entry.status)) "." }
                @if let Some(answer) = server.last_answer() {
                    " It last answered on " (answer.date) "."
                }
            }
        }
        @if let Some(notice) = deprecation_notice(server) {
            p { b { "Deprecated: " } (short_text(notice)) }
        }
    }
}

fn deprecation_notice<'a>(server: &'a ServerProfile) -> Option<&'a str> {
    let package = server.last_finding.as_ref()?.capture.package.as_ref()?;
    package.deprecated.as_deref()
}

fn rate_card(figures: &Figures) -> Markup {
    html! {
        section.card {
            h2 { "Rate" }
            @if let (Some(rate), Some(interval)) = (figures.rate, figures.interval) {
                p.big { (percent(rate)) }
                p {
                    "It changed on " (thousands(figures.change_days))
                    " of " (thousands_of(figures.observed_days, "observed day")) "."
                }
                p.soft { "95% interval " (percent_range(interval)) "." }
            } @else {
                p.big.none { "None yet" }
                p { "It has no observed day." }
            }
        }
    }
}

fn changes_card(figures: &Figures) -> Markup {
    let has_been_compared = figures.observed_days > 0 || figures.changes > 0;
    let releases = &figures.releases;
    html! {
        section.card {
            h2 { "Changes" }
            @if has_been_compared {
                p.big { (thousands(figures.changes)) }
                @if releases.of > 0 {
                    p {
                        (releases.count) " of " (thousands_of(releases.of, "observed release"))
                        " changed a definition."
                    }
                }
                p.soft {
                    "It answered on " (thousands(figures.availability.count))
                    " of " (thousands_of(figures.availability.of, "day")) " tried."
                }
            } @else {
                p.big.none { "None yet" }
                p { "A change takes two answers to see." }
            }
        }
    }
}

fn tokens_card(assessment: &Assessment) -> Markup {
    html! {
        section.card {
            h2 { "Tokens" }
            p.big { (thousands(assessment.tokens)) }
            p { "for " (thousands_of(tool_count(assessment), "tool")) ", at its last answer." }
        }
    }
}

fn latest_revisions(server: &ServerProfile) -> Markup {
    let total = server.revision_count();
    if total == 0 {
        return html! { p { "No definitions of it have been recorded." } };
    }
    html! {
        div.card.steps {
            @for shown in server.revisions_newest_first().take(MAX_REVISIONS) {
                (revision::section(shown.revision, &revision_anchor(shown), disclosure(shown)))
            }
        }
        @if total > MAX_REVISIONS {
            p.years {
                "These are the latest " (MAX_REVISIONS) " of " (total) ". All, by year:"
                (year_links(server))
            }
        }
    }
}

/// The newest revision starts open, if it is a change.
fn disclosure(shown: ServerRevision) -> Disclosure {
    if shown.is_newest() && shown.revision.occasion == RevisionKind::Change {
        Disclosure::Open
    } else {
        Disclosure::Closed
    }
}

fn findings(assessment: &Assessment) -> Markup {
    let tools = tool_count(assessment);
    let effects: Vec<String> = tools_by_effect(assessment)
        .into_iter()
        .map(|(effect, count)| format!("{count} {}", effect.as_str()))
        .collect();
    let unlisted_flags = unlisted_flag_count(assessment);
    html! {
        h2 #findings { "Findings" }
        @if tools > 0 {
            p {
                "Tools by effect, as far as their definitions say: " (effects.join(", ")) ". "
                "Well formed: " (assessment.conforming) " of " (tools) ". "
                "With behaviour hints: " (assessment.annotated) "."
            }
        }
        @if assessment.flags.is_empty() {
            p.soft { "Nothing is flagged." }
        } @else {
            (scrollable("Flags", flags_table(&assessment.flags)))
            p.soft {
                "A flag is a pattern worth reading, not a verdict."
                @if unlisted_flags > 0 {
                    " Not listed: " (unlisted_flags) " more of the same kinds."
                }
            }
        }
    }
}

fn flags_table(flags: &[Flag]) -> Markup {
    let titles = ["Severity", "Flag", "Where", "What matched"];
    html! {
        table {
            thead { tr { @for title in titles { th scope="col" { (title) } } } }
            tbody { @for flag in flags { (flag_row(flag)) } }
        }
    }
}

fn flag_row(flag: &Flag) -> Markup {
    html! {
        tr {
            td { (severity_badge(flag.severity)) }
            td { (short_text(&flag.id)) }
            td.wraps {
                code { (short_text(&flag.name)) } " " code.soft { (short_text(&flag.path)) }
            }
            td.wraps { (long_text(&flag.text)) }
        }
    }
}

fn past_releases(server: &ServerProfile) -> Markup {
    let counts = server.release_counts();
    let costs = server.release_token_costs();
    html! {
        h2 #releases { "Past releases " (reconstructed_tag()) }
        p {
            (counts.changed) " of " (thousands_of(counts.compared(), "compared release"))
            " changed a definition; " (counts.failed) " would not start. "
            span.soft {
                "Each was installed afterwards, with the dependencies of its day, "
                "and is dated by its publication. "
                "A side release, or a difference across a release that is missing here or would not start, "
                "is shown and not counted."
            }
        }
        (figure(&chart::tokens("Token cost, by reconstructed release", &costs)))
        div.card.steps {
            @for (index, past) in server.past_releases.iter().enumerate().rev() {
                @if let Some(started) = &past.revision {
                    (revision::section(started, &format!("release-{index}"), Disclosure::Closed))
                } @else {
                    (failed_release(&past.release))
                }
            }
        }
    }
}

fn failed_release(release: &Release) -> Markup {
    html! {
        div.step {
            p.summary {
                time { (release.published.date_naive()) }
                b { (short_text(&release.version)) }
                @if release.outcome() == PastOutcome::Unavailable {
                    span { "would not start: " (as_words(release.fetch_status)) }
                } @else {
                    span { "could not be reconstructed: " (as_words(release.fetch_status)) }
                }
                @if let Some(detail) = &release.fetch_detail { span.soft { (short_text(detail)) } }
            }
        }
    }
}
