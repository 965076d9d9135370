//! `driftlog verify`.

use chrono::NaiveDate;

use super::check::project_gate;
use super::notify::project_impacts;
use super::output::{Output, OutputFormat, note};
use super::probing::ConfigOption;
use super::{BaselineOption, Context, Outcome, Result, lock_as_it_is};
use crate::dataset::files::{Correction, Versioned};
use crate::dataset::verify::{CitedRecord, Record, Verification};
use crate::json::pretty;
use crate::mcp::web::address;
use crate::surface::Digest;
use crate::text::{count, inert};
use crate::watchlist::launcher::recognise;
use crate::watchlist::{Entry, Target, Variables};

const HOW_TO_CORRECT: &str = "Restore these runs from git. If the change is deliberate, declare it \
                              with `driftlog correct --reason TEXT --commit`.";

#[derive(clap::Args)]
pub struct Args {
    /// Also confirm that the dataset still contains the record with this digest
    #[arg(long, value_name = "DIGEST")]
    contains: Option<Digest>,
    #[command(flatten)]
    config: ConfigOption,
    #[command(flatten)]
    baseline: BaselineOption,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: OutputFormat,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.baseline)?;
    let watchlist = args.config.load(context)?;
    project_gate(&watchlist)?;
    project_impacts(&watchlist)?;
    for entry in &watchlist.entries {
        if let Some(why) = why_untestable(entry) {
            note(format_args!(
                "warning: {}: {:?} cannot be tested: {why}",
                entry.place, entry.name
            ));
        }
    }

    let _lock = lock_as_it_is(&dataset)?;
    dataset.require_not_sparse()?;
    let verification = dataset.verify(args.contains);
    args.output.write(&match args.format {
        OutputFormat::Text => as_text(&verification, watchlist.entries.len()),
        OutputFormat::Json => pretty(&Versioned::from(&verification)),
    })?;
    if verification.problems.is_empty() {
        Ok(Outcome::Fine)
    } else {
        Ok(Outcome::Refused)
    }
}

fn why_untestable(entry: &Entry) -> Option<String> {
    let (target, _) = Variables::default().expand_target(&entry.target);
    match target {
        Target::Program(program) => Some(
            recognise(&program.command, &program.args)
                .err()?
                .to_string(),
        ),
        Target::Endpoint(endpoint) => Some(address::parse(&endpoint.url).err()?.detail),
        Target::Unusable { reason, .. } => Some(reason),
    }
}

fn as_text(verification: &Verification, servers: usize) -> String {
    let mut lines = Vec::new();
    for problem in &verification.problems {
        lines.push(inert(&format!("{} {}", problem.file, problem.problem)));
    }
    if !verification.undeclared.is_empty() {
        lines.push(HOW_TO_CORRECT.to_owned());
    }
    for correction in &verification.corrections {
        lines.push(inert(&describe_correction(correction)));
    }
    for note in &verification.notes {
        lines.push(inert(&format!("Note: {note}.")));
    }
    for unchecked in &verification.unchecked {
        lines.push(inert(&format!("Not checked: {unchecked}.")));
    }
    if let Some(record) = &verification.record {
        lines.push(format!("Record: {} ({})", record.digest, extent(record)));
    }
    if let Some(CitedRecord {
        contained: true,
        record: Some(record),
        ..
    }) = &verification.cited
    {
        let extent = extent(record);
        lines.push(format!(
            "The dataset contains every run of the cited record ({extent})."
        ));
    }
    lines.push(format!(
        "{}, {}, {}: {}.",
        count(servers, "server"),
        count(verification.days, "day"),
        count(verification.files, "file"),
        count(verification.problems.len(), "problem")
    ));
    lines.join("\n") + "\n"
}

fn extent(record: &Record) -> String {
    let runs = count(record.runs, "run");
    format!("{runs}, {}", dates(record.first, record.last))
}

pub fn describe_correction(correction: &Correction) -> String {
    let runs = &correction.runs;
    let dropped = runs.iter().filter(|run| run.digest.is_none()).count();
    let mut effects = Vec::new();
    if dropped > 0 {
        effects.push(format!("{} dropped", count(dropped, "run")));
    }
    if runs.len() > dropped {
        effects.push(format!("{} accepted", count(runs.len() - dropped, "run")));
    }

    let mut text = format!("Correction of {}", correction.declared);
    if let Some(by) = &correction.by {
        text += &format!(" by {by}");
    }
    text += &format!(": {}", effects.join(", "));
    if let (Some(first), Some(last)) = (runs.first(), runs.last()) {
        text += &format!(" ({})", dates(first.date, last.date));
    }
    text + &format!(". Reason: {}", correction.reason)
}

fn dates(first: NaiveDate, last: NaiveDate) -> String {
    if first == last {
        first.to_string()
    } else {
        format!("{first} to {last}")
    }
}
