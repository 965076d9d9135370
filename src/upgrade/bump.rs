//! Judges whether the step between two declared versions is as large as the changes call for.

use serde::Serialize;

use super::version::VersionNumber;
use crate::review::{ServerSummary, VersionStep};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BumpVerdict {
    Enough,
    TooSmall,
    /// Versions of this kind promise nothing about compatibility.
    NoPromise,
    /// The check could not be made.
    Unknown,
}

/// The reason for a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BumpFinding {
    NoStepDue,
    /// The declared step was compared with the one that is due.
    Compared,
    CalendarVersion,
    FromPreRelease,
    OldVersionUnknown,
    NewVersionUnknown,
    NewVersionIsLower,
}

#[derive(Debug, Serialize)]
pub struct BumpCheck {
    pub from_version: Option<String>,
    pub version: Option<String>,
    pub required: VersionStep,
    /// Before 1.0.0, this is the step that the numbers stand for.
    pub declared: Option<VersionStep>,
    pub verdict: BumpVerdict,
    pub reason: BumpFinding,
    /// The lowest version that would do, where the declared one does not.
    pub suggested: Option<String>,
}

impl BumpCheck {
    pub fn of(summary: &ServerSummary) -> Self {
        Self::new(summary.from_version, summary.version, summary.bump)
    }

    fn new(from_version: Option<&str>, version: Option<&str>, required: VersionStep) -> Self {
        let mut check = Self {
            from_version: from_version.map(str::to_owned),
            version: version.map(str::to_owned),
            required,
            declared: None,
            verdict: BumpVerdict::Enough,
            reason: BumpFinding::NoStepDue,
            suggested: None,
        };
        let [old, new] = VersionNumber::parse_pair(
            from_version.unwrap_or_default(),
            version.unwrap_or_default(),
        );
        if let (Some(old), Some(new)) = (&old, &new)
            && old <= new
        {
            check.declared = Some(declared_step(old, new));
        }
        if required != VersionStep::None {
            (check.verdict, check.reason) = judge(old.as_ref(), new.as_ref(), required);
        }
        if let Some(old) = &old
            && check.verdict == BumpVerdict::TooSmall
            && !old.is_calendar()
            && !old.is_pre_release()
        {
            check.suggested = Some(next_version(old, required));
        }
        check
    }
}

fn judge(
    old: Option<&VersionNumber>,
    new: Option<&VersionNumber>,
    required: VersionStep,
) -> (BumpVerdict, BumpFinding) {
    let Some(old) = old else {
        return (BumpVerdict::Unknown, BumpFinding::OldVersionUnknown);
    };
    let Some(new) = new else {
        return (BumpVerdict::Unknown, BumpFinding::NewVersionUnknown);
    };
    if new < old {
        (BumpVerdict::Unknown, BumpFinding::NewVersionIsLower)
    } else if new == old {
        (BumpVerdict::TooSmall, BumpFinding::Compared)
    } else if new.is_calendar() {
        (BumpVerdict::NoPromise, BumpFinding::CalendarVersion)
    } else if old.is_pre_release() {
        (BumpVerdict::NoPromise, BumpFinding::FromPreRelease)
    } else if declared_step(old, new) < required {
        (BumpVerdict::TooSmall, BumpFinding::Compared)
    } else {
        (BumpVerdict::Enough, BumpFinding::Compared)
    }
}

/// As for npm's `^` and for Cargo, the first number that is not zero is the major one.
fn major_position(version: &VersionNumber) -> usize {
    let leading_zeros = version.numbers.iter().take_while(|number| **number == 0);
    leading_zeros.count().min(2)
}

fn declared_step(old: &VersionNumber, new: &VersionNumber) -> VersionStep {
    if old.epoch != new.epoch {
        return VersionStep::Major;
    }
    if old.numbers == new.numbers {
        return VersionStep::None;
    }
    let pairs = old.numbers.iter().zip(&new.numbers);
    let first_difference = pairs.take_while(|(old, new)| old == new).count();
    match first_difference.saturating_sub(major_position(old)) {
        0 => VersionStep::Major,
        1 => VersionStep::Minor,
        _ => VersionStep::Patch,
    }
}

fn next_version(old: &VersionNumber, step: VersionStep) -> String {
    let places_after_major = match step {
        VersionStep::Major => 0,
        VersionStep::Minor => 1,
        VersionStep::Patch | VersionStep::None => 2,
    };
    let position = (major_position(old) + places_after_major).min(2);
    let mut numbers = old.numbers[..=position].to_vec();
    numbers[position] = numbers[position].saturating_add(1);
    numbers.resize(3, 0);
    let version = format!("{}.{}.{}", numbers[0], numbers[1], numbers[2]);
    match old.epoch {
        0 => version,
        epoch => format!("{epoch}!{version}"),
    }
}

#[cfg(test)]
mod tests {
    use super::BumpVerdict::{Enough, NoPromise, TooSmall, Unknown};
    use super::*;
    use crate::review::VersionStep::{Major, Minor, Patch};

    #[test]
    fn a_step_is_judged_by_the_convention_of_its_versions() {
        let cases = [
            ("1.2.3", "2.0.0", Major, Enough, None),
            ("1.2.3", "1.3.0", Major, TooSmall, Some("2.0.0")),
            ("1.2.3", "1.2.4", Minor, TooSmall, Some("1.3.0")),
            ("1.2.3", "1.2.3", Patch, TooSmall, Some("1.2.4")),
            ("1.2.3", "1.2.3", VersionStep::None, Enough, None),
            ("0.2.3", "0.3.0", Major, Enough, None),
            ("0.2.3", "0.2.4", Major, TooSmall, Some("0.3.0")),
            ("0.2.3", "0.2.4", Minor, Enough, None),
            ("0.0.3", "0.0.4", Major, Enough, None),
            ("1.2.3", "2.0.0-rc.1", Major, Enough, None),
            ("1.2.3", "1.3.0rc1", Major, TooSmall, Some("2.0.0")),
            ("2.0.0-rc.1", "2.0.0", Major, NoPromise, None),
            ("2.0b1", "2.0b2", Major, NoPromise, None),
            ("1.2", "1.2.post1", Patch, TooSmall, Some("1.2.1")),
            ("1.2.3", "1.2.3.1", Patch, Enough, None),
            ("2025.4", "1!1.0", Major, Enough, None),
            ("2025.4.1", "2025.4.2", Major, NoPromise, None),
            ("2025.4.1", "2025.4.1", Patch, TooSmall, None),
            ("1.2-alpine", "1.3-alpine", Major, TooSmall, Some("2.0.0")),
            ("2.0.0", "1.0.0", Patch, Unknown, None),
            ("1.0.0", "main", Patch, Unknown, None),
        ];
        for (old, new, required, verdict, suggested) in cases {
            let check = BumpCheck::new(Some(old), Some(new), required);
            let found = (check.verdict, check.suggested.as_deref());
            assert_eq!(found, (verdict, suggested), "{old} to {new}");
        }
    }

    #[test]
    fn a_suggested_version_is_always_enough() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let old = format!("{}.{}.{}", rng.u8(..3), rng.u8(..3), rng.u8(..3));
            let required = [Patch, Minor, Major][rng.usize(..3)];
            let suggested = BumpCheck::new(Some(&old), Some(&old), required).suggested;
            let check = BumpCheck::new(Some(&old), suggested.as_deref(), required);
            assert_eq!(check.verdict, Enough, "{check:?}");
        }
    }
}
