//! One server's probe: prepare it, list it, and list it again where that explains a difference.

use chrono::Utc;

use super::Prober;
use super::plan::ProbePlan;
use super::prepare::{Preparation, PreparedServer};
use super::startup::add_startup;
use crate::activity::Activity;
use crate::capture::{Failure, LastAnswer, ProbeResult, Status};
use crate::mcp::ServerListing;
use crate::mcp::web::address;
use crate::surface::Surface;
use crate::surface::mask::{PROBES_TO_BE_SURE, Settled};
use crate::watchlist::{Entry, Target};

/// Enough to see most variation in a first answer. The rest is found on the day that it shows.
const PROBES_AT_FIRST: usize = 2;
/// A release may reach only some starts at first. Seen on its own day, it is known as the cause later.
const PROBES_AFTER_RELEASE: usize = 8;

#[derive(PartialEq)]
enum Attempt {
    First,
    Retry,
}

pub struct ServerProbe<'a> {
    prober: &'a Prober,
    entry: &'a Entry,
    plan: ProbePlan<'a>,
    /// The entry's target, with its variables expanded.
    target: Target,
    /// Filled in as the probe goes.
    result: ProbeResult,
}

impl<'a> ServerProbe<'a> {
    pub fn new(prober: &'a Prober, entry: &'a Entry, plan: ProbePlan<'a>) -> Self {
        let (target, passed) = prober.settings.variables.expand_target(&entry.target);
        let mut result = ProbeResult::unseen(entry, Status::Ok, "");
        result.fetch_detail = None;
        result.capture.rewritten = entry.target.rewritten_digest();
        result.capture.variables = target.supplied_names();
        result.capture.passed = passed;
        result.capture.network = entry.network || matches!(target, Target::Endpoint(_));
        Self {
            prober,
            entry,
            plan,
            target,
            result,
        }
    }

    pub async fn run(mut self) -> ProbeResult {
        let mut outcome = self.attempt(Attempt::First).await;
        if let Err(failure) = &outcome
            && self.plan.retries_after(failure)
        {
            let first_status = failure.status;
            outcome = self.attempt(Attempt::Retry).await;
            let second_status = match &outcome {
                Ok(()) => Status::Ok,
                Err(failure) => failure.status,
            };
            self.result.attempts.extend([first_status, second_status]);
        }
        if let Err(failure) = outcome {
            self.record_failure(failure);
        }
        self.result
    }

    fn record_failure(&mut self, failure: Failure) {
        let redact = |text| self.prober.scrub_failure_text(text);
        let outcome = Failure::new(failure.status, redact(failure.detail));
        self.result.discard_answers(outcome);
        self.result.printed = redact(failure.printed);
        self.result.challenge = failure.challenge.map(redact);
        self.result.http_status = failure.http_status;
    }

    async fn attempt(&mut self, attempt: Attempt) -> Result<(), Failure> {
        if let Some(reason) = self.reason_to_skip() {
            return Err(Failure::new(Status::Skipped, reason));
        }
        let version = self.plan.pinned_version();
        let job_slots = &self.prober.job_slots;
        let server;
        let _job_slot;
        if matches!(self.target, Target::Endpoint(_)) {
            // An endpoint waits for its turn at its host without taking up a slot.
            server = self.prepare(version).await?;
            _job_slot = job_slots.acquire().await;
        } else {
            _job_slot = job_slots.acquire().await;
            server = self.prepare(version).await?;
        }

        let _activity = Activity::begin(format!("{} to answer", self.plan.subject(self.entry)));
        let listing = match self.list_first(&server).await {
            Ok(listing) => listing,
            Err(failure) => {
                if attempt == Attempt::Retry || !self.plan.retries_after(&failure) {
                    self.observe_startup(&server, failure.status).await;
                }
                return Err(failure);
            }
        };
        self.result.warnings = listing.warnings;
        self.result.capture.session = Some(listing.session);
        self.result.samples.add(listing.surface);

        // The extra start comes after the others, whose times may be compared with what they served.
        match self.plan {
            ProbePlan::Trial { .. } => self.observe_startup(&server, Status::Ok).await,
            ProbePlan::Release { .. } | ProbePlan::Past(_) => {
                self.confirm(&server, None).await;
            }
            ProbePlan::Comparison { .. } => {
                // The other side was served at another time of day, which this may explain.
                self.result.clock = Some(Utc::now());
                self.confirm(&server, None).await;
                self.observe_startup(&server, Status::Ok).await;
            }
            ProbePlan::Watch(last_seen) => {
                let previous = last_seen.answer.as_ref();
                let differs = self.confirm(&server, previous).await;
                self.observe_startup(&server, Status::Ok).await;
                drop(server);
                if differs && let Some(previous) = previous {
                    self.result.control = self.list_control(previous).await;
                }
            }
        }
        self.result.require_storable()
    }

    async fn observe_startup(&mut self, server: &PreparedServer<'_>, status: Status) {
        if !self.plan.observes_startup(status) {
            return;
        }
        let previous = match self.plan {
            ProbePlan::Watch(last_seen) => last_seen.startup.as_ref(),
            _ => None,
        };
        add_startup(&mut self.result, self.prober, server, previous).await;
    }

