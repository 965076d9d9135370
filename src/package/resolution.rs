//! What a package resolved to.

use nodejs_semver::Range;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::capture::{Dependencies, Package};

/// An exact version and dependency set. Its JSON is stored in the cache, and is part of the key.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Resolution {
    pub package: Package,
    pub dependencies: Dependencies,
    /// What the launcher runs when the entry names no executable.
    pub executable: Option<String>,
    /// Packages whose install scripts were not run.
    pub skipped_scripts: Vec<String>,
    /// The versions of its runtime that the package asks for, as an npm range.
    pub engines: Option<String>,
    /// The version of the Python that was taken because the default one is too old.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub newer_runtime: Option<String>,
}

impl Resolution {
    /// The package's `engines` range, if this runtime is too old for it.
    pub fn engines_above(&self, runtime: &Version) -> Option<&str> {
        let range = self.engines.as_deref()?;
        starts_above(range, runtime).then_some(range)
    }
}

/// Whether every version in an npm range is newer than this one.
fn starts_above(range: &str, version: &Version) -> bool {
    let Ok(range) = Range::parse(range) else {
        return false;
    };
    let Some(lowest) = range.min_version() else {
        return false;
    };
    Version::new(lowest.major(), lowest.minor(), lowest.patch()) > *version
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUNTIME: Version = Version::new(22, 19, 0);

    #[test]
    fn a_runtime_is_too_old_only_below_the_whole_range() {
        for range in [">=99", ">= 22.20", "^24 || ^26", "v23.x", "23 - 24"] {
            assert!(starts_above(range, &RUNTIME), "{range}");
        }
        for range in [">=22.19", "^20 || ^24", "^18", "<24", "*", "", "latest"] {
            assert!(!starts_above(range, &RUNTIME), "{range}");
        }
    }

    #[test]
    fn no_range_from_a_manifest_panics_or_is_above_every_version() {
        let parts = [
            "0",
            "22",
            "9007199254740991",
            "18446744073709551615",
            ".",
            ".",
            "x",
            "*",
            " ",
            " - ",
            "||",
            ">",
            "<",
            "=",
            "^",
            "~",
            "-",
            "+",
            "v",
            "é",
        ];
        let newest = Version::new(u64::MAX, u64::MAX, u64::MAX);
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..50_000 {
            let mut range = String::new();
            for _ in 0..rng.usize(1..10) {
                range += parts[rng.usize(..parts.len())];
            }
            assert!(!starts_above(&range, &newest), "{range}");
        }
    }
}
