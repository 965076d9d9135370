//! The extra start, among decoys and under a monitor. What the server lists in it is thrown away.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::json;

use super::Prober;
use super::prepare::PreparedServer;
use super::working_copy::root::is_source_file;
use crate::capture::{CaptureBlock, ProbeResult};
use crate::mcp::{self, ConnectionSettings};
use crate::package::Installed;
use crate::sandbox::{HOME, Job, Monitor, Sandbox, Sightings};
use crate::startup::{Startup, StartupGap, StartupRecord, bounded, hosts};
use crate::surface::Digest;
use crate::watchlist::Variables;
use crate::watchlist::launcher::Ecosystem;

/// A binary can be large, and any new build differs near its start.
const MAX_HASHED_BYTES: u64 = 4 << 20;
/// A shorter value could be part of any name by chance.
const MIN_SECRET_BYTES: usize = 4;

/// Adds the start-up to a result. The previous one is taken over if it has the same basis.
pub async fn add_startup(
    result: &mut ProbeResult,
    prober: &Prober,
    server: &PreparedServer<'_>,
    previous: Option<&StartupRecord>,
) {
    let PreparedServer::Program {
        job,
        connection,
        installed,
        ..
    } = server
    else {
        result.startup = Some(Startup::unobserved(StartupGap::Hosted));
        return;
    };
    let basis = basis_of(&result.capture, job);
    result.startup_basis = Some(basis);
    if let Some(previous) = previous
        && previous.memory.basis == Some(basis)
        && previous.startup.gap != Some(StartupGap::Unavailable)
    {
        result.startup = Some(previous.startup.clone());
        return;
    }
    let extra_start = ExtraStart {
        prober,
        job,
        connection,
        capture: &result.capture,
    };
    let mut startup = extra_start.observe().await;
    startup.install_scripts = installed.as_deref().and_then(install_scripts);
    result.startup = Some(startup);
}

/// A digest of what decides how a server starts.
fn basis_of(capture: &CaptureBlock, job: &Job) -> Digest {
    let code = match &capture.package {
        Some(package) => json!([package.integrity, capture.dependencies]),
        None => json!(program_digests(job)),
    };
    Digest::of_json(&json!({
        "entry": [Some(capture.entry), capture.rewritten],
        "passed": capture.passed,
        "sandbox": capture.sandbox,
        "version": capture.version(),
        "code": code,
        "answered": capture.session.is_some(),
    }))
}

/// A local program has no package, so the script or the binary that its entry names stands in.
fn program_digests(job: &Job) -> Vec<Digest> {
    let mut digests = Vec::new();
    for bind in &job.binds {
        let is_program = bind.inside == job.program && bind.host.is_file();
        if is_program || is_source_file(&bind.host) {
            digests.extend(digest_of_start(&bind.host));
        }
    }
    digests
}

fn digest_of_start(path: &Path) -> Option<Digest> {
    let file = File::open(path).ok()?;
    let mut bytes = Vec::from(file.metadata().ok()?.len().to_le_bytes());
    file.take(MAX_HASHED_BYTES).read_to_end(&mut bytes).ok()?;
    Some(Digest::of_bytes(&bytes))
}

/// A wheel cannot have one, so PyPI's list is empty. What was run to build an image is not known.
fn install_scripts(installed: &Installed) -> Option<BTreeSet<String>> {
    let resolution = installed.resolution();
    if resolution.package.ecosystem == Ecosystem::Oci {
        return None;
    }
    Some(bounded(resolution.skipped_scripts.iter().cloned()))
}

struct ExtraStart<'a> {
    prober: &'a Prober,
    job: &'a Job,
    connection: &'a ConnectionSettings,
    /// That of the ordinary start.
    capture: &'a CaptureBlock,
}

#[derive(Default)]
struct MonitoredStart {
    seen: Sightings,
    has_listed: bool,
}

impl ExtraStart<'_> {
    async fn observe(&self) -> Startup {
        if matches!(self.prober.sandbox, Sandbox::None) {
            return Startup::unobserved(StartupGap::NoSandbox);
        }
        if self.job.network {
            return Startup::unobserved(StartupGap::Network);
        }
        if !self.prober.sandbox.can_monitor().await {
            return Startup::unobserved(StartupGap::Unavailable);
        }
        let _slot = self.prober.monitor_slots.acquire().await;
        let first = self.start().await;
        let failed_unexpectedly = !first.has_listed && self.capture.session.is_some();
        let mut names = first.seen.hosts.iter().flatten();
        let second = if failed_unexpectedly || names.any(|name| hosts::may_vary(name)) {
            self.start().await
        } else {
            MonitoredStart::default()
        };
        self.combine(first, second)
    }

    async fn start(&self) -> MonitoredStart {
        let Ok(monitor) = Monitor::new(self.job) else {
            return MonitoredStart::default();
        };
        let _permit = self.prober.start_gate.enter().await;
        let listed = mcp::list_program(
            &self.prober.sandbox,
            self.job,
            Some(&monitor),
            self.connection,
        )
        .await;
        MonitoredStart {
            seen: monitor.sightings(),
            has_listed: listed.is_ok(),
        }
    }

    fn combine(&self, first: MonitoredStart, second: MonitoredStart) -> Startup {
        let mut startup = Startup::default();
        if first.seen.hosts.is_some() || second.seen.hosts.is_some() {
            let [first, second] = [first.seen.hosts, second.seen.hosts]
                .map(|names| self.without_secrets(names.unwrap_or_default()));
            startup.hosts = Some(bounded(hosts::collapse(&first, &second)));
        }
        for files in [first.seen.files, second.seen.files].into_iter().flatten() {
            startup.files.get_or_insert_default().extend(files);
        }

        // What was seen counts in any case. That nothing was seen counts only for a whole start.
        let is_something = |names: &BTreeSet<String>| !names.is_empty();
        if startup.hosts.is_none() || startup.files.is_none() {
            startup.gap = Some(StartupGap::Unavailable);
        }
        if self.job.env.get("HOME").is_some_and(|home| home != HOME) {
            startup.gap.get_or_insert(StartupGap::OtherHome);
            startup.files = startup.files.filter(is_something);
        }
        if !first.has_listed && !second.has_listed {
            startup.gap.get_or_insert(StartupGap::CutShort);
            startup.hosts = startup.hosts.filter(is_something);
            startup.files = startup.files.filter(is_something);
        }
        startup
    }

    fn without_secrets(&self, hosts: BTreeSet<String>) -> BTreeSet<String> {
        let variables = &self.prober.settings.variables;
        let redact = |host| redact_host(host, variables, &self.capture.passed);
        hosts.into_iter().map(redact).collect()
    }
}

/// A passed value may be part of a host's name, or hold one, as a database's URL does.
fn redact_host(mut host: String, variables: &Variables, passed: &BTreeSet<String>) -> String {
    for (name, value) in &variables.0 {
        let value = value.to_ascii_lowercase();
        if !passed.contains(name) || value.len() < MIN_SECRET_BYTES {
            continue;
        }
        let reference = format!("${{{name}}}");
        if value.contains(&host) {
            return reference;
        }
        host = host.replace(&value, &reference);
    }
    host
}
