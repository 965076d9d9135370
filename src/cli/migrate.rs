//! `driftlog migrate`.

use serde_json::json;

use super::output::{Output, OutputFormat, named};
use super::{BaselineOption, Context, Error, Outcome, Result, committer_if, lock, now};
use crate::dataset::DatasetReader;
use crate::dataset::files::BaselineLayout;
use crate::json::{FormatVersion, pretty};
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// per-server gives each server a file under baseline/; single-file keeps all in baseline.json
    #[arg(long, value_parser = layout)]
    layout: BaselineLayout,
    /// Commit what is written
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

pub fn layout(text: &str) -> std::result::Result<BaselineLayout, &'static str> {
    named(text).map_err(|_| "write per-server or single-file")
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.baseline)?;
    let lock = lock(&dataset)?;
    let baseline = dataset.baseline().map_err(Error::UnusableBaseline)?;
    let committer = committer_if(args.commit, &lock, now()?)?;

    let is_needed = dataset.baseline_layout() != args.layout;
    if is_needed {
        lock.migrate(baseline.as_ref(), args.layout)?;
    }
    let baseline = baseline.unwrap_or_default();
    let mut commits = Vec::new();
    if let Some(mut committer) = committer {
        // No commit may approve what history lacks.
        committer.records()?;
        committer.baseline(&baseline, None)?;
        commits = committer.made;
    }

    let layout = args.layout;
    let servers = baseline.servers.len();
    args.output.write(&match args.format {
        OutputFormat::Text if is_needed => format!(
            "The baseline now has the {layout} layout, with {}. No definition changed.\n",
            count(servers, "server")
        ),
        OutputFormat::Text => format!("The baseline already has the {layout} layout.\n"),
        OutputFormat::Json => pretty(&json!({
            "format": FormatVersion,
            "layout": layout,
            "migrated": is_needed,
            "servers": servers,
            "commits": commits,
        })),
    })?;
    Ok(Outcome::Fine)
}
