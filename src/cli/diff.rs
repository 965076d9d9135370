//! `driftlog diff`.

use std::path::Path;

use chrono::NaiveDate;

use super::day::note_gate;
use super::output::{Output, OutputFormat};
use super::probing::unknown_server;
use super::saved::read_versioned_surface;
use super::{BaselineOption, Context, Error, Outcome, Result};

use crate::dataset::files::Baseline;
use crate::dataset::identity::Renames;
use crate::dataset::{Dataset, DatasetReader};
use crate::drift::FailOn;
use crate::history::CommittedDataset;
use crate::history::sides::{SideOfComparison, approved_in};
use crate::report::{self, review::ReviewView};
use crate::review::Difference;

/// What a saved list is called where no server is named.
const SAVED: &str = "saved";

#[derive(clap::Args)]
pub struct Args {
    /// A date (what servers had last served), a commit (what was approved), or a saved tool list or baseline
    #[arg(value_name = "A")]
    before: String,
    /// The same, for the later side
    #[arg(value_name = "B")]
    after: String,
    /// Compare only this server; needed to compare a tool list with a date or a commit
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Exit with 1 on a change with one of these impacts, or of this severity or above, as for check
    #[arg(long, value_name = "LIST", default_value = "none")]
    fail_on: FailOn,
    /// List every change in full, in place of the short review
    #[arg(long, short)]
    verbose: bool,
    /// The result's format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    baseline: BaselineOption,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.baseline)?;
    let renames = dataset.renames()?;
    let reader = SideReader {
        context,
        dataset: &dataset,
        renames: &renames,
        saved_name: args.server.as_deref().unwrap_or(SAVED),
    };
    let mut before = reader.read(&args.before)?;
    let mut after = reader.read(&args.after)?;
    if let Some(written) = &args.server {
        let is_on_a_side = |name: &&str| before.contains_key(*name) || after.contains_key(*name);
        let names = [
            written.as_str(),
            renames.latest_name(written, NaiveDate::MIN),
        ];
        let Some(server) = names.into_iter().find(is_on_a_side) else {
            return Err(unknown_server(written, after.keys().map(String::as_str)));
        };
        before.retain(|name, _| name == server);
        after.retain(|name, _| name == server);
    } else if before.contains_key(SAVED) != after.contains_key(SAVED) {
        return Err(Error::Usage(
            "say which server the saved list is, with --server NAME".into(),
        ));
    }

    let difference = Difference::between(&before, &after);
    let view = ReviewView {
        gate: difference.apply_gate(&args.fail_on),
        is_verbose: args.verbose,
    };
    match args.format {
        OutputFormat::Text => args.output.write(&report::diff::text(&difference, &view))?,
        OutputFormat::Json => {
            args.output.write(&report::diff::json(&difference))?;
            note_gate(&view);
        }
    }
    Ok(Outcome::failed_if(view.gate.has_failed()))
}

/// Reads an argument as a file, a date or a commit, in that order.
struct SideReader<'a> {
    context: &'a Context,
    dataset: &'a Dataset,
    renames: &'a Renames,
    saved_name: &'a str,
}

impl SideReader<'_> {
    fn read(&self, written: &str) -> Result<SideOfComparison> {
        let path = self.context.input(Path::new(written));
        if path.is_file() || written.ends_with(".json") {
            return self.read_file(written, &path);
        }
        let Ok(date) = written.parse::<NaiveDate>() else {
            let commit = CommittedDataset::open(self.dataset, written)?;
            return self.approved(written, commit.required_baseline()?);
        };
        let served = CommittedDataset::open(self.dataset, "HEAD")?.served_on(date)?;
        if served.is_empty() {
            return Err(Error::Usage(format!(
                "no answer is committed for {date} or before it"
            )));
        }
        Ok(served)
    }

    fn read_file(&self, written: &str, path: &Path) -> Result<SideOfComparison> {
        if let Ok(bytes) = std::fs::read(path)
            && let Ok(baseline) = Baseline::parse(&bytes)
        {
            return self.approved(written, baseline);
        }
        Ok(SideOfComparison::from([(
            self.saved_name.to_owned(),
            read_versioned_surface(path)?,
        )]))
    }

    fn approved(&self, written: &str, baseline: Baseline) -> Result<SideOfComparison> {
        if baseline.inherited.is_unconverted() {
            return Err(Error::Usage(format!(
                "{written} is a toolprint baseline, which holds hashes and no text to compare"
            )));
        }
        Ok(approved_in(baseline, self.renames))
    }
}
