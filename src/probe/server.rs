//! One server's probe: prepare it, list it, and list it again where that is needed to explain a difference.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};

use super::Prober;
use super::diagnose::{diagnose, printed, steady};
use super::job::JobBuilder;
use crate::capture::{Failure, LastSeen, ProbeResult, Status};
use crate::mcp::web::{Site, address};
use crate::mcp::{self, ConnectionSettings, Listing, Scrub};
use crate::package::Installed;
use crate::sandbox::Job;
use crate::surface::Surface;
use crate::surface::mask::{PROBES_TO_UNMASK, Settled, settle};
use crate::watchlist::launcher::{Launch, PackageSpec, recognise};
use crate::watchlist::{Entry, Program, Target, Transport};

/// How far a probe goes.
#[derive(Clone, Copy)]
pub enum Plan<'a> {
    /// The daily probe: one retry, and further probes where the answer differs from the previous one.
    Watch(&'a LastSeen),
    /// One listing. A transient failure is tried again only with `retry`.
    Once { retry: bool },
    /// A past release, with its dependencies as of a date, listed twice to see what varies.
    Release {
        version: &'a str,
        as_of: DateTime<Utc>,
    },
}

/// A server that can be listed as often as needed.
enum Ready<'p> {
    Program {
        job: Job,
        terms: ConnectionSettings,
        installed: Option<Box<Installed>>,
    },
    Endpoint {
        site: Box<Site<'p>>,
        transport: Transport,
        terms: ConnectionSettings,
    },
}

pub(super) struct Probe<'p> {
    prober: &'p Prober,
    entry: &'p Entry,
    plan: Plan<'p>,
    target: Target,
    probed: ProbeResult,
}

impl<'p> Probe<'p> {
    pub fn new(prober: &'p Prober, entry: &'p Entry, plan: Plan<'p>) -> Self {
        let (target, passed) = prober.settings.variables.expand_target(&entry.target);
        let mut probed = ProbeResult {
            fetch_detail: None,
            ..ProbeResult::unseen(entry, Status::Ok, "")
        };
        probed.capture.variables = entry.target.supplied_names();
        probed.capture.passed = passed;
        probed.capture.network = entry.network || matches!(target, Target::Endpoint(_));
        Self {
            prober,
            entry,
            plan,
            target,
            probed,
        }
    }

    pub async fn run(mut self) -> ProbeResult {
        let failed_last_time =
            |status| matches!(self.plan, Plan::Watch(past) if past.status == Some(status));
        let may_retry = !matches!(self.plan, Plan::Once { retry: false });
        // A time-out that was there yesterday is not transient, and waiting twice would double its cost.
        let retries_timeout = !failed_last_time(Status::Timeout);
        let mut outcome = self.attempt().await;
        if let Err(failure) = &outcome
            && failure.transient
            && may_retry
            && (failure.status != Status::Timeout || retries_timeout)
        {
            self.probed.attempts.push(failure.status);
            outcome = self.attempt().await;
            self.probed.attempts.push(
                outcome
                    .as_ref()
                    .err()
                    .map_or(Status::Ok, |failure| failure.status),
            );
        }
        if let Err(Failure {
            status,
            mut detail,
            challenge,
            mut printed,
            http_status,
            ..
        }) = outcome
        {
            self.prober.scrub_detail(&mut printed);
            self.probed.printed = printed;
            self.probed.http_status = http_status;
            self.prober.scrub_detail(&mut detail);
            (self.probed.fetch_status, self.probed.fetch_detail) = (status, Some(detail));
            self.probed.challenge = challenge.map(|mut scheme| {
                self.prober.scrub_detail(&mut scheme);
                scheme
            });
        }
        self.probed
    }

