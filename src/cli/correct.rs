//! `driftlog correct`.

use chrono::NaiveDate;
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

use super::analyse::date;
use super::output::{Output, OutputFormat, note};
use super::verify::describe_correction;
use super::{BaselineOption, Context, Outcome, Result, committer_if, lock_as_it_is, now};
use crate::dataset::correct::CorrectionRequest;
use crate::json::{FormatVersion, pretty};
use crate::text::inert;

#[derive(clap::Args)]
pub struct Args {
    /// Why the record was changed; kept in corrections.json
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    reason: String,
    /// Who changed it
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Drop the days after this date, and undo their approvals
    #[arg(long, value_name = "DATE", value_parser = date)]
    drop_after: Option<NaiveDate>,
    /// Commit the correction, together with the edits that it declares
    #[arg(long)]
    commit: bool,
    #[command(flatten)]
    baseline: BaselineOption,
    /// The result's format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.baseline)?;
    let lock = lock_as_it_is(&dataset)?;
    let now = now()?;
    let committer = committer_if(args.commit, &lock, now)?;

    let correction = lock.correct(CorrectionRequest {
        today: now.date_naive(),
        reason: args.reason.clone(),
        by: args.by.clone(),
        drop_after: args.drop_after,
    })?;
    match committer {
        Some(mut committer) => committer.correction(&args.reason)?,
        None if correction.is_some() => note("If git holds this dataset, commit the result."),
        None => {}
    }

    args.output.write(&match (args.format, &correction) {
        (OutputFormat::Json, _) => {
            pretty(&json!({"format": FormatVersion, "correction": correction}))
        }
        (OutputFormat::Text, Some(correction)) => inert(&describe_correction(correction)) + "\n",
        (OutputFormat::Text, None) => "Nothing to declare: no run is dropped or altered.\n".into(),
    })?;
    Ok(Outcome::Fine)
}
