//! Version numbers, as npm, PyPI and image tags write them.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

/// A first number in these ranges is a year, or a date written as one number.
const CALENDAR_NUMBERS: [RangeInclusive<u64>; 3] =
    [1990..=2199, 199_001..=219_912, 19_900_101..=21_991_231];
const PRE_RELEASE_WORDS: [&str; 9] = [
    "alpha", "beta", "rc", "pre", "dev", "next", "canary", "nightly", "snapshot",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionNumber {
    /// PEP 440's, as in `1!2.0`.
    pub epoch: u64,
    /// At least three, and with no zeros at the end beyond those.
    pub numbers: Vec<u64>,
    stage: ReleaseStage,
}

/// What follows the numbers.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum ReleaseStage {
    Pep440PreRelease(pep440_rs::Version),
    SemanticPreRelease(semver::Prerelease),
    /// With its post-release number, if it has one.
    Final(Option<u64>),
}

impl VersionNumber {
    /// Reads a semantic version or a PEP 440 one, with or without a leading `v`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches(['v', 'V']);
        if let Ok(version) = semver::Version::parse(text) {
            let stage = if version.pre.is_empty() {
                ReleaseStage::Final(None)
            } else {
                ReleaseStage::SemanticPreRelease(version.pre)
            };
            return Some(Self {
                epoch: 0,
                numbers: vec![version.major, version.minor, version.patch],
                stage,
            });
        }
        let version = text.parse::<pep440_rs::Version>().ok()?.without_local();
        let mut numbers = version.release().to_vec();
        while numbers.last() == Some(&0) {
            numbers.pop();
        }
        numbers.resize(numbers.len().max(3), 0);
        Some(Self {
            epoch: version.epoch(),
            numbers,
            stage: if version.is_stable() {
                ReleaseStage::Final(version.post())
            } else {
                ReleaseStage::Pep440PreRelease(version)
            },
        })
    }

    /// Reads an image's tag, without a variant such as `-alpine`.
    pub fn of_tag(tag: &str) -> Option<Self> {
        match tag.split_once('-') {
            Some((version, suffix)) if is_variant(suffix) => Self::parse(version),
            _ => Self::parse(tag),
        }
    }

    /// Reads two versions, without a suffix that both have, such as an image's `-alpine`.
    pub fn parse_pair(first: &str, second: &str) -> [Option<Self>; 2] {
        if let Some((first, suffix)) = first.split_once('-')
            && let Some((second, other_suffix)) = second.split_once('-')
            && suffix == other_suffix
            && is_variant(suffix)
        {
            return [Self::parse(first), Self::parse(second)];
        }
        [Self::parse(first), Self::parse(second)]
    }

    pub fn is_pre_release(&self) -> bool {
        !matches!(self.stage, ReleaseStage::Final(_))
    }

    pub fn is_calendar(&self) -> bool {
        let first = self.numbers[0];
        CALENDAR_NUMBERS.iter().any(|range| range.contains(&first))
    }
}

fn is_variant(suffix: &str) -> bool {
    let suffix = suffix.to_lowercase();
    suffix.starts_with(char::is_alphabetic)
        && !PRE_RELEASE_WORDS
            .iter()
            .any(|word| suffix.starts_with(word))
}

impl Ord for VersionNumber {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.epoch, &self.numbers, &self.stage).cmp(&(other.epoch, &other.numbers, &other.stage))
    }
}

impl PartialOrd for VersionNumber {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_sort_as_their_registries_sort_them() {
        for ascending in [
            "0.9.0 0.10.0-alpha.2 0.10.0-alpha.10 0.10.0-rc.1 0.10.0 v0.10.1 2025.1.1",
            "1.0.dev1 1.0a1 1.0rc1 1.0 1.0.post1 1.0.0.1 1.1 2025.1 1!0.1",
        ] {
            let parse = |text| VersionNumber::parse(text).unwrap();
            let versions: Vec<_> = ascending.split(' ').map(parse).collect();
            assert!(versions.is_sorted_by(|a, b| a < b), "{ascending}");
        }
    }

    #[test]
    fn spellings_of_one_version_are_equal() {
        for text in ["1.2", "v1.2.0", "1.2.0.0", "1.2.0+build.5", "1.2+local"] {
            assert_eq!(VersionNumber::parse(text), VersionNumber::parse("1.2.0"));
        }
    }
}
