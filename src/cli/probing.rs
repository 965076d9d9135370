//! What every command that probes shares: its options, and the prober that they configure.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use futures_util::future::join_all;

use super::event_loop::block_on;
use super::output::note;
use super::progress::Progress;
use super::{BaselineOption, Context, Error, Result};
use crate::capture::{Capture, Shard};
use crate::dataset::{Dataset, LastSeenIndex};
use crate::json::FormatVersion;
use crate::package::CacheSettings;
use crate::probe::{ProbePlan, ProbeSettings, Prober};
use crate::text::label;
use crate::toolprint::apply_tier_files;
use crate::watchlist::{Entry, FoundConfigs, Source, Variables, WATCHLIST_FILE, Watchlist};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum SandboxChoice {
    Auto,
    None,
}

#[derive(clap::Args)]
pub struct ConfigOption {
    /// The watchlist; may be repeated [default: servers.json, or else a client's config such as .mcp.json]
    #[arg(long, value_name = "FILE")]
    pub config: Vec<PathBuf>,
}

impl ConfigOption {
    /// The files that were given, or else those that are found in the dataset's folder.
    pub fn paths(&self, context: &Context) -> Vec<PathBuf> {
        if self.config.is_empty() {
            return in_folder(context, &FoundConfigs::in_folder(&context.folder).used);
        }
        self.config.iter().map(|path| context.input(path)).collect()
    }

    /// As [`Self::paths`], and says so where a client's config takes the place of `servers.json`.
    pub fn choose(&self, context: &Context) -> Vec<PathBuf> {
        if self.config.is_empty() {
            let found = FoundConfigs::in_folder(&context.folder);
            if found.is_of_a_client() {
                note(describe_choice(context, &found));
            }
        }
        self.paths(context)
    }

    pub fn load(&self, context: &Context) -> Result<Watchlist> {
        load_watchlist(&self.choose(context))
    }

    /// The list that `scan --add` extends. A client's config is edited only if it is named.
    pub fn to_extend(given: &[PathBuf], context: &Context) -> Vec<PathBuf> {
        if given.is_empty() {
            return in_folder(context, &[WATCHLIST_FILE.into()]);
        }
        given.iter().map(|path| context.input(path)).collect()
    }
}

fn in_folder(context: &Context, files: &[PathBuf]) -> Vec<PathBuf> {
    if context.folder.as_os_str() == "." {
        return files.to_vec();
    }
    files.iter().map(|file| context.folder.join(file)).collect()
}

fn describe_choice(context: &Context, found: &FoundConfigs) -> String {
    let list = |files: &[PathBuf]| {
        let paths = in_folder(context, files);
        let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        names.join(", ")
    };
    let mut text = format!("using {}", list(&found.used));
    if !found.unused.is_empty() {
        text += &format!(
            ". Also found, and not used: {}. Choose with --config",
            list(&found.unused)
        );
    }
    text
}

pub fn load_watchlist(paths: &[PathBuf]) -> Result<Watchlist> {
    let mut watchlist = Watchlist::load(paths)?;
    for warning in &watchlist.warnings {
        note(format_args!("warning: {warning}"));
    }
    apply_tier_files(&mut watchlist, paths)?;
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
    /// The most memory that all of one server's processes may hold
    #[arg(long, value_name = "MB", default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..))]
    max_memory: u32,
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
    /// Accepted for older scripts; driftlog always connects
    #[arg(long, hide = true)]
    pub connect: bool,
    /// Accepted for older scripts; driftlog never asks
    #[arg(long = "yes", short = 'y', hide = true)]
    _yes: bool,
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    match text.trim_end_matches('s').parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= 86_400.0 => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("write seconds, from above 0 to 86400"),
    }
}

