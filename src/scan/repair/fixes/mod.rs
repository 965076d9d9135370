//! The kinds of change that a repair tries. Each fix returns the drafts that it proposes, the
//! likeliest first.
//!
//! `requested` supplies what a complaint names, and `refused` replaces a value that one refuses.
//! `usage` reads a usage text. `packaged` goes by what the package says about itself.

mod packaged;
mod refused;
mod requested;
mod usage;

use super::complaints::ServerOutput;
use super::draft::Draft;
use super::hints::PackageHints;
use crate::capture::{ProbeResult, Status};

type RepairFix = fn(&Draft, &ServerOutput, &PackageHints) -> Vec<Draft>;

const AFTER_REFUSAL: &[RepairFix] = &[
    packaged::older_sdk,
    refused::replace_values,
    requested::listed_ways,
    requested::variables,
    usage::subcommand,
    requested::flags,
    usage::required_arguments,
    packaged::examples,
    requested::alternatives,
    refused::other_choices,
    packaged::mentioned_variables,
    packaged::server_executables,
];
const AFTER_HTTP_SERVER: &[RepairFix] = &[usage::select_stdio, packaged::examples];
const AFTER_NO_TOOLS: &[RepairFix] = &[packaged::examples, packaged::mentioned_variables];
const AFTER_NO_EXECUTABLE: &[RepairFix] = &[packaged::executables];

pub fn lists_tools(result: &ProbeResult) -> bool {
    let surface = result.surface();
    surface.is_some_and(|surface| !surface.tools().is_empty())
}

/// Whether any fix applies after a probe that ended so.
pub fn can_help(result: &ProbeResult) -> bool {
    !fixes_after(result).is_empty()
}

pub fn propose(draft: &Draft, result: &ProbeResult, hints: &PackageHints) -> Vec<Draft> {
    let output = ServerOutput::new(result);
    let mut drafts = Vec::new();
    for fix in fixes_after(result) {
        drafts.extend(fix(draft, &output, hints));
    }
    drafts.retain(|draft| !draft.supplied.is_empty());
    drafts
}

fn fixes_after(result: &ProbeResult) -> &'static [RepairFix] {
    let never_started = result.printed.is_empty();
    match result.fetch_status {
        Status::Ok if !lists_tools(result) => AFTER_NO_TOOLS,
        Status::MissingProgram if never_started => AFTER_NO_EXECUTABLE,
        Status::StartedHttpServer => AFTER_HTTP_SERVER,
        Status::NeedsCredentials
        | Status::PrintedUsage
        | Status::Crashed
        | Status::ProtocolError
        | Status::Timeout => AFTER_REFUSAL,
        _ => &[],
    }
}
