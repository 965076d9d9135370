//! `driftlog sample`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::event_loop::block_on;
use super::output::{Output, OutputFormat, named, note};
use super::probing::choose_contact;
use super::{Context, Outcome, Result, now};
use crate::json::pretty;
use crate::registry::{
    CROWDED_HOST_ENTRIES, Census, DrawDesign, DrawMethod, EntryRules, FrameFilters, RegistryStatus,
    RegistryTransport, RegistryUrl, Sample, SampleManifest, SamplePaths, Snapshot, SnapshotHeader,
};
use crate::text::{count, label};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: SampleCommand,
    /// The registry's snapshot
    #[arg(
        long,
        value_name = "FILE",
        default_value = "registry.jsonl",
        global = true
    )]
    snapshot: PathBuf,
    #[arg(
        long,
        value_enum,
        default_value_t,
        global = true,
        help = "The result's format"
    )]
    format: OutputFormat,
    /// Write the result to this file
    #[arg(long, value_name = "FILE", global = true)]
    out: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum SampleCommand {
    /// Read a whole registry into a snapshot, resuming an unfinished census
    Census(CensusArgs),
    /// Draw from a snapshot, and write servers.json and manifest.json
    Draw(DrawArgs),
    /// Repeat a manifest's draw; an error if the snapshot gives another frame
    Redraw {
        /// The manifest.json of an earlier draw
        manifest: PathBuf,
        #[command(flatten)]
        destination: SampleDestination,
    },
}

#[derive(clap::Args)]
struct CensusArgs {
    /// The registry's address
    #[arg(
        long,
        value_name = "URL",
        default_value = "https://registry.modelcontextprotocol.io"
    )]
    registry: String,
    /// Milliseconds to wait between pages
    #[arg(long, value_name = "MS", default_value_t = 250)]
    pause: u16,
    /// How often to retry a page after a 429, a 5xx or a lost connection
    #[arg(long, value_name = "N", default_value_t = 8)]
    retries: u32,
    /// A URL for the User-Agent, at which the registry's operators can reach you
    #[arg(
        long,
        value_name = "URL",
        env = "DRIFTLOG_CONTACT",
        hide_env_values = true
    )]
    contact: Option<String>,
    /// Drop an unfinished census
    #[arg(long)]
    restart: bool,
    /// Replace an existing snapshot; draws from it then cannot be repeated
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
struct DrawArgs {
    /// Any text; choose it after the census, and publish it
    #[arg(long, allow_hyphen_values = true)]
    seed: String,
    /// How many servers to draw
    #[arg(long, short = 'n', value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    size: u32,
    /// The packages in the frame; those of nuget and mcpb cannot be started
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "npm,pypi",
        value_parser = ["npm", "pypi", "oci", "nuget", "mcpb"])]
    ecosystem: Vec<String>,
    /// stdio for packages; streamable-http and sse for hosted endpoints
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "stdio", value_parser = named::<RegistryTransport>)]
    transport: Vec<RegistryTransport>,
    /// active, deprecated or deleted
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "active", value_parser = named::<RegistryStatus>)]
    status: Vec<RegistryStatus>,
    /// Leave out servers that have an endpoint on a host with 50 or more entries
    #[arg(long)]
    without_crowded_hosts: bool,
    /// Name the version that the registry declares, not the latest
    #[arg(long)]
    pin: bool,
    #[command(flatten)]
    destination: SampleDestination,
}

#[derive(clap::Args)]
struct SampleDestination {
    /// The folder to write into
    #[arg(long, value_name = "DIR", default_value = "sample")]
    into: PathBuf,
    /// Replace files in that folder that differ
    #[arg(long)]
    force: bool,
}

