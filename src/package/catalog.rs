//! All that a registry says of a package's releases, and which one a launcher took at a past time.

use chrono::{DateTime, Utc};

#[derive(Debug, Clone, Default)]
pub struct Catalog {
    /// The lowest version first, in the ecosystem's own order.
    pub releases: Vec<CatalogRelease>,
    /// The version that is tagged `latest` today, in a registry that has tags.
    pub latest: Option<String>,
    /// Versions that have a date and can no longer be had: unpublished on npm, or yanked on PyPI.
    pub withdrawn: Vec<(String, DateTime<Utc>)>,
}

#[derive(Debug, Clone)]
pub struct CatalogRelease {
    pub version: String,
    pub at: DateTime<Utc>,
    /// It is no pre-release, or it is tagged `latest` although it is one.
    pub is_final: bool,
    /// The entry's pin or range admits it.
    pub matches_entry: bool,
    /// The launcher has no reason to pass it over, such as a runtime that is too old for it.
    pub suits_runtime: bool,
}

impl Catalog {
    /// The release that the entry's launcher would have taken at this time.
    ///
    /// A registry keeps no history of its tags. So, as npm does under `--before`, this takes the
    /// `latest` of the time to be the highest version that is not above today's.
    pub fn pick(&self, time: DateTime<Utc>) -> Option<&CatalogRelease> {
        let is_out = |release: &&CatalogRelease| release.at <= time;
        let mut tagged = self.up_to_latest().iter().filter(is_out);
        if let Some(latest) = tagged.rfind(|release| release.is_final)
            && latest.matches_entry
            && latest.suits_runtime
        {
            return Some(latest);
        }
        let published = self.releases.iter().filter(is_out);
        // Of equals, this gives the last, which is the highest version.
        published
            .filter(|release| release.matches_entry)
            .max_by_key(|release| release.suits_runtime)
    }

    /// Whether the release was never the latest: a higher one was already out, or the tag is
    /// still below it.
    pub fn is_side_release(&self, release: &CatalogRelease) -> bool {
        let mut candidates = self.up_to_latest().iter();
        let latest_then = candidates.rfind(|other| other.is_final && other.at <= release.at);
        latest_then.is_some_and(|latest| latest.version != release.version)
    }

    fn up_to_latest(&self) -> &[CatalogRelease] {
        let mut versions = self.releases.iter().map(|release| &release.version);
        match versions.position(|version| Some(version) == self.latest.as_ref()) {
            Some(index) => &self.releases[..=index],
            None => &self.releases,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> DateTime<Utc> {
        DateTime::from_timestamp(second, 0).unwrap()
    }

    fn catalog(releases: &[(&str, i64)], latest: &str) -> Catalog {
        let releases = releases.iter().map(|(version, second)| CatalogRelease {
            version: (*version).to_owned(),
            at: at(*second),
            is_final: true,
            matches_entry: true,
            suits_runtime: true,
        });
        Catalog {
            releases: releases.collect(),
            latest: Some(latest.to_owned()),
            withdrawn: Vec::new(),
        }
    }

    fn picks(catalog: &Catalog) -> Vec<&str> {
        let picked = (0..=4).map(|second| catalog.pick(at(second)));
        picked
            .map(|release| release.map_or("none", |release| release.version.as_str()))
            .collect()
    }

    #[test]
    fn a_backport_and_a_version_above_the_tag_are_never_picked() {
        let catalog = catalog(&[("1.0", 1), ("1.1", 3), ("2.0", 2), ("9.0", 4)], "2.0");
        assert_eq!(picks(&catalog), ["none", "1.0", "2.0", "2.0", "2.0"]);
        let releases = catalog.releases.iter();
        let is_side: Vec<bool> = releases.map(|it| catalog.is_side_release(it)).collect();
        assert_eq!(is_side, [false, true, false, true]);
    }

    #[test]
    fn a_range_or_an_old_runtime_takes_the_highest_release_that_fits() {
        let mut catalog = catalog(&[("1.0", 1), ("1.1", 3), ("2.0", 2)], "2.0");
        catalog.releases[2].suits_runtime = false;
        assert_eq!(picks(&catalog), ["none", "1.0", "1.0", "1.1", "1.1"]);
        catalog.releases[2].suits_runtime = true;
        catalog.releases[2].matches_entry = false;
        assert_eq!(picks(&catalog), ["none", "1.0", "1.0", "1.1", "1.1"]);
    }
}
