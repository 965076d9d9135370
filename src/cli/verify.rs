//! `driftlog verify`.

use super::output::{Output, OutputFormat, note};
use super::probing::ConfigOption;
use super::{BaselineOption, Context, Outcome, Result, lock};
use crate::dataset::files::Versioned;
use crate::dataset::verify::Verification;
use crate::json::pretty;
use crate::mcp::web::address;
use crate::text::{count, inert};
use crate::watchlist::launcher::recognise;
use crate::watchlist::{Entry, Target, Variables};

#[derive(clap::Args)]
pub struct Args {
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
    for entry in &watchlist.entries {
        if let Some(why) = why_untestable(entry) {
            note(format_args!(
                "warning: {}: {:?} cannot be tested: {why}",
                entry.place, entry.name
            ));
        }
    }

    let _lock = lock(&dataset)?;
    let verification = dataset.verify();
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
    lines.push(format!(
        "{}, {}, {}: {}.",
        count(servers, "server"),
        count(verification.days, "day"),
        count(verification.files, "file"),
        count(verification.problems.len(), "problem")
    ));
    lines.join("\n") + "\n"
}
