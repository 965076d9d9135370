//! Reads a package's catalog from `npm view`.

use nodejs_semver::{Range, Version};
use serde_json::Value;

use super::command::run_npm;
use crate::capture::{Failure, Status};
use crate::package::catalog::{Catalog, CatalogRelease};
use crate::package::manager::InstallTask;
use crate::package::tools::Executable;
use crate::watchlist::launcher::Requirement;

pub async fn read(task: &InstallTask<'_>) -> Result<Catalog, Failure> {
    let wanted = &task.spec.main;
    let range = range_of(wanted)?;
    let words = ["view", &wanted.name, "time", "versions", "dist-tags"];
    let report = run_npm(task, &words.map(str::to_owned)).await?;
    let report = report.get(0).unwrap_or(&report);
    let latest = report["dist-tags"]["latest"].as_str();
    let manifests = read_manifests(task).await?;

    let listed = as_list(&report["versions"]);
    let mut catalog = Catalog {
        latest: latest.map(str::to_owned),
        ..Catalog::default()
    };
    let mut releases = Vec::new();
    for (text, time) in report["time"].as_object().into_iter().flatten() {
        // `created` and `modified` are among the keys.
        let (Ok(version), Some(Ok(at))) = (Version::parse(text), time.as_str().map(str::parse))
        else {
            continue;
        };
        let is_final = !version.is_prerelease() || latest == Some(text);
        if !listed.iter().any(|listed| listed == text) {
            if is_final {
                catalog.withdrawn.push((text.clone(), at));
            }
            continue;
        }
        let manifest = manifests.iter().find(|it| it["version"] == text.as_str());
        let release = CatalogRelease {
            version: text.clone(),
            at,
            is_final,
            matches_entry: match &range {
                Some(range) => range.satisfies(&version),
                None => is_final,
            },
            suits_runtime: wanted.is_latest() || manifest.is_none_or(|it| suits(it, task)),
        };
        releases.push((version, release));
    }
    releases.sort_by(|a, b| a.0.cmp(&b.0));
    catalog.releases = releases.into_iter().map(|(_, release)| release).collect();
    Ok(catalog)
}

/// `None` where the entry follows the tag `latest`.
fn range_of(wanted: &Requirement) -> Result<Option<Range>, Failure> {
    if wanted.is_bare() || wanted.is_latest() {
        return Ok(None);
    }
    match Range::parse(&wanted.versions) {
        Ok(range) => Ok(Some(range)),
        Err(_) => Err(Failure::new(
            Status::NotTestable,
            "it follows a tag other than `latest`, and npm keeps no history of tags",
        )),
    }
}

/// The version and the `engines` of each release that is no pre-release.
async fn read_manifests(task: &InstallTask<'_>) -> Result<Vec<Value>, Failure> {
    let every_release = format!("{}@>=0.0.0", task.spec.main.name);
    // With `name`, every answer has two fields, so npm always prints objects.
    let words = ["view", &every_release, "name", "version", "engines"];
    match run_npm(task, &words.map(str::to_owned)).await {
        Ok(report) => Ok(as_list(&report).to_vec()),
        // It has only pre-releases.
        Err(failure) if failure.status == Status::PackageMissing => Ok(Vec::new()),
        Err(failure) => Err(failure),
    }
}

/// npm prints a list of one value as that value.
fn as_list(value: &Value) -> &[Value] {
    match value {
        Value::Array(values) => values,
        single => std::slice::from_ref(single),
    }
}

fn suits(manifest: &Value, task: &InstallTask<'_>) -> bool {
    let is_met = |engine: &Executable| super::latest::unmet_engine(manifest, engine).is_none();
    is_met(task.runtime) && is_met(&task.installer)
}