    async fn attempt(&mut self) -> Result<(), Failure> {
        self.refuse_skipped()?;
        let pin = match self.plan {
            Plan::Release { version, .. } => Some(version),
            _ => None,
        };
        // An endpoint waits for its host before it takes up one of the jobs.
        let mut job_slot = None;
        if !matches!(self.target, Target::Endpoint(_)) {
            job_slot = self.prober.jobs.acquire().await.ok();
        }
        let ready = self.prepare(pin).await?;
        if job_slot.is_none() {
            job_slot = self.prober.jobs.acquire().await.ok();
        }
        let _job_slot = job_slot;

        let first = self.list(&ready).await?;
        self.probed.warnings = first.warnings;
        self.probed.capture.session = Some(first.session);
        self.probed.samples.add(first.surface);
        if let Plan::Watch(past) = self.plan {
            let differs = self.confirm(&ready, past).await;
            drop(ready);
            if differs {
                self.probed.control = self.control(past).await;
            }
        } else if pin.is_some() {
            self.confirm(&ready, &LastSeen::default()).await;
        }
        Ok(())
    }

    fn refuse_skipped(&self) -> Result<(), Failure> {
        let settings = &self.prober.settings;
        let is_local = matches!(&self.target, Target::Endpoint(endpoint)
            if address::parse(&endpoint.url).is_ok_and(|url| address::is_plainly_private(&url)));
        let what = if self.entry.network {
            "it asks for the network"
        } else {
            "it is a hosted endpoint"
        };
        let why = match self.probed.capture.network {
            _ if self.entry.disabled => "its entry is disabled".to_owned(),
            true if settings.no_remote => format!("{what} (--no-remote)"),
            true if settings.cache.offline && !is_local => format!("{what} (--offline)"),
            _ => return Ok(()),
        };
        Err(Failure::new(Status::Skipped, why))
    }

    fn terms(&self, scrub: Scrub) -> ConnectionSettings {
        let settings = &self.prober.settings;
        let previous = match self.plan {
            Plan::Watch(past) => past
                .answer
                .as_ref()
                .and_then(|answer| answer.capture.session.as_ref()),
            _ => None,
        };
        ConnectionSettings {
            startup_timeout: self.entry.timeout.unwrap_or(settings.startup_timeout),
            timeout: self.entry.timeout.unwrap_or(settings.timeout),
            was_modern: previous
                .is_some_and(|session| session.era() == crate::capture::Era::Modern),
            memory: self.prober.memory.clone(),
            scrub,
        }
    }

