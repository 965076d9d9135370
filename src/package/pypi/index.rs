//! Lists a package's releases. uv cannot, so the index is asked directly (PEP 691 and PEP 700).

use std::time::Duration;

use chrono::{DateTime, Utc};
use pep440_rs::Version;
use reqwest::redirect::Policy;
use serde_json::Value;

use super::name::normalise;
use crate::capture::{Failure, Status};
use crate::mcp::web;
use crate::package::manager::ReleaseDates;
use crate::watchlist::launcher::PackageSpec;

const DEFAULT_INDEX: &str = "https://pypi.org/simple";
const INDEX_TIMEOUT: Duration = Duration::from_secs(120);
/// Short, because every run asks, and uv can stand in.
const NEWEST_RELEASE_TIMEOUT: Duration = Duration::from_secs(10);

/// A package's highest version that is neither a pre-release nor yanked.
pub struct NewestRelease {
    pub version: Version,
    pub requires_python: Option<String>,
    pub has_wheel: bool,
}

/// `None` if the index cannot be read.
pub async fn newest_release(index: &str, name: &str) -> Option<NewestRelease> {
    let page = fetch_project_page(index, name, NEWEST_RELEASE_TIMEOUT).await;
    let page = page.ok()?;
    let mut files: Vec<(Version, &Value)> = Vec::new();
    for file in page["files"].as_array()? {
        if !is_yanked(file)
            && let Some(version) = file_version(file)
            && is_final_release(version)
        {
            files.push((version.parse().ok()?, file));
        }
    }
    let newest = files.iter().map(|(version, _)| version).max()?.clone();
    files.retain(|(version, _)| *version == newest);
    let requires_python = files
        .iter()
        .find_map(|(_, file)| file["requires-python"].as_str());
    Some(NewestRelease {
        version: newest,
        requires_python: requires_python.map(str::to_owned),
        has_wheel: files.iter().any(|(_, file)| is_wheel(file)),
    })
}

pub async fn release_dates(spec: &PackageSpec) -> Result<ReleaseDates, Failure> {
    Ok(read_release_dates(&project_page(spec).await?))
}

pub async fn project_page(spec: &PackageSpec) -> Result<Value, Failure> {
    match fetch_project_page(&index_url(spec), &spec.main.name, INDEX_TIMEOUT).await {
        Ok(page) => Ok(page),
        Err(error) => Err(Failure::new(
            Status::PackageMissing,
            format!(
                "its index failed: {}",
                web::root_cause(&error.without_url())
            ),
        )),
    }
}

/// The entry's index, else the user's, else PyPI.
fn index_url(spec: &PackageSpec) -> String {
    for option in &spec.options {
        if let Some(("--default-index" | "--index-url", url)) = option.split_once('=') {
            return url.to_owned();
        }
    }
    for variable in ["UV_DEFAULT_INDEX", "UV_INDEX_URL"] {
        if let Ok(url) = std::env::var(variable) {
            return url;
        }
    }
    DEFAULT_INDEX.to_owned()
}

/// A page that is not JSON reads as null.
async fn fetch_project_page(index: &str, name: &str, limit: Duration) -> reqwest::Result<Value> {
    let url = format!("{}/{}/", index.trim_end_matches('/'), normalise(name));
    let client = web::client_builder(None)
        .redirect(Policy::default())
        .timeout(limit)
        .build()?;
    let request = client
        .get(url)
        .header("accept", "application/vnd.pypi.simple.v1+json");
    let response = request.send().await?.error_for_status()?;
    let body = response.bytes().await?;
    Ok(serde_json::from_slice(&body).unwrap_or_default())
}

/// A release's date is that of its earliest file.
fn read_release_dates(page: &Value) -> ReleaseDates {
    let mut dates = ReleaseDates::new();
    let Some(files) = page["files"].as_array() else {
        return dates;
    };
    for file in files {
        if !is_yanked(file)
            && let Some(version) = file_version(file)
            && is_final_release(version)
            && let Some(uploaded) = upload_time(file)
        {
            let earliest = dates.entry(version.to_owned()).or_insert(uploaded);
            *earliest = uploaded.min(*earliest);
        }
    }
    dates
}

/// The field is `true`, or the reason as a string.
pub fn is_yanked(file: &Value) -> bool {
    !matches!(file["yanked"], Value::Null | Value::Bool(false))
}

pub fn is_wheel(file: &Value) -> bool {
    let file_name = file["filename"].as_str();
    file_name.is_some_and(|name| name.ends_with(".whl"))
}

/// A wheel is named `NAME-VERSION-TAGS.whl`, and a source archive `NAME-VERSION.tar.gz`.
pub fn file_version(file: &Value) -> Option<&str> {
    let file_name = file["filename"].as_str()?;
    if let Some(stem) = file_name.strip_suffix(".whl") {
        return stem.split('-').nth(1);
    }
    let stem = file_name
        .trim_end_matches(".tar.gz")
        .trim_end_matches(".zip");
    stem.rsplit('-').next()
}

pub fn upload_time(file: &Value) -> Option<DateTime<Utc>> {
    file["upload-time"].as_str()?.parse().ok()
}

fn is_final_release(version: &str) -> bool {
    let parsed = version.parse::<Version>();
    parsed.is_ok_and(|version| version.is_stable() && !version.is_local())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_final_releases_are_listed_each_with_its_first_upload() {
        let file = |name: &str, day: u8| json!({"filename": name, "upload-time": format!("2020-01-0{day}T00:00:00Z")});
        let mut yanked = file("a_b-0.9-py3-none-any.whl", 1);
        yanked["yanked"] = "broken".into();
        let page = json!({"files": [
            yanked,
            file("a_b-1.0-py3-none-any.whl", 3),
            file("a-b-1.0.tar.gz", 2),
            file("a-b-1.0.post1.zip", 4),
            file("a_b-1.1rc1-py3-none-any.whl", 5),
            file("a_b-1.1.dev0-py3-none-any.whl", 5),
            file("a_b-1.1+cpu-py3-none-any.whl", 5),
            file("a_b-1.1-py2.7.egg", 5),
        ]});
        assert_eq!(
            json!(read_release_dates(&page)),
            json!({"1.0": "2020-01-02T00:00:00Z", "1.0.post1": "2020-01-04T00:00:00Z"})
        );
    }
}
