//! Says why a server did not list, in words that are the same every day.
//!
//! `causes` looks for a known cause in what a program printed. Where there is none, the failure
//! gives its exit status and last lines. `output` picks those lines, and `redact` removes what
//! varies from run to run. `sdk` recognises a server that was written for an older MCP SDK.

mod causes;
mod output;
mod redact;
mod sdk;

pub use output::{lines_outside_help, stable_lines};
pub use sdk::TooNewSdk;

use crate::capture::{Failure, Status};
use crate::mcp::{ClientError, ConnectionSettings, ListingFailure, ProcessOutput};
use crate::package::Installed;
use crate::text::{count, shorten};
use causes::Symptoms;
use output::{last_complaints, plain_text, readable_lines};
use redact::redact_own_message;

const MAX_REFUSAL_CHARS: usize = 4000;

pub fn diagnose_endpoint(listing: ListingFailure, connection: &ConnectionSettings) -> Failure {
    let mut failure = listing.fault.into_failure(connection);
    failure.detail = redact_own_message(&failure.detail);
    failure
}

pub fn diagnose_program(
    listing: ListingFailure,
    connection: &ConnectionSettings,
    installed: Option<&Installed>,
    has_network: bool,
) -> Failure {
    let fault = listing.fault;
    let output = listing.output;
    let printed = text_for_repair(&fault, &output);

    let mut failure = match text_to_search(&fault, &output) {
        None => fault.into_failure(connection),
        Some(text) => {
            let symptoms = Symptoms::new(&fault, &output, &text, installed, has_network);
            match symptoms.known_cause() {
                Some(failure) => failure,
                None => unknown_cause(fault, &output, connection),
            }
        }
    };
    failure.printed = printed;
    failure
}

/// The text in which the server may have given its reason. `None` if the fault explains itself.
fn text_to_search(fault: &ClientError, output: &ProcessOutput) -> Option<String> {
    match fault {
        // A server that replies gives its reason in the reply. What it printed is only warnings.
        ClientError::RpcError { message, .. } if !message.is_empty() => Some(message.clone()),
        ClientError::RpcError { .. } | ClientError::Closed | ClientError::TimedOut { .. } => {
            Some(both_streams(output))
        }
        _ => None,
    }
}

/// All that the server said, for `scan` to repair its entry from.
fn text_for_repair(fault: &ClientError, output: &ProcessOutput) -> String {
    let text = match fault {
        ClientError::RpcError { message, .. } => shorten(message, MAX_REFUSAL_CHARS).into_owned(),
        _ => both_streams(output),
    };
    plain_text(&text)
}

fn both_streams(output: &ProcessOutput) -> String {
    format!("{}\n{}", output.stderr, output.noise)
}

fn unknown_cause(
    fault: ClientError,
    output: &ProcessOutput,
    connection: &ConnectionSettings,
) -> Failure {
    let gave_no_reply = matches!(fault, ClientError::Closed | ClientError::TimedOut { .. });
    let mut failure = match output.exit {
        Some(status) => Failure::transient(Status::Crashed, describe_exit(status)),
        None => fault.into_failure(connection),
    };
    failure.detail = redact_own_message(&failure.detail);
    if gave_no_reply {
        failure.detail += &describe_output(output);
    }
    failure
}

fn describe_exit(status: i32) -> String {
    match status {
        129..=192 => format!("killed by signal {} (exit status {status})", status - 128),
        _ => format!("exit status {status} before it listed"),
    }
}

/// Text to append to a detail.
fn describe_output(output: &ProcessOutput) -> String {
    let mut description = String::new();
    for (stream, text) in [("stderr", &output.stderr), ("stdout", &output.noise)] {
        let lines = last_complaints(&readable_lines(text));
        if !lines.is_empty() {
            description += &format!("; {stream}: {}", lines.join(" | "));
        }
    }
    if output.noise_lines > 0 {
        description += &format!(" ({} of noise)", count(output.noise_lines, "line"));
    }
    description
}
