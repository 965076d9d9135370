//! Reads a package's catalog from its index.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use pep440_rs::{Version, VersionSpecifiers};
use serde_json::Value;

use super::index::{file_version, is_wheel, is_yanked, project_page, upload_time};
use super::resolve::leaves_out;
use crate::capture::{Failure, Status};
use crate::package::catalog::{Catalog, CatalogRelease};
use crate::package::tools::Executable;
use crate::watchlist::launcher::{PackageSpec, Requirement};

pub async fn read(spec: &PackageSpec, python: &Executable) -> Result<Catalog, Failure> {
    let specifiers = specifiers_of(&spec.main)?;
    let page = project_page(spec).await?;
    let mut files_by_version = BTreeMap::<Version, Vec<&Value>>::new();
    for file in page["files"].as_array().into_iter().flatten() {
        if let Some(Ok(version)) = file_version(file).map(str::parse) {
            files_by_version.entry(version).or_default().push(file);
        }
    }

    let mut catalog = Catalog::default();
    for (version, mut files) in files_by_version {
        let Some(first_upload) = earliest_upload(&files) else {
            continue;
        };
        let is_final = version.is_stable() && !version.is_local();
        // uv takes a pre-release or a yanked version only where the entry names it.
        let is_named = specifiers
            .iter()
            .any(|it| *it.version() == version && specifiers.contains(&version));
        if files.iter().all(|file| is_yanked(file)) && !is_named {
            if is_final {
                catalog.withdrawn.push((version.to_string(), first_upload));
            }
            continue;
        }
        files.retain(|file| is_wheel(file) && accepts(file, python));
        catalog.releases.push(CatalogRelease {
            version: version.to_string(),
            at: first_upload,
            is_final,
            matches_entry: is_named || (is_final && specifiers.contains(&version)),
            suits_runtime: spec.main.is_latest() || !files.is_empty(),
        });
    }
    Ok(catalog)
}

/// Empty where any version will do.
fn specifiers_of(wanted: &Requirement) -> Result<VersionSpecifiers, Failure> {
    if wanted.is_bare() || wanted.is_latest() {
        return Ok(VersionSpecifiers::empty());
    }
    let parsed = wanted.versions.parse();
    parsed.map_err(|_| Failure::new(Status::NotTestable, "its version range cannot be read"))
}

fn earliest_upload(files: &[&Value]) -> Option<DateTime<Utc>> {
    files.iter().filter_map(|file| upload_time(file)).min()
}

fn accepts(file: &Value, python: &Executable) -> bool {
    let wanted = file["requires-python"].as_str();
    !wanted.is_some_and(|wanted| leaves_out(wanted, python))
}
