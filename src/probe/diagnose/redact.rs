//! Replaces what varies from run to run, so that the same failure is stored as the same text.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::{pattern, shorten};

const MAX_LINE_CHARS: usize = 240;
/// As in JSON-RPC's `-32601`.
const MAX_ERROR_CODE_DIGITS: usize = 5;

/// A date, a time of day, or a duration in seconds or milliseconds.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[0-9]{2,4}[-/][0-9]{2}[-/][0-9]{2,4}(?:[T ][0-9:.,]+(?:Z|[+-][0-9:]+)?)?|\b[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:[A-Z][a-z]{2} +[0-9]+|[0-9]+ [A-Z][a-z]{2})(?: [0-9]{4})?|\b[0-9.]+ ?m?s\b",
    )
});
static TEMPORARY_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:/var)?/tmp/[^\s'":,)]+"#));
/// A process id or a port. The group is the text before the number.
static PROCESS_OR_PORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(\b(?:pid|process(?: id)?|thread)\W{0,3}|\[|localhost:|127\.0\.0\.1:|\bport )[0-9]+"#,
    )
});
/// A memory address, a UUID, a hash or a long number.
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:0x[0-9a-f]+|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{16,}|[0-9]{5,}(?:\.[0-9]+)?)\b",
    )
});

/// For a line that a server printed, where any duration or long number may vary.
pub fn redact_server_line(line: &str) -> String {
    let line = TIME.replace_all(line, "<time>");
    let line = redact_own_message(&line);
    let line = IDENTIFIER.replace_all(&line, "<n>");
    shorten(&line, MAX_LINE_CHARS).into_owned()
}

/// For driftlog's own messages, which may quote a server. It keeps durations and error codes,
/// because those are driftlog's time-outs and the protocol's constants.
pub fn redact_own_message(text: &str) -> String {
    let text = TIME.replace_all(text, redact_unless_duration);
    let text = IDENTIFIER.replace_all(&text, redact_unless_error_code);
    let text = TEMPORARY_PATH.replace_all(&text, "<tmp>");
    PROCESS_OR_PORT.replace_all(&text, "$1<n>").into_owned()
}

fn redact_unless_duration(time: &Captures) -> String {
    let is_duration = time[0].ends_with('s');
    if is_duration {
        time[0].to_owned()
    } else {
        "<time>".to_owned()
    }
}

fn redact_unless_error_code(identifier: &Captures) -> String {
    if identifier[0].len() <= MAX_ERROR_CODE_DIGITS {
        identifier[0].to_owned()
    } else {
        "<n>".to_owned()
    }
}
