//! `driftlog digest`.

use std::path::Path;

use chrono::NaiveDate;

use super::output::{Format, Output, note};
use super::probing::unknown_server;
use super::saved::read_surface;
use super::{BaselineOption, Context, Error, Outcome, Result};
use crate::dataset::files::FindingsRun;
use crate::dataset::{Dataset, layout};
use crate::json::pretty;
use crate::report::digests::{Digests, Stored};
use crate::surface::{Kind, Surface};
use crate::text::label;

#[derive(clap::Args)]
pub struct Args {
    /// A recorded server, or a file holding a tools/list result or a stored surface
    #[arg(value_name = "SERVER|FILE")]
    subject: String,
    /// Take the server's last answer on or before this date [default: its latest]
    #[arg(long, value_name = "DATE")]
    date: Option<NaiveDate>,
    /// Give digests of this tool only
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Exit with 1 unless one of the digests is this one, in any format
    #[arg(long, value_name = "DIGEST", allow_hyphen_values = true)]
    expect: Option<String>,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: Format,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    baseline: BaselineOption,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let file = context.input(Path::new(&args.subject));
    // Pipes count as files, and a folder that shares a server's name does not.
    let (surface, stored) = match (file.exists() && !file.is_dir(), args.date) {
        (true, None) => (read_surface(&file)?, None),
        (true, Some(_)) => {
            return Err(Error::Usage(
                "--date is for a server, and this is a file".into(),
            ));
        }
        (false, date) => recorded(&context.dataset(&args.baseline)?, &args.subject, date)?,
    };
    if let Some(tool) = args
        .tool
        .as_ref()
        .filter(|tool| surface.named(Kind::Tool, tool).is_empty())
    {
        return Err(Error::Usage(format!(
            "there is no tool {:?}. Leave --tool out to list them",
            label(tool)
        )));
    }
    let mut digests = Digests::new(&args.subject, &surface, stored, args.tool.as_deref());
    let found = args
        .expect
        .as_ref()
        .map(|expected| digests.expect(expected.trim()));
    args.output.write(&match args.format {
        Format::Text => digests.text(),
        Format::Json => pretty(&digests),
    })?;
    if found == Some(false) {
        note(
            "no digest matches. Before calling that drift, compare the two records' capture conditions",
        );
        return Ok(Outcome::Failed);
    }
    Ok(Outcome::Fine)
}

/// The server's last answer, or its approved surface where no day's files hold one.
fn recorded(
    dataset: &Dataset,
    server: &str,
    until: Option<NaiveDate>,
) -> Result<(Surface, Option<Stored>)> {
    let mut known = Vec::new();
    for found in dataset.runs_back()? {
        let (date, run) = found?;
        let answer = run.servers.get(server).and_then(|seen| seen.surface);
        if let Some(digest) = answer.filter(|_| until.is_none_or(|until| date <= until)) {
            let finding = dataset
                .day::<FindingsRun>(layout::FINDINGS, date)?
                .finding(&run.id, server)
                .cloned();
            let (capture, masks) = finding
                .map(|one| (Some(one.capture), one.masks))
                .unwrap_or_default();
            return Ok((
                dataset.surface(server, digest)?,
                Some(Stored {
                    date,
                    capture,
                    masks,
                }),
            ));
        }
        if known.is_empty() || run.servers.contains_key(server) {
            known = run.servers.into_keys().collect();
        }
    }
    let mut approved = dataset.baseline()?.unwrap_or_default().servers;
    known.extend(approved.keys().cloned());
    match approved
        .remove(server)
        .filter(|one| until.is_none_or(|until| one.observed <= until))
    {
        Some(one) => Ok((
            one.surface,
            Some(Stored {
                date: one.observed,
                capture: None,
                masks: Vec::new(),
            }),
        )),
        None if known.iter().any(|name| name == server) => {
            let when = until
                .map(|date| format!(" on or before {date}"))
                .unwrap_or_default();
            Err(Error::Usage(format!(
                "no answer of {} is recorded{when}",
                label(server)
            )))
        }
        None if known.is_empty() || server.ends_with(".json") => Err(Error::Usage(format!(
            "{:?} is neither a file nor a recorded server",
            label(server)
        ))),
        None => Err(unknown_server(server, known.iter().map(String::as_str))),
    }
}
