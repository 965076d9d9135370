//! Starts the live sides of a comparison, and repairs them, with one set of settings if any will do.

use futures_util::future::join_all;

use super::live::{LiveSide, SideError};
use super::settings::StartSettings;
use crate::capture::{ProbeResult, Status};
use crate::probe::{ProbePlan, Prober};
use crate::scan::{Effort, Trial};
use crate::text::{inert, label, shorten};
use crate::watchlist::Entry;

/// Enough to see most variation. More are made where the sides differ.
pub const FIRST_PROBES: usize = 2;
const MAX_DETAIL_CHARACTERS: usize = 600;

pub struct StartedSide<'a> {
    pub side: &'a LiveSide,
    entry: Entry,
    pub result: ProbeResult,
}

impl<'a> StartedSide<'a> {
    async fn start(prober: &Prober, side: &'a LiveSide, entry: Entry) -> Self {
        let plan = ProbePlan::Comparison {
            version: side.version_to_install(),
            probes: FIRST_PROBES,
            with_startup: true,
        };
        let result = prober.probe(&entry, plan).await;
        Self {
            side,
            entry,
            result,
        }
    }

    pub fn settings(&self) -> StartSettings {
        self.side.settings_in(&self.entry)
    }

    fn lists_tools(&self) -> bool {
        let surface = self.result.surface();
        surface.is_some_and(|surface| !surface.tools().is_empty())
    }

    fn needs_repair(&self) -> bool {
        let cannot_be_helped = matches!(
            self.result.fetch_status,
            Status::Skipped | Status::NotInstalled | Status::PackageMissing | Status::NotTestable
        );
        self.side.can_be_repaired() && !self.lists_tools() && !cannot_be_helped
    }

    /// Probes until it has this many answers. Returns whether it got any more.
    pub async fn probe_up_to(&mut self, prober: &Prober, probes: usize) -> bool {
        let missing = probes.saturating_sub(self.result.samples.probes);
        if missing == 0 {
            return false;
        }
        let plan = ProbePlan::Comparison {
            version: self.side.version_to_install(),
            probes: missing,
            with_startup: false,
        };
        let more = prober.probe(&self.entry, plan).await;
        if more.surface().is_none() {
            let status = more.fetch_status;
            let warning = format!("a further probe, to see what varies, failed ({status})");
            self.result.warnings.push(warning);
            return false;
        }
        self.result.samples.merge(&more.samples);
        true
    }

    pub fn failure(&self) -> SideError {
        let status = self.result.fetch_status;
        let detail = self.result.fetch_detail.as_deref().unwrap_or_default();
        let may_need_settings = matches!(
            status,
            Status::NeedsCredentials | Status::PrintedUsage | Status::StartedHttpServer
        );
        let hint = match (may_need_settings, self.result.capture.is_hosted()) {
            (false, _) => "",
            (true, false) => ". Give it what it needs with --env or --arg",
            (true, true) => ". Give it what it needs with --header",
        };
        SideError::NoAnswer {
            side: label(&self.side.written),
            status,
            detail: inert(&shorten(
                detail.trim_end_matches('.'),
                MAX_DETAIL_CHARACTERS,
            )),
            hint,
        }
    }
}

pub struct Starter<'p> {
    pub prober: &'p Prober,
    /// What the user gave. Every start has these.
    pub given: &'p StartSettings,
    /// Is told of each side's first start.
    pub on_started: &'p dyn Fn(&str, &ProbeResult),
}

impl Starter<'_> {
    /// `inherited` are the settings of a watched server that is one of the sides.
    pub async fn start_all<'a>(
        &self,
        sides: &[&'a LiveSide],
        inherited: StartSettings,
    ) -> Vec<StartedSide<'a>> {
        let shared = inherited.with(self.given);
        let start = async |side: &&'a LiveSide| {
            let settings = if side.is_watched() {
                self.given
            } else {
                &shared
            };
            let started = StartedSide::start(self.prober, side, side.entry_with(settings)).await;
            (self.on_started)(&side.written, &started.result);
            started
        };
        let mut started = join_all(sides.iter().map(&start)).await;

        for index in 0..started.len() {
            if !started[index].needs_repair() {
                continue;
            }
            self.repair(&mut started[index]).await;
            if !started[index].lists_tools() {
                continue;
            }
            let repaired = started[index].settings();
            for other in (0..started.len()).filter(|other| *other != index) {
                self.adopt(&mut started[other], &repaired).await;
            }
        }
        started
    }

    /// Another server's arguments may be what stops this one, so the second choice leaves them out.
    fn choices(&self, side: &LiveSide, settings: &StartSettings) -> Vec<Entry> {
        let mut entries = vec![
            side.entry_with(&settings.clone().with(self.given)),
            side.entry_with(&settings.only_variables().with(self.given)),
        ];
        entries.dedup_by_key(|entry| entry.digest());
        entries
    }

    async fn repair(&self, started: &mut StartedSide<'_>) {
        for entry in self.choices(started.side, &started.settings()) {
            let trial = Trial::run(self.prober, &entry, Effort::Repair).await;
            let surface = trial.probe_result.surface();
            let lists_tools = surface.is_some_and(|surface| !surface.tools().is_empty());
            let has_first_answer = surface.is_some() && started.result.surface().is_none();
            if lists_tools || has_first_answer {
                *started = StartedSide::start(self.prober, started.side, trial.entry).await;
            } else if started.result.surface().is_none() {
                // The furthest try says best why it does not start.
                started.result = trial.probe_result;
            }
            if started.lists_tools() {
                return;
            }
        }
    }

    /// Starts a side with what the other one needed. It keeps its own settings if those stop it.
    async fn adopt(&self, started: &mut StartedSide<'_>, settings: &StartSettings) {
        let mut first_failure = None;
        for entry in self.choices(started.side, settings) {
            if entry.digest() == started.entry.digest() {
                break;
            }
            let tried = StartedSide::start(self.prober, started.side, entry).await;
            if tried.lists_tools() {
                *started = tried;
                return;
            }
            first_failure.get_or_insert(tried);
        }
        // Its own repair then goes on from these settings, so that the result may suit both.
        if let Some(tried) = first_failure
            && started.needs_repair()
            && (tried.result.surface().is_some() || started.result.surface().is_none())
        {
            *started = tried;
        }
    }
}
