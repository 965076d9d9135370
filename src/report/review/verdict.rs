//! The lines that give a verdict: one for each server, and one for the gate.

use crate::drift::{BreakProof, GateResult, Impact};
use crate::report::numbers::thousands;
use crate::review::{EditGroup, PassageKind, ServerReview, ServerSummary, VersionStep};
use crate::surface::Kind;
use crate::text::{count, inert, label, shorten, version_label};

const MAX_REASON_CHARACTERS: usize = 100;

/// A server's line. All of its text is inert.
pub struct VerdictLine {
    /// `playwright 0.0.81 → 0.0.82`.
    pub subject: String,
    /// Each impact, with the main reason for the serious ones.
    pub impacts: Vec<(Impact, Option<String>)>,
    /// The version step, the tokens and the cause. None of this is a server's text.
    pub figures: String,
}

impl VerdictLine {
    pub fn new(review: &ServerReview) -> Self {
        let summary = &review.summary;
        let mut impacts = Vec::new();
        for (index, impact) in summary.impacts.iter().enumerate() {
            let needs_reason = impact.needs_review() || (index == 0 && impact != Impact::Notation);
            impacts.push((
                impact,
                if needs_reason {
                    reason(review, impact)
                } else {
                    None
                },
            ));
        }

        let mut figures = vec![match summary.bump {
            VersionStep::None => "no version step due".to_owned(),
            step => format!("{step} step due"),
        }];
        figures.extend(tokens(summary));
        if !review.causes.is_empty() {
            let causes: Vec<String> = review.causes.iter().map(ToString::to_string).collect();
            figures.push(format!("cause {}", causes.join(" and ")));
        }
        if let Some(date) = review.first_seen {
            figures.push(format!("first seen {date}"));
        }
        Self {
            subject: subject(review),
            impacts,
            figures: figures.join("; "),
        }
    }
}

fn subject(review: &ServerReview) -> String {
    let mut versions = Vec::new();
    versions.extend(review.summary.from_version.map(version_label));
    versions.extend(review.summary.version.map(version_label));
    versions.dedup();
    format!("{} {}", label(review.server), versions.join(" → "))
        .trim_end()
        .to_owned()
}

fn reason(review: &ServerReview, impact: Impact) -> Option<String> {
    if impact == Impact::Suspicious && review.is_republished {
        return Some("other bytes under the same version".to_owned());
    }
    if impact == Impact::Suspicious && !review.opened_files.is_empty() {
        let files = match review.opened_files[..] {
            [only] => label(only),
            ref many => count(many.len(), "credential file"),
        };
        return Some(format!("opens {files} as it starts"));
    }
    if !review.unexcepted.contains(impact) {
        return Some("excepted".to_owned());
    }
    if impact == Impact::Text && !review.text.is_empty() {
        return Some(text_reason(review));
    }
    let mut edits = review.edits.iter().filter(|edit| edit.impact == impact);
    let main_edit = edits.next()?;
    let mut reason = describe(main_edit);
    let others = edits.count();
    if others > 0 {
        reason += &format!(", and {}", count(others, "other edit"));
    }
    Some(reason)
}

/// `` `pageId` is now required on 25 tools ``.
fn describe(edit: &EditGroup) -> String {
    let first = &edit.items[0];
    let subject = match edit.items.len() {
        _ if first.kind == Kind::Instructions => "the instructions".to_owned(),
        1 => label(first.was.unwrap_or(first.name)),
        many => count(many, &noun(first.kind)),
    };
    let doubt = if matches!(edit.proof, Some((_, BreakProof::NotFound))) {
        "possibly: "
    } else {
        ""
    };
    let detail = shorten(edit.detail, MAX_REASON_CHARACTERS);
    // An edit to a whole item reads "the tool was removed", which is better said of the item itself.
    inert(&match edit.whole_item {
        Some(op) => format!("{doubt}{subject} {}", op.as_str()),
        None => format!("{doubt}{detail} on {subject}"),
    })
}

fn text_reason(review: &ServerReview) -> String {
    let mut new_items = Vec::new();
    let mut new_parameters = 0;
    let mut edited = 0;
    for group in &review.text {
        match group.kind {
            PassageKind::NewItem(_) => new_items.push(group.items[0].kind),
            PassageKind::NewParameter(_) => new_parameters += 1,
            PassageKind::Edit => edited += 1,
        }
    }
    let mut parts = Vec::new();
    for of_one_kind in new_items.chunk_by(|a, b| a == b) {
        parts.push(count(
            of_one_kind.len(),
            &format!("new {}", noun(of_one_kind[0])),
        ));
    }
    if new_parameters > 0 {
        parts.push(count(new_parameters, "new parameter"));
    }
    if edited > 0 {
        parts.push(count(edited, "edited text"));
    }
    parts.join(", ")
}

pub fn noun(kind: Kind) -> String {
    kind.as_str().replace('_', " ")
}

fn tokens(summary: &ServerSummary) -> Option<String> {
    let gained = summary.tokens_gained?;
    let sign = if gained < 0 { "-" } else { "+" };
    let difference = format!("{sign}{}", thousands(gained.unsigned_abs()));
    Some(match (summary.tokens_before, summary.tokens_after) {
        _ if gained == 0 => "tokens unchanged".to_owned(),
        (Some(before), Some(after)) => format!(
            "tokens {} → {} ({difference})",
            thousands(before),
            thousands(after)
        ),
        _ => format!("tokens {difference}"),
    })
}

/// Says that the gate failed, or that it passed something which calls for review.
pub fn gate_sentence(result: &GateResult) -> Option<String> {
    let gate = &result.gate;
    if result.has_failed() {
        return Some(format!(
            "Failed: --fail-on {gate} stops {}.",
            count(result.stopped, "change")
        ));
    }
    let names: Vec<String> = result.let_through.iter().map(Impact::to_string).collect();
    let impacts = match names.split_last()? {
        (only, []) => only.clone(),
        (last, others) => format!("{} and {last}", others.join(", ")),
    };
    let stricter_gate = gate.with(result.let_through.iter().copied());
    Some(format!(
        "Passed, although there are {impacts} changes. To stop on those, use --fail-on {stricter_gate}."
    ))
}