    async fn prepare(&mut self, pin: Option<&str>) -> Result<Ready<'p>, Failure> {
        match self.target.clone() {
            Target::Unusable { reason, .. } => Err(Failure::new(Status::NotTestable, reason)),
            Target::Program(program) => self.prepare_program(&program, pin).await,
            Target::Endpoint(endpoint) => {
                let terms = self.terms(self.prober.secrets.clone());
                let site = self
                    .prober
                    .web
                    .visit(&endpoint, self.entry.from_registry, terms.timeout)
                    .await?;
                Ok(Ready::Endpoint {
                    site: Box::new(site),
                    transport: endpoint.transport,
                    terms,
                })
            }
        }
    }

    async fn prepare_program(
        &mut self,
        program: &Program,
        pin: Option<&str>,
    ) -> Result<Ready<'p>, Failure> {
        let untestable =
            |error: &dyn std::fmt::Display| Failure::new(Status::NotTestable, error.to_string());
        let launch =
            recognise(&program.command, &program.args).map_err(|error| untestable(&error))?;
        let Prober {
            sandbox,
            off_limits,
            secrets,
            runtimes,
            settings,
            ..
        } = self.prober;
        self.probed.capture.sandbox = Some(sandbox.kind());

        let job = Job {
            env: program.env.clone(),
            network: self.entry.network,
            ..Job::default()
        };
        let mut builder = JobBuilder::new(
            job,
            secrets.clone(),
            sandbox,
            off_limits,
            self.entry.folder(),
        );
        for mount in &self.entry.mounts {
            builder.mount(&settings.variables.expand(mount, &mut BTreeSet::new()))?;
        }
        if let Some(cwd) = &program.cwd {
            builder.enter(cwd)?;
        }
        let installed = match launch {
            Launch::Local { command, args } => {
                self.probed.capture.runtime = builder.local(&command, &args, runtimes).await?;
                None
            }
            Launch::Package {
                spec,
                executable,
                args,
            } => {
                let spec = pin
                    .map_or(Ok(spec.clone()), |version| spec.pinned(version))
                    .map_err(|e| untestable(&e))?;
                let installed = self.install(&spec).await?;
                builder.package(&installed, executable.as_deref(), &args)?;
                Some(Box::new(installed))
            }
        };
        Ok(Ready::Program {
            job: builder.job,
            terms: self.terms(builder.scrub),
            installed,
        })
    }

    async fn install(&mut self, spec: &PackageSpec) -> Result<Installed, Failure> {
        let as_of = match self.plan {
            Plan::Release { as_of, .. } => Some(as_of),
            _ => None,
        };
        let installed = self.prober.installer()?.install(spec, as_of).await?;
        let resolution = installed.resolution();
        self.probed.capture.package = Some(resolution.package.clone());
        self.probed.capture.dependencies = Some(resolution.dependencies.digest());
        self.probed.capture.runtime = Some(installed.runtime.label());
        self.probed.dependencies = Some(resolution.dependencies.clone());
        Ok(installed)
    }

    async fn list(&self, ready: &Ready<'_>) -> Result<Listing, Failure> {
        match ready {
            Ready::Program {
                job,
                terms,
                installed,
            } => {
                let _pass = self.prober.gate.enter().await;
                let listed = mcp::list_program(&self.prober.sandbox, job, terms).await;
                listed.map_err(|ending| Failure {
                    printed: printed(&ending),
                    ..diagnose(ending, terms, installed.as_deref(), job.network)
                })
            }
            Ready::Endpoint {
                site,
                transport,
                terms,
            } => mcp::list_endpoint(site, *transport, terms)
                .await
                .map_err(|ending| {
                    let failure = ending.fault.into_failure(terms);
                    Failure {
                        detail: steady(&failure.detail),
                        ..failure
                    }
                }),
        }
    }

    /// Lists again at adoption and on any difference, to tell drift from a server that varies. Returns
    /// whether a difference from the previous answer remains.
    async fn confirm(&mut self, ready: &Ready<'_>, past: &LastSeen) -> bool {
        let recorded = past
            .answer
            .as_ref()
            .map(|answer| (&answer.surface, &answer.masks[..]));
        loop {
            let Settled {
                surface, doubtful, ..
            } = settle(&self.probed.samples, recorded, self.prober.settings.now);
            let differs = recorded.is_some_and(|(before, _)| !surface.agrees_with(before));
            let probes = self.probed.samples.probes;
            if !((differs || recorded.is_none()) && probes < 2
                || doubtful && probes < PROBES_TO_UNMASK)
            {
                return differs;
            }
            match self.list(ready).await {
                Ok(again) => self.probed.samples.add(again.surface),
                Err(failure) => {
                    self.probed.warnings.push(format!(
                        "a further probe, to see what varies, failed ({})",
                        failure.status
                    ));
                    return differs;
                }
            }
        }
    }

    /// Where the version and the dependencies both moved: the old version, with today's dependencies.
    async fn control(&mut self, past: &LastSeen) -> Option<Surface> {
        let (before, now) = (&past.answer.as_ref()?.capture, &self.probed.capture);
        let old_version = &before.package.as_ref()?.version;
        if before.entry != now.entry
            || before.version() == now.version()
            || before.dependencies == now.dependencies
        {
            return None;
        }
        let mut old = Probe::new(self.prober, self.entry, self.plan);
        let listed = async {
            let ready = old.prepare(Some(old_version)).await?;
            old.list(&ready).await
        };
        let note = |failure: Failure| {
            format!(
                "the previous version, tried with today's dependencies, failed ({})",
                failure.status
            )
        };
        listed
            .await
            .map_err(|failure| self.probed.warnings.push(note(failure)))
            .ok()
            .map(|listing| listing.surface)
    }
}
