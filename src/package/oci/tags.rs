//! An image's releases: the tags that name one version, each with the date of its image.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use chrono::TimeDelta;
use regex::Regex;

use super::client::RepositoryClient;
use super::error::ImageError;
use super::manifest::find_image;
use crate::package::manager::ReleaseDates;
use crate::text::pattern;

/// `1.2.3`, `v1.2` or `1.2.3-alpine`.
static VERSION_TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^v?(?<numbers>[0-9]{1,18}(?:\.[0-9]{1,18}){0,5})(?<suffix>-[A-Za-z0-9_.-]{1,100})?$")
});
static PRE_RELEASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)-(?:[0-9]|(?:alpha|beta|rc|pre|preview|dev|nightly)(?:[^a-z]|$))")
});

/// `own_tag` is the entry's. If it is `1.2-alpine`, only the `-alpine` tags are releases.
pub async fn release_dates(
    client: &RepositoryClient<'_>,
    own_tag: &str,
) -> Result<ReleaseDates, ImageError> {
    let variant = variant_of(own_tag);
    let is_version = |tag: &str| version_numbers(tag, variant).is_some();
    let tags = client.tags(is_version).await?;

    let mut dates = ReleaseDates::new();
    let mut taken = BTreeSet::new();
    for tag in release_tags(&tags, variant) {
        let created = match find_image(client, tag).await {
            Ok(image) => image.created(),
            Err(ImageError::NotFound | ImageError::NotAnImage | ImageError::OtherPlatform) => None,
            // The oldest images have a kind of manifest that Docker has given up too.
            Err(ImageError::Malformed(_)) => None,
            Err(error) => return Err(error),
        };
        let Some(mut date) = created else { continue };
        // Releases are ordered by date, and images of one date must keep their versions' order.
        while !taken.insert(date) {
            date += TimeDelta::milliseconds(1);
        }
        dates.insert(tag.to_owned(), date);
    }
    if dates.is_empty() {
        return Err(ImageError::NoVersionTags);
    }
    Ok(dates)
}

/// The `-alpine` of `1.2-alpine`. A pre-release's suffix is no variant.
fn variant_of(tag: &str) -> &str {
    let suffix = VERSION_TAG
        .captures(tag)
        .and_then(|parts| parts.name("suffix"));
    match suffix {
        Some(suffix) if !PRE_RELEASE.is_match(suffix.as_str()) => suffix.as_str(),
        _ => "",
    }
}

fn version_numbers(tag: &str, variant: &str) -> Option<Vec<u64>> {
    let parts = VERSION_TAG.captures(tag)?;
    if parts.name("suffix").map_or("", |suffix| suffix.as_str()) != variant {
        return None;
    }
    let numbers = parts["numbers"].split('.');
    numbers.map(|number| number.parse().ok()).collect()
}

/// One tag for each version, lowest first. `1.2` is left out beside `1.2.3`, since it moves.
fn release_tags<'a>(tags: &'a [String], variant: &str) -> Vec<&'a str> {
    let mut by_version = BTreeMap::new();
    for tag in tags {
        if let Some(numbers) = version_numbers(tag, variant) {
            by_version.entry(numbers).or_insert(tag.as_str());
        }
    }
    // Beside real versions, a bare number is a build's number or a commit's hash.
    let has_dotted_versions = by_version.keys().any(|numbers| numbers.len() > 1);

    let mut releases = Vec::new();
    let mut versions = by_version.into_iter().peekable();
    while let Some((numbers, tag)) = versions.next() {
        let next_version = versions.peek();
        let moves = next_version.is_some_and(|(next, _)| next.starts_with(&numbers));
        let is_build_number = has_dotted_versions && numbers.len() == 1;
        if !moves && !is_build_number {
            releases.push(tag);
        }
    }
    releases
}

#[cfg(test)]
mod tests {
    use super::*;

    fn releases(tags: &str, own_tag: &str) -> String {
        let tags: Vec<String> = tags.split(' ').map(str::to_owned).collect();
        release_tags(&tags, variant_of(own_tag)).join(" ")
    }

    #[test]
    fn a_release_is_a_tag_that_names_one_version() {
        let tags =
            "latest main 1 1.10 1.10.0 v1.10.0 v1.9.0 2.0 2.1.0-rc1 4821337 sha-1a 1.9.0-alpine";
        for own_tag in ["", "main", "1.10", "2.1.0-rc1"] {
            assert_eq!(releases(tags, own_tag), "v1.9.0 1.10.0 2.0");
        }
        assert_eq!(releases(tags, "1-alpine"), "1.9.0-alpine");
        assert_eq!(releases("v10 v9 latest", ""), "v9 v10");
    }
}
