//! `listing` in `releases/NAME.json`: the releases that the registry listed, probed or not.

use std::collections::BTreeSet;
use std::ops::Not;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

/// A first number this high is a year, as in 2026.7.4.
const FIRST_CALENDAR_MAJOR: u64 = 1000;
/// A longer jump in one number is taken for a change of scheme, and not for missing releases.
const MAX_JUMP: u64 = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReleaseListing {
    /// The version that was tagged `latest`, in a registry that has tags.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest: Option<String>,
    /// Without pre-releases. Oldest first.
    pub releases: Vec<ListedRelease>,
    /// Versions that have a date, and can no longer be had. Oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<ListedRelease>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListedRelease {
    pub version: String,
    pub published: DateTime<Utc>,
    /// It was never the latest release, so it is outside the series.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub side: bool,
}

impl ReleaseListing {
    pub fn release(&self, version: &str) -> Option<&ListedRelease> {
        self.releases.iter().find(|it| it.version == version)
    }

    /// The last release before this one that is no side release.
    pub fn predecessor(&self, version: &str) -> Option<&str> {
        let earlier = self.releases.iter().take_while(|it| it.version != version);
        let predecessor = earlier.filter(|release| !release.side).last()?;
        Some(&predecessor.version)
    }

    /// The fewest releases that are missing between two: the numbers that are skipped, and the
    /// versions that were withdrawn. `None` where there is no sign of any, and the numbers are of
    /// a kind that could not show one.
    pub fn missing_between(&self, from: &str, to: &str) -> Option<usize> {
        let skipped = skipped_versions(from, to);
        let mut missing: BTreeSet<&String> = skipped.iter().flatten().collect();
        missing.retain(|version| self.release(version).is_none());
        if let (Some(from), Some(to)) = (self.release(from), self.release(to)) {
            for withdrawn in &self.withdrawn {
                if (from.published..to.published).contains(&withdrawn.published) {
                    missing.insert(&withdrawn.version);
                }
            }
        }
        let is_known = skipped.is_some() || !missing.is_empty();
        is_known.then_some(missing.len())
    }
}

/// The three numbers of a version such as 1.2.3. A calendar version has none.
pub fn version_numbers(version: &str) -> Option<[u64; 3]> {
    let mut numbers = [0; 3];
    let parts: Vec<&str> = version.split('.').collect();
    if parts.len() > numbers.len() {
        return None;
    }
    for (number, part) in numbers.iter_mut().zip(parts) {
        *number = part.parse().ok()?;
    }
    (numbers[0] < FIRST_CALENDAR_MAJOR).then_some(numbers)
}

/// The versions on the shortest way from one to the other, raising one number at a time.
fn skipped_versions(from: &str, to: &str) -> Option<Vec<String>> {
    let (mut current, goal) = (version_numbers(from)?, version_numbers(to)?);
    if goal < current {
        return None;
    }
    let mut skipped = Vec::new();
    for place in 0..goal.len() {
        if goal[place] - current[place] > MAX_JUMP {
            return None;
        }
        while current[place] < goal[place] {
            current[place] += 1;
            current[place + 1..].fill(0);
            if current != goal {
                skipped.push(format!("{}.{}.{}", current[0], current[1], current[2]));
            }
        }
    }
    Some(skipped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipped_numbers_and_withdrawn_versions_are_missing_once_each() {
        let listed = |version: &str, second| ListedRelease {
            version: version.to_owned(),
            published: DateTime::from_timestamp(second, 0).unwrap(),
            side: false,
        };
        let listing = ReleaseListing {
            latest: None,
            releases: vec![listed("1.0.0", 1), listed("1.1.0", 5), listed("1.1.2", 9)],
            withdrawn: vec![listed("1.0.1", 2), listed("1.1.1", 7)],
        };
        for (from, to, missing) in [
            ("1.0.0", "1.1.0", Some(1)),
            ("1.1.0", "1.1.2", Some(1)),
            ("0.0.64", "0.0.68", Some(3)),
            ("3.9.7", "4.0.0", Some(0)),
            ("3.9.7", "4.1.2", Some(3)),
            ("2026.1.14", "2026.7.4", None),
            ("5.0.0", "4.0.0", None),
            ("5.0.0", "5.0.99999999999", None),
        ] {
            assert_eq!(listing.missing_between(from, to), missing, "{from} {to}");
        }
    }
}
