//! The releases that a registry lists for a package.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::{Installer, Order, cache_failure, npm, pypi};
use crate::capture::{Failure, Status};
use crate::mcp::web;
use crate::watchlist::launcher::{Ecosystem, PackageSpec};

#[derive(Debug, Clone)]
pub struct Published {
    pub version: String,
    pub at: DateTime<Utc>,
}

impl Installer {
    /// Oldest first, without pre-releases and yanked versions, which no launcher would have picked.
    pub async fn published(&self, spec: &PackageSpec) -> Result<Vec<Published>, Failure> {
        let times = match spec.ecosystem {
            Ecosystem::Npm => self.npm_times(spec).await?,
            Ecosystem::Pypi => pypi_times(spec).await?,
        };
        let is_final = |version: &str| {
            version
                .replace(".post", ".")
                .chars()
                .all(|c| c.is_ascii_digit() || c == '.')
        };
        let mut releases: Vec<Published> = times
            .into_iter()
            .filter(|(version, _)| is_final(version))
            .map(|(version, at)| Published { version, at })
            .collect();
        releases.sort_by_key(|release| release.at);
        match releases.is_empty() {
            true => Err(Failure::new(
                Status::PackageMissing,
                "its registry lists no release with a date",
            )),
            false => Ok(releases),
        }
    }

    async fn npm_times(
        &self,
        spec: &PackageSpec,
    ) -> Result<BTreeMap<String, DateTime<Utc>>, Failure> {
        let (runtime, installer, scratch) = (
            &self.tools.node().await?,
            &self.tools.npm().await?,
            self.cache.scratch(),
        );
        let staged = tempfile::tempdir_in(scratch).map_err(cache_failure)?;
        let order = Order {
            spec,
            as_of: None,
            runtime,
            installer,
            staged: staged.path(),
            scratch,
            turns: &self.turns,
        };
        npm::start_project(&order)?;
        let view = npm::npm(
            &order,
            &["view", &spec.main.name, "time", "versions"].map(str::to_owned),
        )
        .await?;
        let view = view.get(0).unwrap_or(&view);
        // npm writes a list of one as that one.
        let versions = view["versions"]
            .as_array()
            .map_or(std::slice::from_ref(&view["versions"]), Vec::as_slice);
        let dated = |version: &Value| {
            Some((
                version.as_str()?.to_owned(),
                view["time"][version.as_str()?].as_str()?.parse().ok()?,
            ))
        };
        Ok(versions.iter().filter_map(dated).collect())
    }
}

/// uv cannot list versions, so the index is asked directly (PEP 691 and 700).
async fn pypi_times(spec: &PackageSpec) -> Result<BTreeMap<String, DateTime<Utc>>, Failure> {
    let in_entry = spec.options.iter().find_map(|option| {
        option
            .strip_prefix("--default-index=")
            .or(option.strip_prefix("--index-url="))
    });
    let in_environment = || {
        ["UV_DEFAULT_INDEX", "UV_INDEX_URL"]
            .iter()
            .find_map(|name| std::env::var(name).ok())
    };
    let index = in_entry
        .map(str::to_owned)
        .or_else(in_environment)
        .unwrap_or("https://pypi.org/simple".into());
    let url = format!(
        "{}/{}/",
        index.trim_end_matches('/'),
        pypi::normalised(&spec.main.name)
    );
    let page = async {
        let client = web::client_builder(None)
            .redirect(Default::default())
            .timeout(Duration::from_secs(120))
            .build()?;
        client
            .get(url)
            .header("accept", "application/vnd.pypi.simple.v1+json")
            .send()
            .await?
            .error_for_status()?
            .bytes()
            .await
    };
    let page = page.await.map_err(|error| {
        Failure::new(
            Status::PackageMissing,
            format!("its index failed: {}", web::cause(&error.without_url())),
        )
    })?;
    let page: Value = serde_json::from_slice(&page).unwrap_or_default();

    let mut times = BTreeMap::new();
    for file in page["files"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|file| matches!(file["yanked"], Value::Null | Value::Bool(false)))
    {
        let name = file["filename"].as_str().unwrap_or_default();
        let version = match name.strip_suffix(".whl") {
            Some(wheel) => wheel.split('-').nth(1),
            None => name
                .trim_end_matches(".tar.gz")
                .trim_end_matches(".zip")
                .rsplit('-')
                .next(),
        };
        if let Some((version, at)) = version.zip(
            file["upload-time"]
                .as_str()
                .and_then(|at| at.parse::<DateTime<Utc>>().ok()),
        ) {
            times
                .entry(version.to_owned())
                .and_modify(|first: &mut DateTime<Utc>| *first = at.min(*first))
                .or_insert(at);
        }
    }
    Ok(times)
}
