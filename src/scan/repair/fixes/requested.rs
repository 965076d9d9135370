//! Supplies the variables and options that a server's complaints name.

use std::sync::LazyLock;

use regex::Regex;

use crate::scan::repair::complaints::{ServerOutput, flags_in, variables_in};
use crate::scan::repair::draft::{Draft, HintSource};
use crate::scan::repair::hints::PackageHints;
use crate::scan::repair::values::{first_value, names_a_value};
use crate::text::pattern;

const MAX_ALTERNATIVES: usize = 4;

/// A missing field of Pydantic settings, which are read from variables.
static PYDANTIC_FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^([A-Za-z]\w*)\n\s*Field required"));
static MARKED_REQUIRED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[\[(]required[\])]"));
static OFFERS_WAYS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:one of|either)\b.*:\s*$"));
static OR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i) or "));
/// A pattern for names, such as `ORG_<NAME>_KEY`.
static NAME_TEMPLATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Z]_[<{*]"));
/// A flag with something after it that stands for a value. The group is the flag.
static FLAG_WITH_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(--[A-Za-z][\w-]*)(?:=| [<\[{"$]| [A-Z_]{2,}\b| (?:string|value|int)\b)"#)
});

/// Where a complaint lists several ways to configure the server, each is tried alone.
pub fn listed_ways(draft: &Draft, output: &ServerOutput, _: &PackageHints) -> Vec<Draft> {
    let complaints = output.complaints.iter();
    let ways = complaints.skip_while(|line| !OFFERS_WAYS.is_match(line));
    let mut drafts = Vec::new();
    for way in ways.skip(1).take(MAX_ALTERNATIVES) {
        drafts.push(with_either_kind(draft, way, output));
    }
    drafts
}

/// Alternatives are tried one at a time, because a server may refuse to have both.
pub fn variables(draft: &Draft, output: &ServerOutput, _: &PackageHints) -> Vec<Draft> {
    let mut next = draft.next(HintSource::Output);
    for complaint in &output.complaints {
        let names_a_new_one =
            |text: &&str| variables_in(text).any(|name| draft.can_add_variable(name));
        if let Some(first) = alternatives_in(complaint).find(names_a_new_one) {
            add_variables(&mut next, first, complaint);
        }
    }
    for field in PYDANTIC_FIELD.captures_iter(output.text) {
        let name = field[1].to_uppercase();
        next.set_variable(&name, first_value(&name, ""));
    }
    vec![next]
}

pub fn flags(draft: &Draft, output: &ServerOutput, _: &PackageHints) -> Vec<Draft> {
    let mut requested = Vec::new();
    for complaint in &output.complaints {
        let names_a_new_one = |text: &&str| flags_in(text).any(|flag| !draft.has_argument(flag));
        if let Some(first) = alternatives_in(complaint).find(names_a_new_one) {
            requested.extend(flags_in(first).map(|flag| (flag, complaint.as_str())));
        }
    }
    for row in output.text.lines() {
        if MARKED_REQUIRED.is_match(row) {
            requested.extend(flags_in(row).next().map(|flag| (flag, row)));
        }
    }

    // Where nothing shows whether a flag takes a value, it is tried both ways.
    let mut likeliest = draft.next(HintSource::Output);
    let mut with_values = draft.next(HintSource::Output);
    for (flag, context) in requested {
        add_flag(&mut likeliest, flag, context, output);
        with_values.add_flag(flag, Some(first_value(flag, context)));
    }
    vec![likeliest, with_values]
}

/// Each alternative that a complaint offers, and then all of the variables together.
pub fn alternatives(draft: &Draft, output: &ServerOutput, _: &PackageHints) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let mut together = draft.next(HintSource::Output);
    for complaint in &output.complaints {
        add_variables(&mut together, complaint, complaint);
        if OR.is_match(complaint) {
            let each = alternatives_in(complaint).map(|text| with_either_kind(draft, text, output));
            drafts.extend(each.filter(|next| !next.supplied.is_empty()));
        }
    }
    drafts.truncate(MAX_ALTERNATIVES);
    drafts.push(together);
    drafts
}

/// The parts of "A and B, or C". One that only gives a pattern for names cannot be followed.
fn alternatives_in(complaint: &str) -> impl Iterator<Item = &str> {
    OR.split(complaint)
        .filter(|text| !NAME_TEMPLATE.is_match(text))
}

/// With the flags that the text names, or else with its variables.
fn with_either_kind(draft: &Draft, text: &str, output: &ServerOutput) -> Draft {
    let mut next = draft.next(HintSource::Output);
    for flag in flags_in(text) {
        add_flag(&mut next, flag, text, output);
    }
    if next.supplied.is_empty() {
        add_variables(&mut next, text, text);
    }
    next
}

/// `context` is the whole complaint, which may say what the values look like.
fn add_variables(draft: &mut Draft, text: &str, context: &str) {
    for name in variables_in(text) {
        draft.set_variable(name, first_value(name, context));
    }
}

fn add_flag(draft: &mut Draft, flag: &str, context: &str, output: &ServerOutput) {
    let mut shown_with_values = FLAG_WITH_VALUE.captures_iter(output.text);
    let takes_value = names_a_value(flag) || shown_with_values.any(|found| &found[1] == flag);
    draft.add_flag(flag, takes_value.then(|| first_value(flag, context)));
}
