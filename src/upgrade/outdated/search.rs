//! Compares a pin with its newer releases, newest first, until one has no breaking change.
//!
//! Each release is compared with the pin itself, since a later release may undo a break. A stored
//! answer is enough to rule a release out. One that is recommended has to start today.

use chrono::{DateTime, Days, Utc};

use super::advice::{FailedStart, PinWarning, ServerAdvice, UpgradeOption};
use super::newer::KnownReleases;
use super::pinned::PinAnswers;
use crate::capture::ProbeResult;
use crate::dataset::files::{Baseline, Releases};
use crate::dataset::identity::ServerNames;
use crate::dataset::{Dataset, DatasetError, DatasetReader};
use crate::drift::{Impact, Impacts};
use crate::probe::{ProbePlan, Prober};
use crate::upgrade::answers::SideAnswers;
use crate::upgrade::start::FIRST_PROBES;
use crate::upgrade::stored::{SideOrigin, StoredSide};
use crate::watchlist::Entry;
use crate::watchlist::pin::{Pin, Unpinned};

pub struct UpgradeSearch<'a> {
    pub prober: &'a Prober,
    pub dataset: &'a Dataset,
    pub baseline: &'a Baseline,
    pub entry: &'a Entry,
    pub names: ServerNames,
    pub now: DateTime<Utc>,
    /// Releases that came out later are left out.
    pub published_by: Option<DateTime<Utc>>,
    /// The latest release is about to be pinned, so it has to start even if it breaks.
    pub starts_latest: bool,
    /// Is given the result of the pin's probe, once the search is over.
    pub on_done: &'a dyn Fn(&ProbeResult),
}

