//! Says why a program did not list, from what it printed, in words that are the same every day.

use std::sync::LazyLock;

use regex::Regex;

use crate::capture::{Failure, Status};
use crate::mcp::{ConnectionSettings, Fault, ListingFailure};
use crate::package::{Installed, Tool};
use crate::text::{count, pattern, shorten};
use crate::watchlist::credentials::names_a_secret;

macro_rules! patterns {
    ($($name:ident = $source:literal;)*) => { $(static $name: LazyLock<Regex> = LazyLock::new(|| pattern($source));)* };
}

patterns! {
    STYLING = r"\x1b\[[0-9;?]*[A-Za-z]";
    STACK_FRAME = r#"^\s*(?:at |File "|Traceback |\^+\s*$|Node\.js v|[{}\[\]();,|+-]*\s*$|throw |raise |\(Use `node|\(node:|(?:file://|node:|/)\S+:[0-9]+$)"#;
    COMPLAINT = r"(?i)error|exception|fatal|panic|fail|missing|required|invalid|cannot|could not|unable|not (?:found|set|provided)|must|please|denied";
    UNBUILT = r"(?i)bindings file|\.node\b|post-?install|install script|prebuil[dt]|rebuild|failed to install|not (?:been )?(?:built|installed|downloaded)|binary.{0,40}(?:not found|missing)|(?:cannot find module|ENOENT|no such file).*/opt/package";
    MISSING = r"(?i)spawn\w* \S+ ENOENT|command not found|: not found$|(?:execvp|failed to execute|env:) .*no such file|executable (?:file )?(?:was )?not found|not found (?:in|on) (?:the |your )?\$?PATH|bad git executable|is not installed";
    TOO_OLD = r"(?i)(?:requires?|needs?|upgrade(?: to)?|unsupported|minimum)\W+(?:\w+\W+){0,3}?(?:node(?:\.?js)?|python)\W+(?:version|v?[0-9])|(?:node(?:\.?js)?|python) (?:version )?\W*v?[0-9][0-9.]*\+? (?:or \w+ )?is (?:required|not supported|too old)|does not support node|ERR_UNKNOWN_BUILTIN_MODULE|GLIBC(?:XX)?_[0-9.]+' not found";
    OFFLINE = r"(?i)ENOTFOUND|EAI_AGAIN|ENETUNREACH|getaddrinfo|name resolution|name or service not known|network is unreachable|fetch failed|could not resolve host|no such host|dns error";
    VARIABLE = r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|--[a-z][a-z0-9-]+";
    WANTED = r"(?i)missing|required|requires|not (?:set|found|provided|defined|configured)|must|please|invalid|provide|KeyError|\bno\b|\bset\b|unset|undefined|empty|needs?";
    SETTING = r"(?i)env(?:ironment)?[ _-]?var|\benv\b|KeyError|not set";
    SIGN_IN = r"(?i)api[ _-]?key|(?:access|auth|api|bearer) token|credentials?|unauthori[sz]ed|authenticat|\blog ?in\b|\bsign[ -]in\b";
    USAGE = r"(?i)^\W*usage\b|arguments? (?:is|are) required|missing (?:required )?(?:argument|option|command)|required (?:argument|option)|command-line argument|unknown (?:option|command|argument)|not enough .*arguments";
    SERVING = r"(?i)(?:listening|running|serving|started|available|ready)\b.{0,60}(?:https?://|\bport\b|:[0-9]{2,5}\b)";
    TIME = r"[0-9]{2,4}[-/][0-9]{2}[-/][0-9]{2,4}(?:[T ][0-9:.,]+(?:Z|[+-][0-9:]+)?)?|\b[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:[A-Z][a-z]{2} +[0-9]+|[0-9]+ [A-Z][a-z]{2})(?: [0-9]{4})?|\b[0-9.]+ ?m?s\b";
    TEMPORARY = r#"(?:/var)?/tmp/[^\s'":,)]+"#;
    PROCESS_ID = r#"(?i)(\b(?:pid|process(?: id)?|thread)\W{0,3}|\[|localhost:|127\.0\.0\.1:|\bport )[0-9]+"#;
    SERIAL = r"(?i)\b(?:0x[0-9a-f]+|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{16,}|[0-9]{5,}(?:\.[0-9]+)?)\b";
}

