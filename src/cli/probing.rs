//! What every command that probes shares: its options, the event loop, Ctrl-C and the progress bar.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use futures_util::future::join_all;
use indicatif::{ProgressBar, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};

use super::{BaselineOption, Context, Error, Result};
use crate::capture::{Capture, ProbeResult, Shard};
use crate::dataset::{Dataset, LastSeenIndex};
use crate::json::FormatVersion;
use crate::package::CacheSettings;
use crate::probe::{Plan, Prober, Settings};
use crate::text::label;
use crate::watchlist::{Entry, Source, Variables, Watchlist};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum SandboxChoice {
    Auto,
    None,
}

#[derive(clap::Args)]
pub struct ConfigOption {
    /// The watchlist; may be repeated [default: servers.json]
    #[arg(long, value_name = "FILE")]
    pub config: Vec<PathBuf>,
}

impl ConfigOption {
    pub fn paths(&self, context: &Context) -> Vec<PathBuf> {
        match &self.config[..] {
            [] if context.folder.as_os_str() == "." => vec!["servers.json".into()],
            [] => vec![context.folder.join("servers.json")],
            given => given.iter().map(|path| context.input(path)).collect(),
        }
    }

    pub fn load(&self, context: &Context) -> Result<Watchlist> {
        load_watchlist(&self.paths(context))
    }
}

pub fn load_watchlist(paths: &[PathBuf]) -> Result<Watchlist> {
    let mut watchlist = Watchlist::load(paths)?;
    crate::toolprint::apply_tier_files(&mut watchlist, paths)?;
    Ok(watchlist)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Probing")]
pub struct ProbeOptions {
    #[command(flatten)]
    pub config: ConfigOption,
    #[command(flatten)]
    pub baseline: BaselineOption,
    /// Probe only this server; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Probe only the entries that are new or differ from those in this older watchlist
    #[arg(long, value_name = "FILE")]
    changed_from: Option<PathBuf>,
    /// The most servers at a time; fewer start while the processors are busy
    #[arg(long, short, default_value_t = 96, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    /// Seconds to wait for each reply after the first
    #[arg(long, value_name = "SECONDS", default_value = "15", value_parser = seconds)]
    timeout: Duration,
    /// Seconds to wait for the first reply, not counting the install
    #[arg(long, value_name = "SECONDS", default_value = "90", value_parser = seconds)]
    startup_timeout: Duration,
    /// `none` runs servers with your own access to files and the network
    #[arg(long, value_enum, default_value_t = SandboxChoice::Auto)]
    sandbox: SandboxChoice,
    /// Skip hosted endpoints, and entries that ask for the network
    #[arg(long)]
    no_remote: bool,
    /// Use installed packages only, and skip what lies beyond the local network
    #[arg(long)]
    offline: bool,
    /// Fill ${NAME} from the real environment; may be repeated
    #[arg(long, value_name = "NAME")]
    pass_env: Vec<String>,
    /// A URL for the User-Agent, at which operators can reach you [default: the watchlist's watch.contact]
    #[arg(
        long,
        value_name = "URL",
        env = "DRIFTLOG_CONTACT",
        hide_env_values = true
    )]
    contact: Option<String>,
    /// The package cache [default: ~/.cache/driftlog]
    #[arg(
        long,
        value_name = "DIR",
        env = "DRIFTLOG_CACHE",
        hide_env_values = true
    )]
    cache: Option<PathBuf>,
    /// The size to which the cache is pruned after a run
    #[arg(
        long,
        value_name = "MB",
        env = "DRIFTLOG_CACHE_MB",
        default_value_t = 8000,
        hide_env_values = true
    )]
    cache_size: u32,
    /// toolprint's; driftlog always connects
    #[arg(long, hide = true)]
    pub connect: bool,
    /// toolprint's; driftlog never asks
    #[arg(long = "yes", short = 'y', hide = true)]
    _yes: bool,
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text
        .trim_end_matches('s')
        .parse()
        .ok()
        .filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("write seconds, from above 0 to 86400")
}

/// It goes into the User-Agent. An empty option, as an unset variable in a workflow gives, is none.
pub fn choose_contact(option: Option<String>, default: Option<String>) -> Result<Option<String>> {
    let contact = option.filter(|contact| !contact.is_empty()).or(default);
    if contact
        .as_ref()
        .is_some_and(|contact| !contact.bytes().all(|byte| byte.is_ascii_graphic()))
    {
        return Err(Error::Usage(
            "the contact must be a URL, in ASCII and without spaces".into(),
        ));
    }
    Ok(contact)
}

impl ProbeOptions {
    /// Whether some of the watchlist is left out, so that the run says nothing about it.
    pub fn is_partial(&self) -> bool {
        !self.only.is_empty() || self.changed_from.is_some()
    }

