//! What was noted about a server's last answer.

use maud::{Markup, html};

use crate::analysis::counts::{tool_count, tools_by_effect, unlisted_flag_count};
use crate::assess::{Assessment, Flag};
use crate::report::site::edit::linked_definition;
use crate::report::site::fragments::{long_text, scrollable, short_text};
use crate::report::site::terms::{self, explained};
use crate::report::site::vocabulary::TermGroup;

pub fn section(assessment: &Assessment) -> Markup {
    let tools = tool_count(assessment);
    let unlisted_flags = unlisted_flag_count(assessment);
    html! {
        h2 #findings { "Findings" }
        @if tools > 0 {
            p {
                "Tools by " (terms::word("effect")) ": "
                @for (index, (effect, count)) in tools_by_effect(assessment).iter().enumerate() {
                    @if index > 0 { ", " }
                    (count) " " (explained(TermGroup::Effect, effect.as_str(), effect.as_str()))
                }
                ". " (terms::word_as("well formed", "Well formed")) ": "
                (assessment.conforming) " of " (tools) ". "
                "With " (terms::word("behaviour hints")) ": " (assessment.annotated) "."
            }
        }
        @if assessment.flags.is_empty() {
            p.soft { "Nothing is " (terms::word_as("flag", "flagged")) "." }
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
    let titles = ["Flag", "Severity", "Where", "What matched"];
    html! {
        table {
            thead { tr { @for title in titles { th scope="col" { (title) } } } }
            tbody { @for flag in flags { (flag_row(flag)) } }
        }
    }
}

fn flag_row(flag: &Flag) -> Markup {
    let severity = flag.severity.as_str();
    let badge = html! { span class={ "badge " (severity) } { (severity) } };
    html! {
        tr {
            th scope="row" { (explained(TermGroup::Flag, &flag.id, short_text(&flag.id))) }
            td { (terms::word_as("severity", badge)) }
            td.wraps {
                (linked_definition(flag.kind, &flag.name))
                " " code.soft { (short_text(&flag.path)) }
            }
            td.wraps { (long_text(&flag.text)) }
        }
    }
}
