//! `driftlog sample`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

use super::output::{Format, Output, named, note, write_file};
use super::probing::{block_on, choose_contact};
use super::{Context, Error, Outcome, Result, now};
use crate::json::pretty;
use crate::registry::census::Census;
use crate::registry::draw::{Design, Filters, Manifest, Method, Standing, Transport};
use crate::registry::snapshot::{CROWDED, Header, Snapshot};
use crate::text::{count, label};
use crate::watchlist::Entry;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    step: Step,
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
    format: Format,
    /// Write the result to this file
    #[arg(long, value_name = "FILE", global = true)]
    out: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Step {
    /// Read a whole registry into a snapshot, going on from where an earlier try stopped
    Census(CensusArgs),
    /// Draw from a snapshot, and write servers.json and manifest.json
    Draw(DrawArgs),
    /// Repeat a manifest's draw; an error if the frame has moved
    Redraw {
        /// The manifest.json of an earlier draw
        manifest: PathBuf,
        #[command(flatten)]
        into: Destination,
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
    /// How often to ask again for a page after a 429, a 5xx or a lost connection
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
    /// Replace the snapshot that is there, which its draws need in order to be repeated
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
    /// The packages in the frame; only npm's and PyPI's can be started
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "npm,pypi",
        value_parser = ["npm", "pypi", "oci", "nuget", "mcpb"])]
    ecosystem: Vec<String>,
    /// stdio for packages; streamable-http and sse for hosted endpoints
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "stdio", value_parser = named::<Transport>)]
    transport: Vec<Transport>,
    /// active, deprecated or deleted
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "active", value_parser = named::<Standing>)]
    status: Vec<Standing>,
    /// Leave out servers that have an endpoint on a host with 50 or more entries
    #[arg(long)]
    without_crowded_hosts: bool,
    /// Name the version that the registry declares, not the latest
    #[arg(long)]
    pin: bool,
    #[command(flatten)]
    into: Destination,
}

#[derive(clap::Args)]
struct Destination {
    /// The folder to write into
    #[arg(long, value_name = "DIR", default_value = "sample")]
    into: PathBuf,
    /// Replace files there that differ
    #[arg(long)]
    force: bool,
}

pub fn run(
    context: &Context,
    Args {
        step,
        snapshot,
        format,
        out,
    }: Args,
) -> Result<Outcome> {
    let read = || Snapshot::read(&context.input(&snapshot));
    let (text, json) = match step {
        Step::Census(args) => {
            let path = context.folder.join(&snapshot);
            let header = census(&path, args)?;
            (describe_census(&header, &path), pretty(&header))
        }
        Step::Draw(args) => args.into.write(context, args.design().draw(&read()?)?)?,
        Step::Redraw { manifest, into } => {
            let path = context.input(&manifest);
            let unreadable = |why: String| Error::Read {
                path: path.clone(),
                why,
            };
            let bytes = std::fs::read(&path).map_err(|error| unreadable(error.to_string()))?;
            let manifest: Manifest = crate::dataset::files::parse(&bytes)
                .map_err(|damage| unreadable(format!("it {damage}")))?;
            into.write(context, manifest.redraw(&read()?)?)?
        }
    };
    Output { out }.write(if format == Format::Json { &json } else { &text })?;
    Ok(Outcome::Fine)
}

fn census(path: &Path, args: CensusArgs) -> Result<Header> {
    // The address is written into the snapshot, so it may hold no secret.
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
    };
    let registry = Url::parse(&args.registry).ok().filter(is_plain);
    let registry = registry.ok_or_else(|| {
        Error::Usage(
            "--registry must be an http or https URL, with no user, password or query".into(),
        )
    })?;
    if path.exists() && !args.force {
        return Err(Error::Usage(format!(
            "{} exists. Name another with --snapshot, or use --force",
            path.display()
        )));
    }
    let contact = choose_contact(args.contact, None)?;
    let pause = Duration::from_millis(args.pause.into());
    let census = Census {
        registry,
        contact,
        pause,
        retries: args.retries,
        restart: args.restart,
        now: now()?,
    };
    block_on(async { Ok(census.take(path, note).await?.header) })
}

fn describe_census(header: &Header, path: &Path) -> String {
    let Header {
        deprecated,
        repeated,
        nameless,
        ..
    } = header;
    let (servers, pages) = (count(header.entries, "server"), count(header.pages, "page"));
    let mut out = format!("{servers} in {pages}, saved as {}\n", path.display());
    let _ = writeln!(
        out,
        "{deprecated} deprecated; {repeated} repeated and {nameless} nameless rows left out"
    );
    let _ = writeln!(
        out,
        "{} with {CROWDED} or more entries",
        count(header.crowded_hosts.len(), "host")
    );
    for (host, entries) in &header.crowded_hosts {
        let _ = writeln!(out, "  {entries:>6}  {}", label(host));
    }
    out
}

impl DrawArgs {
    fn design(&self) -> Design {
        let filters = Filters {
            ecosystems: self.ecosystem.iter().cloned().collect(),
            transports: self.transport.iter().copied().collect(),
            statuses: self.status.iter().copied().collect(),
            without_crowded_hosts: self.without_crowded_hosts,
        };
        Design {
            method: Method::Sha256Rank,
            seed: self.seed.clone(),
            size: self.size as usize,
            filters,
            pinned: self.pin,
        }
    }
}

impl Destination {
    /// Returns the result as text and as JSON.
    fn write(
        &self,
        context: &Context,
        (manifest, entries): (Manifest, Vec<Entry>),
    ) -> Result<(String, String)> {
        let servers: BTreeMap<_, _> = entries
            .iter()
            .map(|entry| (&entry.name, entry.written()))
            .collect();
        let folder = context.folder.join(&self.into);
        let files = [
            (
                folder.join("servers.json"),
                pretty(&BTreeMap::from([("mcpServers", servers)])),
            ),
            (folder.join("manifest.json"), pretty(&manifest)),
        ];
        let differs = |(path, text): &&(PathBuf, String)| {
            std::fs::read(path).is_ok_and(|old| old != text.as_bytes())
        };
        if let Some((path, _)) = files.iter().find(differs).filter(|_| !self.force) {
            return Err(Error::Usage(format!(
                "{} exists, and differs. Name another folder with --into, or use --force",
                path.display()
            )));
        }
        files
            .iter()
            .try_for_each(|(path, text)| write_file(path, text))?;

        let untestable = manifest
            .drawn
            .iter()
            .filter(|one| one.not_testable.is_some())
            .count();
        let text = format!(
            "drew {} of {} with seed {:?}; {untestable} not testable\nframe {}\nwrote {} and {}\n",
            manifest.design.size,
            count(manifest.frame_size, "server"),
            label(&manifest.design.seed),
            manifest.frame_hash,
            files[0].0.display(),
            files[1].0.display(),
        );
        let [_, (_, json)] = files;
        Ok((text, json))
    }
}