    pub fn select<'w>(
        &self,
        context: &Context,
        watchlist: &'w Watchlist,
    ) -> Result<Vec<&'w Entry>> {
        let only = self.only.iter().flat_map(|name| {
            if watchlist.get(name).is_some() {
                vec![&**name]
            } else {
                name.split(',').collect()
            }
        });
        let only: Vec<&str> = only.collect();
        if let Some(unknown) = only.iter().find(|name| watchlist.get(name).is_none()) {
            return Err(unknown_server(
                unknown,
                watchlist.entries.iter().map(|entry| &*entry.name),
            ));
        }
        // An older list that does not parse vouches for nothing, so then everything has changed.
        let older = self
            .changed_from
            .as_ref()
            .map(|path| Source::read(&context.input(path)))
            .transpose()?;
        let older = older
            .and_then(|source| Watchlist::parse(&[source]).ok())
            .unwrap_or_default();
        let is_unchanged = |entry: &Entry| {
            older
                .get(&entry.name)
                .is_some_and(|old| (old.digest(), old.disabled) == (entry.digest(), entry.disabled))
        };
        Ok(watchlist
            .entries
            .iter()
            .filter(|entry| {
                (only.is_empty() || only.contains(&&*entry.name)) && !is_unchanged(entry)
            })
            .collect())
    }

    fn settings(
        &self,
        context: &Context,
        dataset: &Dataset,
        contact: Option<String>,
        now: DateTime<Utc>,
    ) -> Result<Settings> {
        let mut variables = BTreeMap::new();
        for name in &self.pass_env {
            let unset = |_| {
                Error::Usage(format!(
                    "--pass-env {}: no such variable is set. Export it, or leave the option out",
                    name.split('=').next().unwrap_or_default()
                ))
            };
            variables.insert(name.clone(), std::env::var(name).map_err(unset)?);
        }
        let contact = choose_contact(self.contact.clone(), contact)?;
        let caches = std::env::var_os("XDG_CACHE_HOME")
            .filter(|path| !path.is_empty())
            .map(PathBuf::from);
        let caches = caches
            .or_else(|| Some(std::env::home_dir()?.join(".cache")))
            .unwrap_or_else(std::env::temp_dir);
        let folder = self
            .cache
            .clone()
            .unwrap_or_else(|| caches.join("driftlog"));
        Ok(Settings {
            now,
            jobs: self.jobs.into(),
            timeout: self.timeout,
            startup_timeout: self.startup_timeout,
            sandboxed: self.sandbox == SandboxChoice::Auto,
            no_remote: self.no_remote,
            contact,
            variables: Variables(variables),
            cache: CacheSettings {
                folder,
                max_bytes: u64::from(self.cache_size) << 20,
                offline: self.offline,
            },
            dataset: dataset.folder.clone(),
            private_files: [dataset.private_files(), self.config.paths(context)].concat(),
        })
    }

    /// Gives `work` a prober. Ctrl-C drops the work, which ends every process that it started.
    pub fn with_prober<T>(
        &self,
        context: &Context,
        (watchlist, entries): (&Watchlist, &[&Entry]),
        now: DateTime<Utc>,
        work: impl AsyncFnOnce(&Prober) -> Result<T>,
    ) -> Result<T> {
        let settings = self.settings(
            context,
            &context.dataset(&self.baseline)?,
            watchlist.contact.clone(),
            now,
        )?;
        block_on(async {
            let prober = Prober::new(settings, entries).await?;
            let result = work(&prober).await;
            prober.prune();
            result
        })
    }

    /// The daily probe.
    pub fn capture(
        &self,
        context: &Context,
        (watchlist, entries): (&Watchlist, &[&Entry]),
        pasts: &LastSeenIndex,
        shard: Option<Shard>,
        now: DateTime<Utc>,
    ) -> Result<Capture> {
        let servers = self.with_prober(context, (watchlist, entries), now, async |prober| {
            let progress = Progress::new(entries.len());
            let probe = async |entry: &&Entry| {
                let probed = prober
                    .probe(entry, Plan::Watch(&pasts.servers[&entry.name]))
                    .await;
                progress.done(&entry.name, &probed);
                (entry.name.clone(), probed)
            };
            Ok(join_all(entries.iter().map(&probe))
                .await
                .into_iter()
                .collect())
        })?;
        Ok(Capture {
            format: FormatVersion,
            at: now,
            after: pasts.newest.clone(),
            shard,
            partial: self.is_partial(),
            servers,
        })
    }
}

/// Runs on this thread, because the sandbox dies with the thread that started it.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    // Each running server takes several descriptors, and the usual soft limit is 1,024.
    let files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    let current = Some(files.maximum.unwrap_or(u64::MAX).min(16_384)).max(files.current);
    let _ = rustix::process::setrlimit(
        rustix::process::Resource::Nofile,
        rustix::process::Rlimit { current, ..files },
    );

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Error::Runtime)?;
    let result = runtime.block_on(async {
        let listen = |kind| signal(kind).map_err(Error::Runtime);
        let (mut hangup, mut interrupt) = (
            listen(SignalKind::hangup())?,
            listen(SignalKind::interrupt())?,
        );
        let mut terminate = listen(SignalKind::terminate())?;
        tokio::select! {
            result = work => result,
            _ = hangup.recv() => Err(Error::Interrupted(1)),
            _ = interrupt.recv() => Err(Error::Interrupted(2)),
            _ = terminate.recv() => Err(Error::Interrupted(15)),
        }
    });
    // A name look-up that hangs must not hold up the exit.
    runtime.shutdown_background();
    result
}

pub fn unknown_server<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let nearest = known.min_by_key(|known| strsim::levenshtein(&label(known), &label(name)));
    let hint = nearest
        .map(|nearest| format!(". Did you mean {:?}?", label(nearest)))
        .unwrap_or_default();
    Error::Usage(format!("there is no server {:?}{hint}", label(name)))
}

/// Drawn only where stderr is a terminal.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(total: usize) -> Self {
        let style =
            ProgressStyle::with_template("probing {bar:30} {pos}/{len} {elapsed} {wide_msg}");
        let bar = ProgressBar::new(total as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self(bar)
    }

    pub fn done(&self, name: &str, probed: &ProbeResult) {
        self.0
            .set_message(format!("{} {}", label(name), probed.fetch_status));
        self.0.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
