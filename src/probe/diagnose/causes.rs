//! The known reasons why a program does not list, each recognised from what it printed.

use std::sync::LazyLock;

use regex::Regex;

use super::output::{is_complaint, readable_lines};
use super::redact::redact_server_line;
use super::sdk::TooNewSdk;
use crate::capture::{Failure, Status};
use crate::mcp::{ClientError, ProcessOutput};
use crate::package::Installed;
use crate::text::{pattern, shorten};
use crate::watchlist::credentials::names_a_secret;

const MAX_NAMED_VARIABLES: usize = 4;

static SERVING_HTTP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:listening|running|serving|started|available|ready)\b.{0,60}(?:https?://|\bport\b|:[0-9]{2,5}\b)",
    )
});
/// A file is missing that an install script would have built or downloaded.
static NOT_BUILT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)bindings file|\.node\b|post-?install|install script|prebuil[dt]|rebuild|failed to install|not (?:been )?(?:built|installed|downloaded)|binary.{0,40}(?:not found|missing)|(?:cannot find module|ENOENT|no such file).*/opt/package",
    )
});
static PROGRAM_MISSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)spawn\w* \S+ ENOENT|command not found|: not found$|(?:execvp|failed to execute|env:) .*no such file|executable (?:file )?(?:was )?not found|not found (?:in|on) (?:the |your )?\$?PATH|bad git executable|is not installed",
    )
});
static RUNTIME_TOO_OLD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:requires?|needs?|upgrade(?: to)?|unsupported|minimum)\W+(?:\w+\W+){0,3}?(?:node(?:\.?js)?|python)\W+(?:version|v?[0-9])|(?:node(?:\.?js)?|python) (?:version )?\W*v?[0-9][0-9.]*\+? (?:or \w+ )?is (?:required|not supported|too old)|does not support node|ERR_UNKNOWN_BUILTIN_MODULE|GLIBC(?:XX)?_[0-9.]+' not found",
    )
});
static NO_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b|(?i)getaddrinfo|dial tcp: lookup|name resolution|name or service not known|network is unreachable|fetch failed|could not resolve host|no such host|dns error",
    )
});
/// What npm and uv say when they are kept offline.
static RUNNER_KEPT_OFFLINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"ENOTCACHED|network was disabled|Network connectivity is disabled"));
/// `SOME_VARIABLE` or `--some-flag`.
static VARIABLE_OR_FLAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|--[a-z][a-z0-9-]+"));
static ASKS_FOR_SOMETHING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)missing|required|requires|not (?:set|found|provided|defined|configured)|must|please|invalid|provide|KeyError|\bno\b|\bset\b|unset|undefined|empty|needs?",
    )
});
static MENTIONS_ENVIRONMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)env(?:ironment)?[ _-]?var|\benv\b|KeyError|not set"));
static MENTIONS_CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)api[ _-]?key|(?:access|auth|api|bearer) token|credentials?|unauthori[sz]ed|authenticat|\blog ?in\b|\bsign[ -]in\b",
    )
});
static USAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\W*usage\b|arguments? (?:is|are) required|missing (?:required )?(?:argument|option|command)|required (?:argument|option)|command-line argument|unknown (?:option|command|argument)|not enough .*arguments",
    )
});

/// All that is known about a program that did not list.
pub struct Symptoms<'a> {
    fault: &'a ClientError,
    output: &'a ProcessOutput,
    /// What the server said, trimmed, and without stack frames and the rows of a usage text.
    lines: Vec<String>,
    installed: Option<&'a Installed>,
    has_network: bool,
}

impl<'a> Symptoms<'a> {
    pub fn new(
        fault: &'a ClientError,
        output: &'a ProcessOutput,
        text: &str,
        installed: Option<&'a Installed>,
        has_network: bool,
    ) -> Self {
        Self {
            fault,
            output,
            lines: readable_lines(text),
            installed,
            has_network,
        }
    }

    /// The first cause that fits. The more specific ones come first.
    pub fn known_cause(&self) -> Option<Failure> {
        self.wrong_transport()
            .or_else(|| self.runs_package_runner())
            .or_else(|| self.needs_older_sdk())
            .or_else(|| self.needs_install_script())
            .or_else(|| self.needs_program())
            .or_else(|| self.needs_newer_runtime())
            .or_else(|| self.needs_network())
            .or_else(|| self.needs_variables())
            .or_else(|| self.printed_usage())
            .or_else(|| self.needs_credentials())
            .or_else(|| self.unmet_engines())
    }

    /// A server that timed out kept running, so most errors that it printed were not fatal.
    fn timed_out(&self) -> bool {
        matches!(self.fault, ClientError::TimedOut { .. })
    }

    fn closed(&self) -> bool {
        matches!(self.fault, ClientError::Closed)
    }

    fn first_line_matching(&self, regex: &Regex) -> Option<&String> {
        self.lines.iter().find(|line| regex.is_match(line))
    }

    fn wrong_transport(&self) -> Option<Failure> {
        let never_replied = matches!(self.fault, ClientError::TimedOut { starting: true, .. });
        if !never_replied {
            return None;
        }
        if self.output.listened || self.first_line_matching(&SERVING_HTTP).is_some() {
            let detail =
                "it started an HTTP server instead; give it the argument that selects stdio";
            return Some(Failure::new(Status::StartedHttpServer, detail));
        }
        if self.output.noise.contains("\"jsonrpc\"") {
            let detail = "its messages are not one JSON value a line";
            return Some(Failure::new(Status::ProtocolError, detail));
        }
        None
    }