/// The contact for the User-Agent. An unset variable in a workflow gives an empty option, which
/// counts as none.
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

    /// The entries that `--only` and `--changed-from` leave.
    pub fn select<'w>(
        &self,
        context: &Context,
        watchlist: &'w Watchlist,
    ) -> Result<Vec<&'w Entry>> {
        let mut entries: Vec<&Entry> = watchlist.entries.iter().collect();
        let only = self.only_names(watchlist)?;
        if !only.is_empty() {
            entries.retain(|entry| only.contains(&entry.name.as_str()));
        }
        if let Some(path) = &self.changed_from {
            let source = Source::read(&context.input(path))?;
            // If the older list does not parse, every entry counts as changed.
            let older = Watchlist::parse(&[source]).unwrap_or_default();
            entries.retain(|entry| {
                !older
                    .get(&entry.name)
                    .is_some_and(|old| starts_alike(old, entry))
            });
        }
        Ok(entries)
    }

    /// The servers that `--only` names. A value that is not itself a name is split at commas.
    pub fn only_names(&self, watchlist: &Watchlist) -> Result<Vec<&str>> {
        let mut names = Vec::new();
        for value in &self.only {
            match watchlist.get(value) {
                Some(_) => names.push(value.as_str()),
                None => names.extend(value.split(',')),
            }
        }
        if let Some(unknown) = names.iter().find(|name| watchlist.get(name).is_none()) {
            let known = watchlist.entries.iter().map(|entry| entry.name.as_str());
            return Err(unknown_server(unknown, known));
        }
        Ok(names)
    }

    fn passed_variables(&self) -> Result<Variables> {
        let mut values = BTreeMap::new();
        for name in &self.pass_env {
            let Ok(value) = std::env::var(name) else {
                // Someone who wrote NAME=VALUE must not see the value repeated.
                let name = name.split('=').next().unwrap_or_default();
                return Err(Error::Usage(format!(
                    "--pass-env {name}: no such variable is set. Export it, or leave the option out"
                )));
            };
            values.insert(name.clone(), value);
        }
        Ok(Variables(values))
    }

    pub fn cache_folder(&self) -> PathBuf {
        self.cache.clone().unwrap_or_else(default_cache_folder)
    }

    fn settings(
        &self,
        context: &Context,
        dataset: &Dataset,
        contact: Option<String>,
        now: DateTime<Utc>,
    ) -> Result<ProbeSettings> {
        let variables = self.passed_variables()?;
        let contact = choose_contact(self.contact.clone(), contact)?;
        Ok(ProbeSettings {
            now,
            jobs: self.jobs.into(),
            timeout: self.timeout,
            startup_timeout: self.startup_timeout,
            max_server_megabytes: self.max_memory,
            sandboxed: self.sandbox == SandboxChoice::Auto,
            no_remote: self.no_remote,
            contact,
            variables,
            cache: CacheSettings {
                folder: self.cache_folder(),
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
            if let Some(cache) = prober.used_cache() {
                context.used_cache.get_or_init(|| cache.clone());
            }
            result
        })
    }

    /// The daily probe.
    pub fn capture(
        &self,
        context: &Context,
        (watchlist, entries): (&Watchlist, &[&Entry]),
        last_seen: &LastSeenIndex,
        shard: Option<Shard>,
        now: DateTime<Utc>,
    ) -> Result<Capture> {
        let servers = self.with_prober(context, (watchlist, entries), now, async |prober| {
            let progress = Progress::new(entries.len());
            let probe = async |entry: &&Entry| {
                let probe_result = prober
                    .probe(entry, ProbePlan::Watch(&last_seen.servers[&entry.name]))
                    .await;
                progress.done(&entry.name, &probe_result);
                (entry.name.clone(), probe_result)
            };
            Ok(join_all(entries.iter().map(&probe))
                .await
                .into_iter()
                .collect())
        })?;
        Ok(Capture {
            format: FormatVersion,
            at: now,
            after: last_seen.newest_run.clone(),
            shard,
            partial: self.is_partial(),
            servers,
        })
    }
}

fn starts_alike(old: &Entry, new: &Entry) -> bool {
    old.digest() == new.digest() && old.disabled == new.disabled
}

fn default_cache_folder() -> PathBuf {
    let caches = match (std::env::var_os("XDG_CACHE_HOME"), std::env::home_dir()) {
        (Some(path), _) if !path.is_empty() => PathBuf::from(path),
        (_, Some(home)) => home.join(".cache"),
        (_, None) => std::env::temp_dir(),
    };
    caches.join("driftlog")
}

pub fn unknown_server<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let nearest = known.min_by_key(|known| strsim::levenshtein(&label(known), &label(name)));
    let hint = nearest
        .map(|nearest| format!(". Did you mean {:?}?", label(nearest)))
        .unwrap_or_default();
    Error::Usage(format!("there is no server {:?}{hint}", label(name)))
}
