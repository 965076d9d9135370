//! Chooses the days and the changes that are counted.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use chrono::NaiveDate;
use serde::Serialize;

use crate::assess::Severity;
use crate::dataset::files::RecordedChange;
use crate::drift::{Cause, Impact};
use crate::text::label;

/// Dates and tiers choose days, so they narrow a rate's denominator too. Impacts, severity and
/// causes choose changes only. An empty list admits everything.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Filter {
    pub since: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
    pub tiers: Vec<String>,
    /// A change is counted if it has any of these.
    pub impacts: Vec<Impact>,
    /// The lowest severity that is counted.
    pub severity: Option<Severity>,
    pub causes: Vec<Cause>,
}

#[derive(Debug, thiserror::Error)]
#[error("no server has been in a tier {tier:?}. The tiers are: {}", list_of_names(.known))]
pub struct UnknownTier {
    tier: String,
    known: BTreeSet<String>,
}

fn list_of_names(names: &BTreeSet<String>) -> String {
    let labels: Vec<String> = names.iter().map(|name| label(name)).collect();
    labels.join(", ")
}

/// The name under which a tier is reported. Servers without a tier are grouped together.
pub fn tier_name(tier: Option<&str>) -> &str {
    tier.unwrap_or("untiered")
}

impl Filter {
    pub fn dates(&self) -> RangeInclusive<NaiveDate> {
        self.since.unwrap_or(NaiveDate::MIN)..=self.until.unwrap_or(NaiveDate::MAX)
    }

    pub fn admits_date(&self, date: NaiveDate) -> bool {
        self.dates().contains(&date)
    }

    pub(super) fn admits_tier(&self, name: &str) -> bool {
        self.tiers.is_empty() || self.tiers.iter().any(|tier| tier == name)
    }

    pub(super) fn admits_change(&self, change: &RecordedChange) -> bool {
        let is_severe_enough = self.severity.is_none_or(|least| change.severity >= least);
        let has_wanted_cause = self.causes.is_empty() || self.causes.contains(&change.cause);
        let has_wanted_impact = self.impacts.is_empty()
            || change
                .impacts
                .iter()
                .any(|impact| self.impacts.contains(&impact));
        has_wanted_impact && is_severe_enough && has_wanted_cause
    }

    /// Refuses a tier that no server has been in: a misspelling would read as "nothing changed".
    pub fn check_tiers<'t>(
        &self,
        tiers: impl Iterator<Item = Option<&'t str>>,
    ) -> Result<(), UnknownTier> {
        if self.tiers.is_empty() {
            return Ok(());
        }
        let known: BTreeSet<&str> = tiers.map(tier_name).collect();
        for tier in &self.tiers {
            if !known.contains(tier.as_str()) {
                return Err(UnknownTier {
                    tier: tier.clone(),
                    known: known.into_iter().map(str::to_owned).collect(),
                });
            }
        }
        Ok(())
    }
}