pub fn diagnose(
    ListingFailure { fault, remains }: ListingFailure,
    terms: &ConnectionSettings,
    installed: Option<&Installed>,
    network: bool,
) -> Failure {
    let refusal = match &fault {
        Fault::Refused { message, .. } => message.clone(),
        Fault::Closed | Fault::Silent { .. } => String::new(),
        _ => return fault.into_failure(terms),
    };
    let (is_silent, is_closed) = (
        matches!(fault, Fault::Silent { .. }),
        matches!(fault, Fault::Closed),
    );
    // A server that is up has printed warnings, not its reason; that is in its refusal.
    let said = if refusal.is_empty() {
        format!("{}\n{}", remains.stderr, remains.noise)
    } else {
        refusal
    };
    let said = STYLING.replace_all(&said, "");
    let lines: Vec<&str> = said
        .lines()
        .map(str::trim)
        .filter(|line| !STACK_FRAME.is_match(line))
        .collect();
    let find = |shape: &Regex| {
        lines
            .iter()
            .find(|line| shape.is_match(line))
            .map(|line| stable(line))
    };
    let because =
        |status, what: &str, line: String| Failure::new(status, format!("{what}: {line}"));

    if matches!(fault, Fault::Silent { starting: true, .. }) {
        if remains.listened || find(&SERVING).is_some() {
            return Failure::new(
                Status::StartedHttpServer,
                "it started an HTTP server instead; give it the argument that selects stdio",
            );
        }
        if remains.noise.contains("\"jsonrpc\"") {
            return Failure::new(
                Status::ProtocolError,
                "its messages are not one JSON value a line",
            );
        }
    }
    let skipped = installed.map_or(&[][..], |installed| &installed.resolution().skipped_scripts);
    if let Some(line) = find(&UNBUILT).filter(|_| is_closed && !skipped.is_empty()) {
        return because(
            Status::NeedsInstallScript,
            &format!("it needs the install script of {}", skipped.join(", ")),
            line,
        );
    }
    if let Some(line) = find(&MISSING).filter(|_| !is_silent) {
        return because(
            Status::MissingProgram,
            "it needs a program that is not there",
            line,
        );
    }
    if let Some(line) = find(&TOO_OLD).filter(|_| !is_silent) {
        return because(Status::RuntimeTooOld, "it needs a newer runtime", line);
    }
    if let Some(line) = find(&OFFLINE).filter(|_| !network) {
        return because(
            Status::NeedsNetwork,
            "it needs the network to start (watch.network allows that)",
            line,
        );
    }
    if let Some((name, line)) = wanted_variable(&lines).filter(|_| !is_silent) {
        return because(Status::NeedsCredentials, &format!("it needs {name}"), line);
    }
    if let Some(line) = find(&USAGE) {
        let asked = lines
            .iter()
            .rev()
            .find(|line| COMPLAINT.is_match(line) && USAGE.is_match(line))
            .map(|line| stable(line));
        return because(
            Status::PrintedUsage,
            "it printed its usage",
            asked.unwrap_or(line),
        );
    }
    if let Some(line) = lines
        .iter()
        .find(|line| !is_silent && SIGN_IN.is_match(line) && WANTED.is_match(line))
    {
        return because(
            Status::NeedsCredentials,
            "it needs credentials",
            stable(line),
        );
    }
    if let Some(Installed { runtime, .. }) = installed.filter(|_| is_closed)
        && let Some(range) = installed
            .and_then(|one| one.resolution().engines.as_ref())
            .filter(|r| is_below(runtime, r))
    {
        return Failure::new(
            Status::RuntimeTooOld,
            format!(
                "it asks for {} {}, and this is {}",
                runtime.name,
                shorten(range, 60),
                runtime.version
            ),
        );
    }

    let mut failure = match remains.exit {
        Some(signal @ 129..=192) => Failure::transient(
            Status::Crashed,
            format!("killed by signal {} (exit status {signal})", signal - 128),
        ),
        Some(code) => Failure::transient(
            Status::Crashed,
            format!("exit status {code} before it listed"),
        ),
        None => fault.into_failure(terms),
    };
    failure.detail = steady(&failure.detail);
    if is_silent || is_closed {
        for (stream, text) in [("stderr", &remains.stderr), ("stdout", &remains.noise)] {
            if let Some(lines) = telling(&STYLING.replace_all(text, "")) {
                failure.detail += &format!("; {stream}: {lines}");
            }
        }
        if remains.noise_lines > 0 {
            failure.detail += &format!(" ({} of noise)", count(remains.noise_lines, "line"));
        }
    }
    failure
}

