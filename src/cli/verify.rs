//! `driftlog verify`.

use super::output::{Format, Output, note};
use super::probing::ConfigOption;
use super::{BaselineOption, Context, Outcome, Result, lock};
use crate::dataset::files::Versioned;
use crate::json::pretty;
use crate::text::{count, inert};
use crate::watchlist::launcher::recognise;
use crate::watchlist::{Target, Variables};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    config: ConfigOption,
    #[command(flatten)]
    baseline: BaselineOption,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let (dataset, watchlist) = (context.dataset(&args.baseline)?, args.config.load(context)?);
    for entry in &watchlist.entries {
        let why = match Variables::default().expand_target(&entry.target).0 {
            Target::Program(program) => recognise(&program.command, &program.args)
                .err()
                .map(|error| error.to_string()),
            Target::Endpoint(endpoint) => crate::mcp::web::address::parse(&endpoint.url)
                .err()
                .map(|failure| failure.detail),
            Target::Unusable { reason, .. } => Some(reason),
        };
        why.inspect(|why| {
            note(format_args!(
                "warning: {}: {:?} cannot be tested: {why}",
                entry.place, entry.name
            ))
        });
    }
    let _lock = lock(&dataset)?;
    let verified = dataset.verify();
    args.output.write(&match args.format {
        Format::Json => pretty(&Versioned::from(&verified)),
        Format::Text => {
            let problems: String = verified
                .problems
                .iter()
                .map(|one| inert(&format!("{} {}", one.file, one.problem)) + "\n")
                .collect();
            let counts = [
                (watchlist.entries.len(), "server"),
                (verified.days, "day"),
                (verified.files, "file"),
            ];
            format!(
                "{problems}{}: {}.\n",
                counts.map(|(number, noun)| count(number, noun)).join(", "),
                count(verified.problems.len(), "problem")
            )
        }
    })?;
    Ok(if verified.problems.is_empty() {
        Outcome::Fine
    } else {
        Outcome::Refused
    })
}
