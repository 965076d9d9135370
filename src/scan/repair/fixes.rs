//! The kinds of change that a repair tries. A fix that does not apply leaves the draft as it is.

use std::sync::LazyLock;

use regex::Regex;

use super::complaints::{ServerOutput, is_indented, mentions, variables_in};
use super::draft::{Draft, ValueSlot};
use super::values::requested_shape;
use crate::capture::Status;
use crate::text::pattern;
use crate::watchlist::PLACEHOLDER_REFERENCE;
use crate::watchlist::credentials::names_a_secret;
use crate::watchlist::placeholder::PlaceholderKind;

const MAX_NAMES_PER_FIX: usize = 12;
/// The only subcommands that are ever tried, the likeliest first.
const SERVING_SUBCOMMANDS: [&str; 6] = ["stdio", "serve", "mcp", "server", "start", "run"];
/// In a synopsis, these stand for other words and not for a value.
const NOT_VALUES: [&str; 4] = ["command", "subcommand", "cmd", "options"];

/// A missing field of Pydantic settings, which are read from variables.
static PYDANTIC_FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^([A-Za-z]\w*)\n\s*Field required"));
static FLAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[^\w-])(--[a-z][A-Za-z0-9_-]{0,40})"));
static MARKED_REQUIRED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[\[(]required[\])]"));
/// An error that names missing positional arguments. Each group is one way to word it.
static MISSING_POSITIONALS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)missing (?:required )?argument:? ['"<]?(?<a>[a-z][\w-]*)|arguments are required: (?<b>[a-z][\w-]*(?:, [a-z][\w-]*)*)|(?:provide|specify|pass) (?:an? |the )?(?<c>[\w -]{1,40}?) as (?:an? |the )?(?:first )?(?:command[- ]line )?arg"#,
    )
});
static SYNOPSIS_OPTIONAL_PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[[^\[\]]*\]"));
/// `<name>` or `--flag <name>`.
static SYNOPSIS_ARGUMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:(?<flag>--[a-z][\w-]{0,40})[ =])?<(?<name>[A-Za-z][\w -]*)>"));
static MENTIONS_SUBCOMMANDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\bcommands?\b|\{\w+(?:,[\w-]+)+\}"));
/// `{a,b}`, `<a|b>` or `(a, b)`.
static LIST_OF_CHOICES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[{<(]([\w-]+(?:[,|] ?[\w-]+)+)[}>)]"));

pub type RepairFix = fn(&mut Draft, &ServerOutput);

/// The fixes to try after a probe that ended so, in order. `None` if no fix can help.
pub fn for_status(status: Status) -> Option<&'static [RepairFix]> {
    match status {
        Status::StartedHttpServer => Some(&[select_stdio]),
        Status::NeedsCredentials
        | Status::PrintedUsage
        | Status::Crashed
        | Status::ProtocolError
        | Status::Timeout => Some(&[
            replace_refused_values,
            add_variables,
            add_flags,
            add_required_arguments,
            add_subcommand,
        ]),
        _ => None,
    }
}

fn select_stdio(draft: &mut Draft, output: &ServerOutput) {
    for flag in ["--stdio", "--transport"] {
        if output.text.contains(flag) && !draft.has_flag(flag) {
            draft.add_flag(flag, "");
            return;
        }
    }
}

fn replace_refused_values(draft: &mut Draft, output: &ServerOutput) {
    for complaint in &output.complaints {
        let Some(shape) = requested_shape(complaint) else {
            continue;
        };
        for slot in refused_slots(draft, complaint, &shape) {
            draft.replace_value(&slot, &shape.value());
        }
    }
}

/// The editable values that a complaint is about.
fn refused_slots(draft: &Draft, complaint: &str, wanted: &PlaceholderKind) -> Vec<ValueSlot> {
    let editable = draft.editable.iter();
    let named: Vec<ValueSlot> = editable
        .clone()
        .filter(|slot| mentions(complaint, slot.name()))
        .cloned()
        .collect();
    let names_a_variable = variables_in(complaint).next().is_some();
    if !named.is_empty() || names_a_variable {
        return named;
    }
    // A complaint that names nothing, such as "Invalid URL", may be about any bare placeholder.
    // Secrets get only keys, and other values never do.
    let wants_key = matches!(wanted, PlaceholderKind::Key(_));
    editable
        .filter(|slot| draft.value(slot) == Some(PLACEHOLDER_REFERENCE))
        .filter(|slot| names_a_secret(slot.name()) == wants_key)
        .cloned()
        .collect()
}

