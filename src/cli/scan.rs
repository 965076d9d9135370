//! `driftlog scan`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use futures_util::future::join_all;

use super::check::Threshold;
use super::output::{Copies, Output, note, write_file};
use super::probing::{ConfigOption, ProbeOptions, load_watchlist};
use super::progress::Progress;
use super::{Context, Error, Outcome, Result, now};
use crate::dataset::files::Versioned;
use crate::json::pretty;
use crate::probe::Prober;
use crate::report::scan::{ScanReport, plan};
use crate::scan::add::{AddError, Additions, NotAdded, listed_entries};
use crate::scan::candidate::{Candidates, remove_credentials};
use crate::scan::summary::Summary;
use crate::scan::{Effort, Scan, Trial};
use crate::watchlist::{Entry, Watchlist};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum ScanFormat {
    #[default]
    Text,
    Json,
    Sarif,
}

#[derive(clap::Args)]
pub struct Args {
    /// npm:PKG, pypi:PKG, oci:IMAGE, a URL or a config file [default: the servers of --config]
    #[arg(value_name = "CANDIDATE")]
    candidates: Vec<String>,
    /// Probe each server once, with no retry or repair, and print a sample's statistics
    #[arg(long)]
    once: bool,
    /// Try each entry only as it is given
    #[arg(long)]
    no_repair: bool,
    /// Add the entries that worked to servers.json; beside a CANDIDATE, --config names another list
    #[arg(long, conflicts_with_all = ["dry_run", "no_connect"])]
    add: bool,
    /// The tier of the entries that are added
    #[arg(long, requires = "add")]
    tier: Option<String>,
    /// Print what would be started or contacted, and stop
    #[arg(long)]
    dry_run: bool,
    /// Read the configs only, and start nothing
    #[arg(long)]
    no_connect: bool,
    /// Exit with 1 on a flag of this severity or above: info, low, medium, high, critical or none
    #[arg(long, value_name = "SEVERITY", default_value = "high")]
    fail_on: Threshold,
    /// The size of a model's context, in tokens
    #[arg(long, value_name = "N", default_value_t = 200_000, value_parser = clap::value_parser!(u64).range(1..))]
    window: u64,
    /// The price of a million input tokens, to give the cost of sending the tools
    #[arg(long, value_name = "USD", value_parser = parse_price)]
    price_per_mtok: Option<f64>,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: ScanFormat,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    copies: Copies,
    #[command(flatten)]
    probing: ProbeOptions,
}

fn parse_price(text: &str) -> std::result::Result<f64, &'static str> {
    match text.parse() {
        Ok(price) if (0.0..=1e6).contains(&price) => Ok(price),
        _ => Err("write a price, as in 3 or 0.25"),
    }
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let destination = args.destination(context)?;
    // Read before anything starts, so that a list that cannot be added to fails at once.
    let listed = match &destination {
        Some(path) => listed_entries(path)?,
        None => Vec::new(),
    };
    let mut watchlist = args.load_candidates(context, &listed)?;
    let credentials = remove_credentials(&mut watchlist);
    let entries = args.probing.select(context, &watchlist)?;
    if args.dry_run {
        args.print_plan(&entries)?;
        return Ok(Outcome::Fine);
    }

    let trials = args.try_all(context, &watchlist, &entries)?;
    let scan = Scan::new(trials, &credentials);
    args.print_report(&scan)?;

    let mut outcome = Outcome::Fine;
    if let Some(path) = &destination {
        outcome = add_to_watchlist(&scan, path, args.tier.as_deref())?;
    }
    if let Some(severity) = args.fail_on.0
        && scan.has_flag_at_or_above(severity)
    {
        outcome = Outcome::Failed;
    }
    Ok(outcome)
}

impl Args {
    /// The watchlist that `--add` extends.
    fn destination(&self, context: &Context) -> Result<Option<PathBuf>> {
        if !self.add {
            return Ok(None);
        }
        let paths = if self.candidates.is_empty() {
            // `--config` then names the candidates, so they go to the default list.
            ConfigOption::to_extend(&[], context)
        } else {
            ConfigOption::to_extend(&self.probing.config.config, context)
        };
        match paths.as_slice() {
            [path] => Ok(Some(path.clone())),
            _ => Err(Error::Usage(
                "--add extends one watchlist. Give --config once".into(),
            )),
        }
    }

    /// Beside a CANDIDATE, `--config` names more candidates, or with `--add` the list to extend.
    fn scans_config(&self) -> bool {
        let is_config_given = !self.probing.config.config.is_empty();
        self.candidates.is_empty() || (is_config_given && !self.add)
    }