pub fn run(context: &Context, args: Args) -> Result<Outcome> {
    let result = match args.command {
        SampleCommand::Census(census) => {
            let path = context.folder.join(&args.snapshot);
            let header = take_census(&path, census)?;
            match args.format {
                OutputFormat::Text => describe_census(&header, &path),
                OutputFormat::Json => pretty(&header),
            }
        }
        SampleCommand::Draw(draw) => {
            let snapshot = Snapshot::read(&context.input(&args.snapshot))?;
            if draw.status.contains(&RegistryStatus::Deleted) && snapshot.header.deleted.is_none() {
                note("this snapshot's census did not ask for deleted servers; take a new census to draw them".to_owned());
            }
            let sample = draw.design().draw(&snapshot)?;
            save_sample(context, &sample, &draw.destination, args.format)?
        }
        SampleCommand::Redraw {
            manifest,
            destination,
        } => {
            let manifest = SampleManifest::read(&context.input(&manifest))?;
            let snapshot = Snapshot::read(&context.input(&args.snapshot))?;
            let sample = manifest.redraw(&snapshot)?;
            save_sample(context, &sample, &destination, args.format)?
        }
    };
    Output { out: args.out }.write(&result)?;
    Ok(Outcome::Fine)
}

fn take_census(path: &Path, args: CensusArgs) -> Result<SnapshotHeader> {
    let census = Census {
        registry: RegistryUrl::parse(&args.registry)?,
        contact: choose_contact(args.contact, None)?,
        pause: Duration::from_millis(args.pause.into()),
        retries: args.retries,
        restart: args.restart,
        replace: args.force,
        now: now()?,
    };
    let snapshot = block_on(async { Ok(census.take(path, note).await?) })?;
    Ok(snapshot.header)
}

fn describe_census(header: &SnapshotHeader, path: &Path) -> String {
    let servers = count(header.entries, "server");
    let pages = count(header.pages, "page");
    let hosts = count(header.crowded_hosts.len(), "host");
    let mut statuses = format!("{} deprecated", header.deprecated);
    if let Some(deleted) = header.deleted {
        statuses += &format!(" and {deleted} deleted");
    }
    let mut text = format!("{servers} in {pages}, saved as {}\n", path.display());
    text += &format!(
        "{statuses}; {} repeated and {} nameless rows left out\n",
        header.repeated, header.nameless
    );
    text += &format!("{hosts} with {CROWDED_HOST_ENTRIES} or more entries\n");
    for (host, entries) in &header.crowded_hosts {
        text += &format!("  {entries:>6}  {}\n", label(host));
    }
    text
}

impl DrawArgs {
    fn design(&self) -> DrawDesign {
        DrawDesign {
            method: DrawMethod::Sha256Rank,
            seed: self.seed.clone(),
            size: self.size as usize,
            filters: FrameFilters {
                ecosystems: self.ecosystem.iter().cloned().collect(),
                transports: self.transport.iter().copied().collect(),
                statuses: self.status.iter().copied().collect(),
                without_crowded_hosts: self.without_crowded_hosts,
            },
            pinned: self.pin,
            entry_rules: EntryRules::NEWEST,
        }
    }
}

/// Returns the result to print.
fn save_sample(
    context: &Context,
    sample: &Sample,
    destination: &SampleDestination,
    format: OutputFormat,
) -> Result<String> {
    let paths = sample.save(&context.folder.join(&destination.into), destination.force)?;
    Ok(match format {
        OutputFormat::Text => describe_sample(&sample.manifest, &paths),
        OutputFormat::Json => pretty(&sample.manifest),
    })
}

fn describe_sample(manifest: &SampleManifest, paths: &SamplePaths) -> String {
    let mut text = format!(
        "drew {} of {} with seed {:?}; {} not testable\n",
        manifest.design.size,
        count(manifest.frame_size, "server"),
        label(&manifest.design.seed),
        manifest.not_testable_count(),
    );
    text += &format!("frame {}\n", manifest.frame_hash);
    text += &format!(
        "wrote {} and {}\n",
        paths.watchlist.display(),
        paths.manifest.display()
    );
    text
}