impl UpgradeSearch<'_> {
    pub async fn run(&self) -> Result<ServerAdvice, Unpinned> {
        let pin = self.entry.pin()?;
        let mut advice = ServerAdvice::new(pin.clone());
        let stored = match self.dataset.releases_of(&self.names) {
            Ok(stored) => stored,
            Err(error) => {
                advice.error = Some(error.to_string());
                return Ok(advice);
            }
        };
        let listed = match self.prober.installer() {
            Ok(installer) => {
                if installer.is_offline() && stored.is_some() {
                    advice.warnings.push(PinWarning::OnlyStoredReleases);
                }
                KnownReleases::list(installer, &pin, stored.as_ref()).await
            }
            Err(failure) => Err(failure),
        };
        let known = match listed {
            Ok(known) if known.is_moving_tag(&pin) => return Err(Unpinned::Moving(pin.version)),
            Ok(known) => Some(known),
            Err(failure) => {
                advice.error = Some(format!("its releases cannot be listed: {}", failure.detail));
                None
            }
        };
        let result = self.probe(None).await;
        let outcome = self.search(&result, known.as_ref(), stored.as_ref(), &mut advice);
        if let Err(error) = outcome.await {
            advice.error = Some(error.to_string());
        }
        (self.on_done)(&result);
        Ok(advice)
    }

    /// `result` is that of today's probe of the pin.
    async fn search(
        &self,
        result: &ProbeResult,
        known: Option<&KnownReleases>,
        stored: Option<&Releases>,
        advice: &mut ServerAdvice,
    ) -> Result<(), DatasetError> {
        let pin = &advice.pin.clone();
        let mut pinned = PinAnswers {
            server: &self.entry.name,
            today: SideAnswers::of_probe(result, self.now),
            reconstructed: self.stored_answers(stored, &pin.version)?,
            approved: self.approved_answers(),
            pin,
        };
        advice.warnings.extend(pinned.warnings(result));
        advice.warnings.extend(deprecation(result));
        let Some(known) = known else {
            return Ok(());
        };

        let mut newer = known.after(pin, self.published_by);
        advice.too_new = newer.too_new;
        if pin.is_only_a_digest() && !newer.old_enough.is_empty() {
            newer.old_enough.truncate(1);
            advice.warnings.push(PinWarning::DigestHasNoOrder);
        }
        let pin_fails = pinned.today.is_none() && result.is_about_the_release();
        if pin_fails && !pinned.is_known() && !newer.old_enough.is_empty() {
            pinned.reconstructed = self.reconstruct(pin, known).await;
        }

        for version in &newer.old_enough {
            let must_start = advice.latest.is_none() && self.starts_latest;
            let stored = self.stored_answers(stored, version)?;
            let option = self.assess(version, stored, &pinned, must_start, &mut advice.warnings);
            let option = option.await;
            advice.latest.get_or_insert(option.clone());
            if option.is_compatible() {
                advice.compatible = Some(option);
                return Ok(());
            }
            if !pinned.is_known() {
                advice.warnings.push(PinWarning::NothingToCompareWith);
                return Ok(());
            }
        }
        let staying = UpgradeOption {
            version: pin.version.clone(),
            impacts: Some(Impacts::default()),
            pin_text: Some(pin.text()),
        };
        advice.latest.get_or_insert(staying.clone());
        advice.compatible = (!pin_fails).then_some(staying);
        Ok(())
    }

    async fn assess(
        &self,
        version: &str,
        stored: Option<SideAnswers>,
        pinned: &PinAnswers<'_>,
        must_start: bool,
        warnings: &mut Vec<PinWarning>,
    ) -> UpgradeOption {
        let mut option = UpgradeOption {
            version: version.to_owned(),
            impacts: stored.and_then(|answers| pinned.impacts_of_moving_to(&answers)),
            pin_text: None,
        };
        if option.has(Impact::Breaking) && !must_start {
            return option;
        }

        let result = self.probe(Some(version)).await;
        self.prober.prune();
        let version = version.to_owned();
        if let Some(answers) = SideAnswers::of_probe(&result, self.now) {
            option.impacts = pinned.impacts_of_moving_to(&answers);
            let digest = result.capture.version().unwrap_or_default();
            if pinned.pin.image_digest.as_deref() == Some(digest) {
                // It is the pinned image itself, under a tag.
                option.version = pinned.pin.version.clone();
            }
            option.pin_text = Some(pinned.pin.text_for(&version, digest));
            if option.is_compatible() || must_start {
                warnings.extend(deprecation(&result));
            }
        } else if result.is_about_the_release() {
            warnings.push(PinWarning::ReleaseDoesNotStart(
                version,
                FailedStart::of(&result),
            ));
        } else if option.impacts.is_some() && pinned.pin.image_digest.is_none() {
            option.pin_text = Some(version.clone());
            warnings.push(PinWarning::ReleaseNotConfirmed(version));
        } else {
            warnings.push(PinWarning::ReleaseNotTried(
                version,
                FailedStart::of(&result),
            ));
        }
        option
    }

    async fn probe(&self, version: Option<&str>) -> ProbeResult {
        let probes = FIRST_PROBES;
        let plan = ProbePlan::Comparison {
            version,
            probes,
            with_startup: false,
        };
        self.prober.probe(self.entry, plan).await
    }

    /// A pin that a dependency has broken may still start with the dependencies of its day.
    async fn reconstruct(&self, pin: &Pin, known: &KnownReleases) -> Option<SideAnswers> {
        let plan = ProbePlan::Release {
            version: &pin.version,
            as_of: known
                .date_of(&pin.version)?
                .checked_add_days(Days::new(1))?,
        };
        SideAnswers::of_probe(&self.prober.probe(self.entry, plan).await, self.now)
    }

    /// A release that was recorded with other settings may list other tools, so it is not used.
    fn stored_answers(
        &self,
        stored: Option<&Releases>,
        version: &str,
    ) -> Result<Option<SideAnswers>, DatasetError> {
        let Some(file) = stored else {
            return Ok(None);
        };
        let Some(release) = file.releases.iter().find(|one| one.version == version) else {
            return Ok(None);
        };
        let side = StoredSide::of_release(self.dataset, file, release, Some(self.entry))?;
        let has_this_entry = |side: &StoredSide| {
            matches!(
                side.origin,
                SideOrigin::Reconstructed {
                    has_other_entry: false,
                    ..
                }
            )
        };
        Ok(side.filter(has_this_entry).map(|side| side.answers))
    }

    fn approved_answers(&self) -> Option<(SideAnswers, Option<String>)> {
        let (_, approved) = self.names.entry_in(self.baseline)?;
        let side = StoredSide::of_observed(approved.into(), approved.observed);
        Some((side.answers, side.version))
    }
}

fn deprecation(result: &ProbeResult) -> Option<PinWarning> {
    let package = result.capture.package.as_ref()?;
    Some(PinWarning::Deprecated {
        version: package.version.clone(),
        message: package.deprecated.clone()?,
    })
}