    fn load_candidates(&self, context: &Context, listed: &[Entry]) -> Result<Watchlist> {
        let mut candidates = Candidates::default();
        if self.scans_config() {
            candidates.config_files = self.probing.config.choose(context);
        }
        for argument in &self.candidates {
            candidates
                .add(argument, &context.input(Path::new(argument)))
                .map_err(|error| Error::Usage(error.to_string()))?;
        }
        let configs = if self.no_connect {
            let configs = candidates.read_configs_with_credentials()?;
            for warning in &configs.warnings {
                note(format_args!("warning: {warning}"));
            }
            configs
        } else {
            load_watchlist(&candidates.config_files)?
        };
        Ok(candidates.into_watchlist(configs, listed))
    }

    fn effort(&self) -> Effort {
        if self.once {
            Effort::Once
        } else if self.no_repair {
            Effort::AsGiven
        } else {
            Effort::Repair
        }
    }

    fn try_all(
        &self,
        context: &Context,
        watchlist: &Watchlist,
        entries: &[&Entry],
    ) -> Result<Vec<Trial>> {
        if self.no_connect {
            return Ok(entries.iter().copied().map(Trial::unstarted).collect());
        }
        let work = async |prober: &Prober| Ok(run_trials(prober, entries, self.effort()).await);
        self.probing
            .with_prober(context, (watchlist, entries), now()?, work)
    }

    fn print_plan(&self, entries: &[&Entry]) -> Result<()> {
        if self.format == ScanFormat::Text {
            return self.output.write(&plan(entries));
        }
        let servers: BTreeMap<_, _> = entries
            .iter()
            .map(|entry| (&entry.name, entry.written()))
            .collect();
        let config = BTreeMap::from([("mcpServers", servers)]);
        self.output.write(&pretty(&config))
    }

    fn print_report(&self, scan: &Scan) -> Result<()> {
        let report = ScanReport {
            scan,
            summary: Summary::new(scan, self.window, self.price_per_mtok),
            as_sample: self.once,
        };
        let result = match self.format {
            ScanFormat::Text => report.text(),
            ScanFormat::Json => report.json(),
            ScanFormat::Sarif => report.sarif(),
        };
        // The result comes first, so that it is not lost if a copy cannot be written.
        self.output.write(&result)?;
        if let Some(path) = &self.copies.findings {
            write_file(path, &report.json())?;
        }
        if let Some(path) = &self.copies.bundle {
            write_file(path, &bundle(scan))?;
        }
        if let Some(path) = &self.copies.html {
            write_file(path, &report.html())?;
        }
        Ok(())
    }
}

async fn run_trials(prober: &Prober, entries: &[&Entry], effort: Effort) -> Vec<Trial> {
    let progress = Progress::new(entries.len());
    let run_one = async |entry: &&Entry| {
        let trial = Trial::run(prober, entry, effort).await;
        progress.done(&entry.name, &trial.probe_result);
        trial
    };
    join_all(entries.iter().map(run_one)).await
}

/// The surfaces of the servers that answered, as JSON.
fn bundle(scan: &Scan) -> String {
    let surfaces: BTreeMap<_, _> = scan
        .servers
        .iter()
        .filter_map(|server| Some((server.name(), server.surface()?)))
        .collect();
    pretty(&Versioned::from(BTreeMap::from([("servers", &surfaces)])))
}

/// The outcome is a failure if any candidate is not on the list afterwards.
fn add_to_watchlist(scan: &Scan, path: &Path, tier: Option<&str>) -> Result<Outcome> {
    let additions = Additions::choose(scan, path, tier)?;
    for (name, reason) in &additions.not_added {
        note(explain_not_added(name, reason));
    }
    additions.save().map_err(|error| match error {
        AddError::Watchlist(error) => Error::from(error),
        AddError::Write(source) => Error::Write {
            path: path.to_owned(),
            source,
        },
    })?;
    if !additions.added.is_empty() {
        let names = additions.added.join(", ");
        note(format_args!("added {names} to {}", path.display()));
    }
    if additions.is_complete() {
        Ok(Outcome::Fine)
    } else {
        Ok(Outcome::Failed)
    }
}

fn explain_not_added(name: &str, reason: &NotAdded) -> String {
    match reason {
        NotAdded::AlreadyListed(listed_name) => {
            format!("{name} is listed already, as {listed_name}, and that entry is left as it is")
        }
        NotAdded::NameTaken => {
            format!("{name} is not added: another server has that name; rename one")
        }
        NotAdded::RelativePath(path) => {
            format!("{name} is not added: its path {path:?} is relative to another folder")
        }
        NotAdded::NoAnswer => format!("{name} is not added: it did not list its tools"),
    }
}
