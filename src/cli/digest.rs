//! `driftlog digest`.

use std::path::Path;

use chrono::NaiveDate;

use super::output::{Output, OutputFormat, note};
use super::probing::unknown_server;
use super::saved::read_surface;
use super::{BaselineOption, Context, Error, Outcome, Result};

use crate::dataset::Dataset;
use crate::dataset::last_seen::StoredAnswer;
use crate::json::pretty;
use crate::report::digests::{Digests, RecordedConditions};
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
    format: OutputFormat,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    baseline: BaselineOption,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let (surface, stored) = read_subject(context, args)?;
    if let Some(tool) = &args.tool
        && surface.named(Kind::Tool, tool).is_empty()
    {
        return Err(Error::Usage(format!(
            "there is no tool {:?}. Leave --tool out to list them",
            label(tool)
        )));
    }

    let mut digests = Digests::new(&args.subject, &surface, stored, args.tool.as_deref());
    let mut is_as_expected = true;
    if let Some(expected) = &args.expect {
        is_as_expected = digests.expect(expected.trim());
    }
    args.output.write(&match args.format {
        OutputFormat::Text => digests.text(),
        OutputFormat::Json => pretty(&digests),
    })?;
    if !is_as_expected {
        note(
            "no digest matches. Before calling that drift, compare the two records' capture conditions",
        );
    }
    Ok(Outcome::failed_if(!is_as_expected))
}

fn read_subject(context: &Context, args: &Args) -> Result<(Surface, Option<RecordedConditions>)> {
    let path = context.input(Path::new(&args.subject));
    // A pipe counts as a file. A folder that shares a server's name does not.
    let is_file = path.exists() && !path.is_dir();
    if is_file {
        if args.date.is_some() {
            return Err(Error::Usage(
                "--date is for a server, and this is a file".into(),
            ));
        }
        return Ok((read_surface(&path)?, None));
    }

    let dataset = context.dataset(&args.baseline)?;
    match dataset.stored_answer(&args.subject, args.date)? {
        Some(StoredAnswer {
            surface,
            date,
            capture,
            masks,
        }) => Ok((
            surface,
            Some(RecordedConditions {
                date,
                capture,
                masks,
            }),
        )),
        None => Err(explain_missing_answer(&dataset, args)?),
    }
}

fn explain_missing_answer(dataset: &Dataset, args: &Args) -> Result<Error> {
    let subject = &args.subject;
    let known = dataset.recorded_names()?;
    if known.contains(subject) {
        let when = args
            .date
            .map(|date| format!(" on or before {date}"))
            .unwrap_or_default();
        return Ok(Error::Usage(format!(
            "no answer of {} is recorded{when}",
            label(subject)
        )));
    }
    if known.is_empty() || subject.ends_with(".json") {
        return Ok(Error::Usage(format!(
            "{:?} is neither a file nor a recorded server",
            label(subject)
        )));
    }
    Ok(unknown_server(subject, known.iter().map(String::as_str)))
}