    fn runs_package_runner(&self) -> Option<Failure> {
        self.first_line_matching(&RUNNER_KEPT_OFFLINE)?;
        let detail = "it runs a package runner itself, which driftlog keeps offline; make that command the entry's \"command\"";
        Some(Failure::new(Status::NotTestable, detail))
    }

    fn needs_older_sdk(&self) -> Option<Failure> {
        if self.timed_out() {
            return None;
        }
        let dependencies = &self.installed?.resolution().dependencies;
        let sdk = TooNewSdk::find(&self.lines.join("\n"), dependencies)?;
        let cause = format!(
            "it was written for an older MCP SDK than {} {} (--with '{}' gives it one)",
            sdk.package,
            sdk.major,
            sdk.older_requirement()
        );
        Some(quoting(Status::Crashed, &cause, &sdk.line))
    }

    fn needs_install_script(&self) -> Option<Failure> {
        let skipped = &self.installed?.resolution().skipped_scripts;
        if !self.closed() || skipped.is_empty() {
            return None;
        }
        let line = self.first_line_matching(&NOT_BUILT)?;
        let cause = format!("it needs the install script of {}", skipped.join(", "));
        Some(quoting(Status::NeedsInstallScript, &cause, line))
    }

    fn needs_program(&self) -> Option<Failure> {
        if self.timed_out() {
            return None;
        }
        let line = self.first_line_matching(&PROGRAM_MISSING)?;
        let cause = "it needs a program that is not there";
        Some(quoting(Status::MissingProgram, cause, line))
    }

    fn needs_newer_runtime(&self) -> Option<Failure> {
        if self.timed_out() {
            return None;
        }
        let line = self.first_line_matching(&RUNTIME_TOO_OLD)?;
        let cause = "it needs a newer runtime";
        Some(quoting(Status::RuntimeTooOld, cause, line))
    }

    fn needs_network(&self) -> Option<Failure> {
        if self.has_network {
            return None;
        }
        let line = self.first_line_matching(&NO_NETWORK)?;
        let cause = "it needs the network to start (watch.network allows that)";
        Some(quoting(Status::NeedsNetwork, cause, line))
    }

    /// The server names the variables or flags that it wants.
    fn needs_variables(&self) -> Option<Failure> {
        if self.timed_out() {
            return None;
        }
        let mut names = Vec::new();
        let mut first_request = None;
        for (index, line) in self.lines.iter().enumerate() {
            let context = self.context_of_line(index);
            for found in VARIABLE_OR_FLAG.find_iter(line) {
                let name = found.as_str();
                let can_add = names.len() < MAX_NAMED_VARIABLES && !names.contains(&name);
                if can_add && is_requested(name, &context) {
                    names.push(name);
                    first_request.get_or_insert_with(|| context.clone());
                }
            }
        }
        let line = first_request?;
        let cause = format!("it needs {}", shorten(&names.join(", "), 200));
        Some(quoting(Status::NeedsCredentials, &cause, &line))
    }

    /// A short line is read with its neighbours, because a list of what is missing has the
    /// complaint on one line and each name on another.
    fn context_of_line(&self, index: usize) -> String {
        let line = &self.lines[index];
        if line.split_whitespace().count() > 3 {
            return line.clone();
        }
        let start = index.saturating_sub(1);
        let end = self.lines.len().min(index + 2);
        self.lines[start..end].join(" ")
    }

    fn printed_usage(&self) -> Option<Failure> {
        let first = self.first_line_matching(&USAGE)?;
        // An error after the usage text says more than the text's heading does.
        let last_error = self
            .lines
            .iter()
            .rfind(|line| is_complaint(line) && USAGE.is_match(line));
        // A program that prints its usage after every error gives the real reason just before it.
        let before_usage = self.lines.iter().take_while(|line| *line != first);
        let mut errors_before = before_usage.filter(|line| is_complaint(line));
        let line = last_error.or(errors_before.next()).unwrap_or(first);
        Some(quoting(Status::PrintedUsage, "it printed its usage", line))
    }

    /// The server asks for credentials without naming a variable.
    fn needs_credentials(&self) -> Option<Failure> {
        if self.timed_out() {
            return None;
        }
        let line = self.lines.iter().find(|line| {
            MENTIONS_CREDENTIALS.is_match(line) && ASKS_FOR_SOMETHING.is_match(line)
        })?;
        let cause = "it needs credentials";
        Some(quoting(Status::NeedsCredentials, cause, line))
    }

    /// The server ended, and its manifest asks for a newer runtime than this one.
    fn unmet_engines(&self) -> Option<Failure> {
        if !self.closed() {
            return None;
        }
        let installed = self.installed?;
        let runtime = &installed.runtime;
        let range = installed.resolution().engines_above(&runtime.version)?;
        let detail = format!(
            "it asks for {} {}, and this is {}",
            runtime.name,
            shorten(range, 60),
            runtime.version
        );
        Some(Failure::new(Status::RuntimeTooOld, detail))
    }
}

/// Whether the text asks for this name, as a secret or as an environment variable.
fn is_requested(name: &str, context: &str) -> bool {
    let is_error_code = name.starts_with("ERR_");
    if is_error_code || !ASKS_FOR_SOMETHING.is_match(context) {
        return false;
    }
    let is_flag = name.starts_with('-');
    names_a_secret(name) || (!is_flag && MENTIONS_ENVIRONMENT.is_match(context))
}

/// A failure that gives its cause, then the server's line that shows it.
fn quoting(status: Status, cause: &str, line: &str) -> Failure {
    Failure::new(status, format!("{cause}: {}", redact_server_line(line)))
}
