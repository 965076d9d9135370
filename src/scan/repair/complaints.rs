//! Finds the lines in which a server asks for something, and the names in them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::capture::{Dependencies, ProbeResult};
use crate::probe::lines_outside_help;
use crate::text::pattern;
use crate::watchlist::PLACEHOLDER;

/// Far more than a real server has, and few enough to try every fix on quickly.
const MAX_COMPLAINTS: usize = 60;

static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)missing|required|requires|not (?:set|found|provided|defined|configured|specified|valid|an? valid)|must|please|invalid|provide|specify|\bpass\b|KeyError|\bno\b|\bset\b|unset|undefined|empty|needs?\b|expected|should|malformed|configure\b|unsupported|one of",
    )
});
/// A line about something that the server can do without.
static NOT_FATAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\boptional\b|\bdefault(?:s|ing)?\b|\bwarn(?:ing)?\b|deprecat"));
/// `SOME_NAME` anywhere, or a single word in capitals that the text calls a variable.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|(?:(?i:variables?|KeyError):? ['"`$]?|env\.|export )(?<after>[A-Z][A-Z0-9]{2,})\b|\b(?<before>[A-Z][A-Z0-9]{2,})['"`]? (?:env|is (?:required|not set|missing)|must be set)"#,
    )
});
static NOT_A_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:ERR_|MODULE_NOT_FOUND|EAI_|YOUR_|(?:MCP|API|URL|JSON|HTTP)$)"));
static FLAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[^\w-])(--[a-z][A-Za-z0-9_-]{0,40})"));
/// A number or a bullet.
static LIST_MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[0-9]+[.)]|[-*•]) "));
static USAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^\W*usage\b"));

/// What a server printed.
pub struct ServerOutput<'a> {
    pub text: &'a str,
    /// The lines that ask for something. Warnings and the rows of a usage text are left out.
    pub complaints: Vec<String>,
    /// What was installed beside the server.
    pub dependencies: Option<&'a Dependencies>,
}

impl<'a> ServerOutput<'a> {
    pub fn new(result: &'a ProbeResult) -> Self {
        Self {
            text: &result.printed,
            complaints: find_complaints(&result.printed),
            dependencies: result.dependencies.as_ref(),
        }
    }
}

/// A variable may stand on a line of its own: in a list below its complaint, or just above it.
fn find_complaints(text: &str) -> Vec<String> {
    let lines: Vec<&str> = lines_outside_help(text)
        .into_iter()
        .map(str::trim)
        .collect();
    let mut complaints = Vec::new();
    let mut in_complaint = false;
    for (index, line) in lines.iter().enumerate() {
        let is_list_item = starts_with_variable(line) || LIST_MARK.is_match(line);
        let continues_complaint = in_complaint && (is_list_item || line.is_empty());
        in_complaint = !USAGE.is_match(line) && (COMPLAINT.is_match(line) || continues_complaint);

        if NOT_FATAL.is_match(line) {
            continue;
        }
        let is_bare_name = is_list_item && !line.contains(' ');
        let next_line = lines.get(index + 1).copied().unwrap_or_default();
        if is_bare_name && COMPLAINT.is_match(next_line) {
            complaints.push(format!("{line} {next_line}"));
        } else if in_complaint {
            // Some patterns expect a space after a word, even at the end of a line.
            complaints.push(format!("{line} "));
        }
    }
    // A server may quote the placeholder that it was given, and those words are not its own.
    complaints
        .iter()
        .take(MAX_COMPLAINTS)
        .map(|complaint| complaint.replace(PLACEHOLDER, ""))
        .collect()
}

pub fn flags_in(line: &str) -> impl Iterator<Item = &str> {
    FLAG.captures_iter(line)
        .filter_map(|found| found.get(1))
        .map(|flag| flag.as_str())
        .filter(|flag| !matches!(*flag, "--help" | "--version"))
}

/// Bullets and quotes before the name are ignored.
fn starts_with_variable(line: &str) -> bool {
    let unmarked = line.trim_start_matches(['-', '*', '•', ' ', '"', '\'']);
    let first = variables_in(line).next();
    first.is_some_and(|name| unmarked.starts_with(name))
}

pub fn variables_in(line: &str) -> impl Iterator<Item = &str> {
    VARIABLE
        .captures_iter(line)
        // The name is the group that matched, or else the whole match.
        .filter_map(|found| found.iter().flatten().last())
        .map(|name| name.as_str())
        .filter(|name| !NOT_A_VARIABLE.is_match(name))
}

/// Error codes such as `ERR_INVALID_URL` look like variables, but stay.
pub fn without_variables(line: &str) -> String {
    let keep_error_code = |found: &Captures| {
        if found[0].starts_with("ERR_") {
            found[0].to_owned()
        } else {
            String::new()
        }
    };
    VARIABLE.replace_all(line, keep_error_code).into_owned()
}

/// Whether the line has this name as a whole word, in any case, and with or without its dashes.
pub fn mentions(line: &str, name: &str) -> bool {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
    let name = name.trim_start_matches('-');
    line.split(is_separator)
        .any(|word| word.trim_start_matches('-').eq_ignore_ascii_case(name))
}