/// All that a program said, without colours and stack frames.
pub fn printed(ListingFailure { fault, remains }: &ListingFailure) -> String {
    let said = match fault {
        Fault::Refused { message, .. } => shorten(message, 4000).into_owned(),
        _ => format!("{}\n{}", remains.stderr, remains.noise),
    };
    let said = STYLING.replace_all(&said, "");
    said.lines()
        .filter(|line| !STACK_FRAME.is_match(line))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The variables or flags that a complaint asks for: secrets, or anything that it calls a variable.
fn wanted_variable(lines: &[&str]) -> Option<(String, String)> {
    let mut names = Vec::new();
    let mut first = None;
    for (at, line) in lines.iter().enumerate() {
        // Lists of what is missing put the complaint and the names on lines of their own.
        let around = lines[at.saturating_sub(1)..lines.len().min(at + 2)].join(" ");
        let context = if line.split_whitespace().count() <= 3 {
            &around
        } else {
            *line
        };
        let is_wanted = |name: &&str| {
            WANTED.is_match(context)
                && (names_a_secret(name) || (SETTING.is_match(context) && !name.starts_with('-')))
        };
        for name in VARIABLE
            .find_iter(line)
            .map(|name| name.as_str())
            .filter(is_wanted)
        {
            if !names.contains(&name) && !name.starts_with("ERR_") && names.len() < 4 {
                names.push(name);
                first.get_or_insert_with(|| stable(context));
            }
        }
    }
    Some((shorten(&names.join(", "), 200).into_owned(), first?))
}

/// The last complaints, or else the last lines.
fn telling(text: &str) -> Option<String> {
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| !STACK_FRAME.is_match(line))
        .collect();
    let complaints: Vec<&str> = lines
        .iter()
        .copied()
        .filter(|line| COMPLAINT.is_match(line))
        .collect();
    let chosen = if complaints.is_empty() {
        lines
    } else {
        complaints
    };
    let mut last: Vec<String> = chosen[chosen.len().saturating_sub(3)..]
        .iter()
        .map(|line| stable(line))
        .collect();
    last.dedup();
    (!last.is_empty()).then(|| last.join(" | "))
}

fn stable(line: &str) -> String {
    let line = TIME.replace_all(line, "<time>");
    shorten(&SERIAL.replace_all(&steady(&line), "<n>"), 240).into_owned()
}

/// Leaves durations and error codes, which in driftlog's own words are the same every day.
pub fn steady(text: &str) -> String {
    let text = TIME.replace_all(text, |found: &regex::Captures| {
        if found[0].ends_with('s') {
            found[0].to_owned()
        } else {
            "<time>".into()
        }
    });
    let text = SERIAL.replace_all(&text, |found: &regex::Captures| {
        if found[0].len() <= 5 {
            found[0].to_owned()
        } else {
            "<n>".into()
        }
    });
    PROCESS_ID
        .replace_all(&TEMPORARY.replace_all(&text, "<tmp>"), "$1<n>")
        .into_owned()
}

/// Whether every alternative of an `engines` range starts above the runtime's version.
fn is_below(runtime: &Tool, range: &str) -> bool {
    range.split("||").all(|alternative| {
        let lowest = alternative
            .trim_start_matches(|c: char| " >=^~v".contains(c))
            .split(' ')
            .next()
            .unwrap_or_default();
        let numbers: Vec<u64> = lowest
            .split('.')
            .map_while(|part| part.parse().ok())
            .collect();
        numbers[..]
            > [
                runtime.version.major,
                runtime.version.minor,
                runtime.version.patch,
            ][..]
    })
}
