//! `driftlog diff`.

use std::path::Path;

use chrono::NaiveDate;

use super::check::Threshold;
use super::output::{Output, OutputFormat};
use super::probing::unknown_server;
use super::saved::read_surface;
use super::{BaselineOption, Context, Error, Outcome, Result};
use crate::assess::ToolOwners;
use crate::dataset::files::Baseline;
use crate::dataset::identity::Renames;
use crate::dataset::{Dataset, DatasetReader};
use crate::drift::compare;
use crate::history::CommittedDataset;
use crate::history::sides::{SurfacesByServer, approved_in};
use crate::report::log::Difference;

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
    /// Exit with 1 on a change of this severity or above
    #[arg(long, value_name = "SEVERITY", default_value = "none")]
    fail_on: Threshold,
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

    let difference = difference(&before, &after);
    args.output.write(&match args.format {
        OutputFormat::Text => difference.text(),
        OutputFormat::Json => difference.json(),
    })?;
    let worst = difference
        .changes
        .iter()
        .map(|(_, change)| change.severity())
        .max();
    Ok(Outcome::failed_if(args.fail_on.is_reached_by(worst)))
}

fn difference(before: &SurfacesByServer, after: &SurfacesByServer) -> Difference {
    let tool_owners = ToolOwners::new(after.iter().map(|(name, surface)| (name.as_str(), surface)));
    let mut changes = Vec::new();
    for (name, old) in before {
        if let Some(new) = after.get(name) {
            changes.extend(
                compare(old, new, name, &tool_owners)
                    .into_iter()
                    .map(|change| (name.clone(), change)),
            );
        }
    }
    Difference {
        only_before: before
            .keys()
            .filter(|name| !after.contains_key(*name))
            .cloned()
            .collect(),
        only_after: after
            .keys()
            .filter(|name| !before.contains_key(*name))
            .cloned()
            .collect(),
        changes,
    }
}

/// Reads an argument as a file, a date or a commit, in that order.
struct SideReader<'a> {
    context: &'a Context,
    dataset: &'a Dataset,
    renames: &'a Renames,
    saved_name: &'a str,
}

impl SideReader<'_> {
    fn read(&self, written: &str) -> Result<SurfacesByServer> {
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

    fn read_file(&self, written: &str, path: &Path) -> Result<SurfacesByServer> {
        if let Ok(bytes) = std::fs::read(path)
            && let Ok(baseline) = Baseline::parse(&bytes)
        {
            return self.approved(written, baseline);
        }
        Ok(SurfacesByServer::from([(
            self.saved_name.to_owned(),
            read_surface(path)?,
        )]))
    }

    fn approved(&self, written: &str, baseline: Baseline) -> Result<SurfacesByServer> {
        if baseline.inherited.is_unconverted() {
            return Err(Error::Usage(format!(
                "{written} is a toolprint baseline, which holds hashes and no text to compare"
            )));
        }
        Ok(approved_in(baseline, self.renames))
    }
}