fn add_variables(draft: &mut Draft, output: &ServerOutput) {
    // Each name comes with the text that asks for it.
    let mut requests: Vec<(String, &str)> = Vec::new();
    for complaint in &output.complaints {
        let missing = variables_in(complaint).filter(|name| draft.can_add_variable(name));
        for name in missing.take(max_names_from(complaint)) {
            requests.push((name.to_owned(), complaint));
        }
    }
    for field in PYDANTIC_FIELD.captures_iter(output.text) {
        requests.push((field[1].to_uppercase(), ""));
    }

    for (name, context) in requests {
        if draft.can_add_variable(&name) && draft.supplied.len() < MAX_NAMES_PER_FIX {
            draft.add_variable(&name, context);
        }
    }
}

fn add_flags(draft: &mut Draft, output: &ServerOutput) {
    let complaints = output.complaints.iter().map(String::as_str);
    let required_rows = output
        .text
        .lines()
        .filter(|line| MARKED_REQUIRED.is_match(line));
    for line in complaints.chain(required_rows) {
        let room_left = MAX_NAMES_PER_FIX - draft.supplied.len();
        let mut flags: Vec<String> = FLAG
            .captures_iter(line)
            .map(|found| found[1].to_owned())
            .filter(|flag| flag != "--help" && flag != "--version" && !draft.has_flag(flag))
            .take(max_names_from(line).min(room_left))
            .collect();
        flags.dedup();
        for flag in flags {
            draft.add_flag(&flag, line);
        }
    }
}

/// Alternatives are tried one at a time, because a server may refuse to have both.
fn max_names_from(complaint: &str) -> usize {
    if complaint.contains(" or ") {
        1
    } else {
        MAX_NAMES_PER_FIX
    }
}

struct RequiredArgument {
    /// `None` for a positional argument.
    flag: Option<String>,
    name: String,
}

impl RequiredArgument {
    fn is_missing_from(&self, draft: &Draft) -> bool {
        let is_value = !NOT_VALUES.contains(&self.name.to_lowercase().as_str());
        let has_value = draft.editable.iter().any(|slot| slot.name() == self.name);
        let has_flag = self.flag.as_ref().is_some_and(|flag| draft.has_flag(flag));
        is_value && !has_value && !has_flag
    }
}

fn add_required_arguments(draft: &mut Draft, output: &ServerOutput) {
    let mut arguments = required_arguments(output);
    arguments.retain(|argument| argument.is_missing_from(draft));
    arguments.truncate(MAX_NAMES_PER_FIX);
    for argument in arguments {
        match &argument.flag {
            Some(flag) => draft.add_flag(flag, output.text),
            None => draft.add_value(&argument.name, output.text),
        }
    }
}

/// Those that an error names, or else those that the usage text requires.
fn required_arguments(output: &ServerOutput) -> Vec<RequiredArgument> {
    let mut arguments = Vec::new();
    if let Some(error) = MISSING_POSITIONALS.captures(output.text) {
        let matched_groups = error.iter().skip(1).flatten();
        for name in matched_groups.flat_map(|names| names.as_str().split(", ")) {
            arguments.push(RequiredArgument {
                flag: None,
                name: name.to_owned(),
            });
        }
    } else if let Some(synopsis) = output.synopsis() {
        let required_part = SYNOPSIS_OPTIONAL_PART.replace_all(synopsis, "");
        for found in SYNOPSIS_ARGUMENT.captures_iter(&required_part) {
            arguments.push(RequiredArgument {
                flag: found.name("flag").map(|flag| flag.as_str().to_owned()),
                name: found["name"].to_owned(),
            });
        }
    }
    arguments
}

/// A program that only lists its subcommands wants the one that starts the server.
fn add_subcommand(draft: &mut Draft, output: &ServerOutput) {
    if !MENTIONS_SUBCOMMANDS.is_match(output.text) {
        return;
    }
    let offered = offered_subcommands(output.text);
    for subcommand in SERVING_SUBCOMMANDS {
        let is_given = draft.program.args.iter().any(|arg| arg == subcommand);
        if offered.contains(&subcommand) && !is_given {
            draft.add_word(subcommand);
            return;
        }
    }
}

/// The first word of each indented row, and each word in a list of choices.
fn offered_subcommands(text: &str) -> Vec<&str> {
    let mut offered = Vec::new();
    for row in text.lines().filter(|line| is_indented(line)) {
        offered.extend(row.split_whitespace().next());
    }
    for found in LIST_OF_CHOICES.captures_iter(text) {
        if let Some(choices) = found.get(1) {
            offered.extend(choices.as_str().split([',', '|', ' ']));
        }
    }
    offered
}
