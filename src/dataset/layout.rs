//! Where each file of a dataset lies, relative to its folder.

use chrono::NaiveDate;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::surface::Digest;

pub const BASELINE: &str = "baseline.json";
/// Holds the baseline's entries, in the per-server layout.
pub const BASELINE_ENTRIES: &str = "baseline";

pub const EXCEPTIONS: &str = "exceptions.json";
pub const CORRECTIONS: &str = "corrections.json";
pub const COUNTS_TABLE: &str = "observations.csv";
pub const OBSERVATIONS: &str = "observations";
pub const FINDINGS: &str = "findings";
pub const SURFACES: &str = "surfaces";
pub const DEPENDENCIES: &str = "dependencies";
pub const RELEASES: &str = "releases";
pub const SURFACES_README: &str = "surfaces/README.md";
/// Holds a write in progress, and is gone afterwards.
pub const STAGING: &str = ".driftlog";
/// The folders that have one file for each date.
pub const DAY_FOLDERS: [&str; 3] = [OBSERVATIONS, FINDINGS, SURFACES];
pub const FOLDERS: [&str; 5] = [OBSERVATIONS, FINDINGS, SURFACES, DEPENDENCIES, RELEASES];

const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
const MAX_NAME_BYTES: usize = 80;
/// Windows cannot check out a file with one of these names, even with digits after it.
const DEVICE_NAMES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

pub fn day(folder: &str, date: NaiveDate) -> String {
    format!("{folder}/{date}.json")
}

pub fn date_of(file_name: &str) -> Option<NaiveDate> {
    let date: NaiveDate = file_name.strip_suffix(".json")?.parse().ok()?;
    (format!("{date}.json") == file_name).then_some(date)
}

/// The date of a path such as `observations/2030-01-31.json`.
pub fn date_of_observations(path: &str) -> Option<NaiveDate> {
    date_of(path.strip_prefix(OBSERVATIONS)?.strip_prefix('/')?)
}

/// Fanned out by a hash of the name, so that one server's commit rewrites two short lists of files.
pub fn baseline_entry(server: &str) -> String {
    let hex = Digest::of_bytes(server).hex();
    format!(
        "{BASELINE_ENTRIES}/{}/{}.json",
        &hex[..2],
        file_name(server)
    )
}

pub fn is_baseline_entry(path: &str) -> bool {
    match path.split('/').collect::<Vec<_>>()[..] {
        [BASELINE_ENTRIES, folder, file] => is_fan_out_folder(folder) && file.ends_with(".json"),
        _ => false,
    }
}

pub fn is_fan_out_folder(name: &str) -> bool {
    name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A finding or an assessment, in the per-server layout.
pub fn stored_finding(server: &str, digest: Digest) -> String {
    format!(
        "{FINDINGS}/by-server/{}/{}.json",
        file_name(server),
        digest.hex()
    )
}

/// A run's near-duplicate tools, in the per-server layout.
pub fn stored_duplicates(digest: Digest) -> String {
    format!("{FINDINGS}/duplicates/{}.json", digest.hex())
}

pub fn surfaces_of(server: &str) -> String {
    format!("{SURFACES}/by-server/{}", file_name(server))
}

pub fn surface(server: &str, digest: Digest) -> String {
    format!("{}/{}.json", surfaces_of(server), digest.hex())
}

/// Fanned out, because dependencies move often and GitHub advises 3,000 entries a folder.
pub fn dependencies(digest: Digest) -> String {
    let hex = digest.hex();
    format!("{DEPENDENCIES}/{}/{hex}.json", &hex[..2])
}

pub fn releases(server: &str) -> String {
    format!("{RELEASES}/{}.json", file_name(server))
}

pub fn release_surface(server: &str, digest: Digest) -> String {
    format!("{RELEASES}/{}/{}.json", file_name(server), digest.hex())
}

/// One path component for any name, distinct for distinct names, that every system can check out.
pub fn file_name(name: &str) -> String {
    let encoded = utf8_percent_encode(name, UNSAFE).to_string();
    let lower_case = encoded.to_lowercase();
    let is_device =
        DEVICE_NAMES.contains(&lower_case.trim_end_matches(|c: char| c.is_ascii_digit()));
    let is_usable = !encoded.is_empty() && encoded.len() <= MAX_NAME_BYTES && !is_device;
    if is_usable {
        return encoded;
    }
    let start = &encoded[..encoded.len().min(40)];
    format!("{start}+{}", &Digest::of_bytes(name).hex()[..16])
}

/// Whether driftlog writes a file at this path, the baseline aside.
pub fn is_record(path: &str) -> bool {
    match path.split('/').collect::<Vec<_>>()[..] {
        [OBSERVATIONS | FINDINGS | SURFACES, file] => {
            date_of(file).is_some() || path == SURFACES_README
        }
        [RELEASES, file] => file.ends_with(".json"),
        [COUNTS_TABLE | CORRECTIONS] => true,
        _ => is_named_by_digest(path),
    }
}

/// Whether this is the path of a surface, a dependency set or a finding that is written once.
pub fn is_named_by_digest(path: &str) -> bool {
    match path.split('/').collect::<Vec<_>>()[..] {
        [SURFACES | FINDINGS, "by-server", _, file]
        | [FINDINGS, "duplicates", file]
        | [DEPENDENCIES | RELEASES, _, file] => file
            .strip_suffix(".json")
            .is_some_and(|hex| format!("sha256:{hex}").parse::<Digest>().is_ok()),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_is_one_safe_and_distinct_component() {
        let long = "x".repeat(10_000);
        let names = [
            "playwright",
            "..",
            "../x",
            ".git",
            "a/b",
            "a%2Fb",
            "\n",
            "NUL",
            "é",
            &long,
            &long[1..],
        ];
        let files: std::collections::BTreeSet<String> =
            names.iter().map(|name| file_name(name)).collect();
        assert_eq!(files.len(), names.len());
        assert!(files.contains("playwright") && !files.contains("NUL"));
        for file in files {
            assert!(
                file.len() <= MAX_NAME_BYTES
                    && file
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "%-_+".contains(c))
            );
        }
    }
}
