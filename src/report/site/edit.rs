//! One change: its impacts, its witnesses, the reasons for its grade, and its word diffs.

use maud::{Markup, html};

use super::fragments::{
    as_words, explained_cause, explained_impacts, explained_severity, impact_badges, long_text,
    permalink, short_text,
};
use super::paths::{change_address, change_anchor, definition_address};
use super::quoted::{self, SiteMedium};
use super::terms::{self, explained};
use super::vocabulary::TermGroup;
use crate::analysis::EventChange;
use crate::dataset::files::RecordedChange;
use crate::drift::{BreakProof, Change, Op, RuleHit};
use crate::history::Edit;
use crate::report::change::proof_sentence;
use crate::report::numbers::thousands_of;
use crate::surface::Kind;

const SHOWN_PROOFS: usize = 5;
const SHOWN_REASONS: usize = 12;

/// A change among those of its event, with its own anchor.
pub fn section(change: EventChange, has_details: bool) -> Markup {
    let recorded = &change.edit.recorded;
    let is_graded = !change.event.is_arrival();
    let link = permalink(&change_address(change), &short_text(&recorded.name));
    html! {
        div.edit id=(change_anchor(change)) {
            p {
                @if is_graded {
                    (heading(recorded))
                    span.soft { ", cause " (explained_cause(recorded.cause, recorded.cause.to_string())) }
                } @else {
                    (linked_definition(recorded.kind, &recorded.name))
                }
                " " (link)
            }
            @if has_details && is_graded {
                (edit_details(change.edit, SiteMedium::Page))
            } @else if has_details {
                (description(change.edit))
            }
        }
    }
}

pub fn in_feed(edit: &Edit) -> Markup {
    let recorded = &edit.recorded;
    html! {
        div {
            p {
                (impact_badges(&recorded.impacts))
                @if recorded.kind != Kind::Instructions { code { (short_text(&recorded.name)) } " " }
                (as_words(recorded.kind.as_str())) " " (recorded.op.as_str())
                @if let Some(old_name) = &recorded.was { " from " code { (short_text(old_name)) } }
                ", severity " (recorded.severity.as_str())
            }
            (edit_details(edit, SiteMedium::Feed))
        }
    }
}

pub fn heading(recorded: &RecordedChange) -> Markup {
    html! {
        (explained_impacts(&recorded.impacts))
        (linked_definition(recorded.kind, &recorded.name)) " "
        span.soft {
            (recorded.op.as_str())
            @if let Some(old_name) = &recorded.was { " from " code { (short_text(old_name)) } }
            ", severity " (explained_severity(recorded.severity))
        }
    }
}

/// A definition's name, which leads to its history. Most are tools, so only others give their kind.
pub fn linked_definition(kind: Kind, name: &str) -> Markup {
    html! { a href=(definition_address(kind, name)) { (definition_name(kind, name)) } }
}

pub fn definition_name(kind: Kind, name: &str) -> Markup {
    html! {
        @if matches!(kind, Kind::Prompt | Kind::ResourceTemplate) { (as_words(kind.as_str())) " " }
        code.name { @if name.is_empty() { "(no name)" } @else { (short_text(name)) } }
    }
}

pub fn edit_details(edit: &Edit, medium: SiteMedium) -> Markup {
    match &edit.change {
        Some(change) => details(change, medium),
        None => {
            let rules = short_text(&edit.recorded.rules.join(" "));
            html! { p.soft { (rules) ". Only hashes of the earlier text were kept." } }
        }
    }
}

pub fn details(change: &Change, medium: SiteMedium) -> Markup {
    let mut hits: Vec<&RuleHit> = change.hits.iter().collect();
    hits.sort_by_key(|hit| hit.impact);
    let mut proofs: Vec<&BreakProof> = Vec::new();
    for proof in hits.iter().filter_map(|hit| hit.proof.as_ref()) {
        if proofs.len() < SHOWN_PROOFS && !proofs.contains(&proof) {
            proofs.push(proof);
        }
    }
    let (shown, others) = hits.split_at(hits.len().min(SHOWN_REASONS));
    html! {
        @for proof in proofs { (proof_of_break(&change.name, proof, medium)) }
        (reasons(shown, medium))
        @if !others.is_empty() {
            @let more = format!("And {}", thousands_of(others.len(), "more reason"));
            @match medium {
                SiteMedium::Page => details { summary { (more) } (reasons(others, medium)) },
                SiteMedium::Feed => p { (more) "." },
            }
        }
        (quoted::word_diffs(change, medium))
    }
}

fn reasons(hits: &[&RuleHit], medium: SiteMedium) -> Markup {
    html! {
        ul.reasons {
            @for hit in hits {
                li {
                    (long_text(&hit.detail)) " ("
                    @match medium {
                        SiteMedium::Page => (explained(TermGroup::Rule, hit.rule.id, hit.rule.id)),
                        SiteMedium::Feed => (hit.rule.id),
                    }
                    ")"
                }
            }
        }
    }
}

fn proof_of_break(item: &str, proof: &BreakProof, medium: SiteMedium) -> Markup {
    let sentence = long_text(&proof_sentence(item, proof));
    let (BreakProof::Witness(witness), SiteMedium::Page) = (proof, medium) else {
        return html! { p.proof { (sentence) } };
    };
    let value = witness.value().to_string();
    html! {
        p.proof { (terms::explained_within(&sentence)) }
        @if !sentence.contains(&long_text(&value)) {
            details { summary { "The whole witness" } (quoted::whole(&value)) }
        }
    }
}

/// The description of a new definition. For instructions, that is their whole text.
fn description(edit: &Edit) -> Markup {
    let Some(item) = edit.change.as_ref().and_then(|it| it.after.as_ref()) else {
        return html! {};
    };
    let definition = item.definition();
    let text = definition.as_str().or(definition["description"].as_str());
    html! { @if let Some(text) = text { (quoted::plain(text)) } }
}

/// What happened to a definition that goes by `name` here, with a link to its other name.
pub fn operation(recorded: &RecordedChange, name: &str) -> Markup {
    html! {
        (recorded.op.as_str())
        @if let (Op::Renamed, Some(old_name)) = (recorded.op, &recorded.was) {
            @if old_name == name {
                " to " (linked_definition(recorded.kind, &recorded.name))
            } @else {
                " from " (linked_definition(recorded.kind, old_name))
            }
        }
    }
}