    async fn list_first(&mut self, server: &PreparedServer<'_>) -> Result<ServerListing, Failure> {
        let first = server.list(self.prober).await;
        let (Err(failure), ProbePlan::Past(_)) = (&first, self.plan) else {
            return first;
        };
        let second = server.list(self.prober).await;
        let second_status = second.as_ref().map_or_else(|it| it.status, |_| Status::Ok);
        self.result.attempts.extend([failure.status, second_status]);
        second
    }

    fn reason_to_skip(&self) -> Option<String> {
        if self.entry.disabled {
            return Some("its entry is disabled".to_owned());
        }
        if !self.result.capture.network {
            return None;
        }
        let settings = &self.prober.settings;
        let option = if settings.no_remote {
            "--no-remote"
        } else if settings.cache.offline && !is_on_local_network(&self.target) {
            "--offline"
        } else {
            return None;
        };
        if self.entry.network {
            Some(format!("it asks for the network ({option})"))
        } else {
            Some(format!("it is a hosted endpoint ({option})"))
        }
    }

    /// With `version`, that version of the package is installed in place of the entry's own.
    async fn prepare(&mut self, version: Option<&str>) -> Result<PreparedServer<'a>, Failure> {
        let mut preparation = Preparation {
            prober: self.prober,
            entry: self.entry,
            plan: self.plan,
            result: &mut self.result,
        };
        preparation.prepare(&self.target, version).await
    }

    /// Lists again until drift can be told from a server that varies by itself. Returns whether a
    /// difference from the previous answer remains.
    async fn confirm(
        &mut self,
        server: &PreparedServer<'_>,
        previous: Option<&LastAnswer>,
    ) -> bool {
        let kept = previous.map(LastAnswer::kept);
        let first_answered_at = Utc::now();
        while self.result.require_storable().is_ok() {
            let settled = self.result.settle(kept, self.prober.settings.now);
            if settled.needs_machine_clock && self.result.clock.is_none() {
                self.result.clock = Some(first_answered_at);
                continue;
            }
            let differs =
                previous.is_some_and(|answer| !settled.surface.agrees_with(&answer.surface));
            if self.result.samples.probes >= self.probes_wanted(&settled, previous, differs) {
                return differs;
            }
            match server.list(self.prober).await {
                Ok(listing) => self.result.samples.add(listing.surface),
                Err(failure) => {
                    self.warn("a further probe, to see what varies,", &failure);
                    return differs;
                }
            }
        }
        false
    }

    fn probes_wanted(
        &self,
        settled: &Settled,
        previous: Option<&LastAnswer>,
        differs: bool,
    ) -> usize {
        if let ProbePlan::Past(past) = self.plan {
            let is_expected = self.result.surface().map(Surface::digest) == past.expected;
            let starts = if is_expected { 1 } else { past.starts };
            return starts.max(settled.probes_wanted);
        }
        if let ProbePlan::Comparison { probes, .. } = self.plan {
            return probes.max(settled.probes_wanted);
        }
        let now = &self.result.capture;
        let for_the_occasion = match previous.map(|answer| &answer.capture) {
            None => PROBES_AT_FIRST,
            Some(before) if before.entry != now.entry && differs => PROBES_AT_FIRST,
            Some(before) if before.version() != now.version() && !now.is_hosted() => {
                PROBES_AFTER_RELEASE
            }
            Some(_) if differs => PROBES_TO_BE_SURE,
            Some(_) => 1,
        };
        for_the_occasion.max(settled.probes_wanted)
    }

    /// If the version and the dependencies have both moved, lists the previous version with
    /// today's dependencies. That shows which of the two caused each change.
    async fn list_control(&mut self, previous: &LastAnswer) -> Option<Surface> {
        let before = &previous.capture;
        let now = &self.result.capture;
        let previous_version = &before.package.as_ref()?.version;
        let is_same_entry = before.entry == now.entry;
        let both_moved =
            before.version() != now.version() && before.dependencies != now.dependencies;
        if !is_same_entry || !both_moved {
            return None;
        }
        match self.list_version(previous_version).await {
            Ok(surface) => Some(surface),
            Err(failure) => {
                let what = "the previous version, tried with today's dependencies,";
                self.warn(what, &failure);
                None
            }
        }
    }

    async fn list_version(&self, version: &str) -> Result<Surface, Failure> {
        // A probe of its own, so that this version's details stay out of the result.
        let mut probe = ServerProbe::new(self.prober, self.entry, self.plan);
        let server = probe.prepare(Some(version)).await?;
        let listing = server.list(self.prober).await?;
        Ok(listing.surface)
    }

    fn warn(&mut self, what: &str, failure: &Failure) {
        let warning = format!("{what} failed ({})", failure.status);
        self.result.warnings.push(warning);
    }
}

fn is_on_local_network(target: &Target) -> bool {
    let Target::Endpoint(endpoint) = target else {
        return false;
    };
    address::parse(&endpoint.url).is_ok_and(|url| address::is_plainly_private(&url))
}
