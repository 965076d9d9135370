//! The files with which a new watch starts. `watch.yml` is also this repository's own workflow.

use std::collections::BTreeMap;

use serde::Serialize;
use url::Url;

use crate::json::pretty;
use crate::watchlist::{Entry, Target, Watchlist};

pub const README: &str = include_str!("readme.md");
pub const STARTER_WATCHLIST: &str = include_str!("servers.json");
const WORKFLOW: &str = include_str!("watch.yml");

/// The daily workflow. What is not given is left to the repository's variables.
pub fn workflow(source: Option<&str>, revision: Option<&str>) -> String {
    let fill = |text: String, variable: &str, value: Option<&str>| match value {
        Some(value) => text.replace(
            &format!("${{{{ vars.{variable} }}}}"),
            &format!("\"{value}\""),
        ),
        None => text,
    };
    fill(
        fill(WORKFLOW.to_owned(), "DRIFTLOG_SOURCE", source),
        "DRIFTLOG_REV",
        revision,
    )
}

/// A git URL that can be published, and that is plain text to YAML and to GitHub's expressions.
pub fn source(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| ["https", "file"].contains(&url.scheme()));
    match url {
        Some(url) if is_plain(text) && url.username().is_empty() && url.password().is_none() => {
            Ok(text.into())
        }
        _ => Err("write a public git URL, https://HOST/PATH, without a user name or token"),
    }
}

/// A tag, branch or commit, as plain as a [`source`]. git fetches a commit only by its full id.
pub fn revision(text: &str) -> Result<String, &'static str> {
    let is_short_id =
        (7..40).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    match is_plain(text) && !text.contains(':') && !is_short_id {
        true => Ok(text.into()),
        false => Err("write a tag, a branch or a commit's full id"),
    }
}

fn is_plain(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._~:/%+".contains(c))
}

/// A watchlist in the usual client form, with none of a client's other settings.
pub fn watchlist(Watchlist { entries, contact }: &Watchlist) -> String {
    #[derive(Serialize)]
    struct File<'a> {
        #[serde(rename = "mcpServers")]
        servers: BTreeMap<&'a str, Written<'a>>,
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        watch: BTreeMap<&'static str, &'a String>,
    }
    pretty(&File {
        servers: entries
            .iter()
            .map(|entry| (&*entry.name, Written::from(entry)))
            .collect(),
        watch: contact.iter().map(|contact| ("contact", contact)).collect(),
    })
}

#[derive(Serialize)]
struct Written<'a> {
    #[serde(flatten)]
    target: &'a Target,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    disabled: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    watch: BTreeMap<&'static str, serde_json::Value>,
}

impl<'a> From<&'a Entry> for Written<'a> {
    /// `was` stays behind, since a new dataset has no history to carry over.
    fn from(entry: &'a Entry) -> Self {
        let settings = [
            ("tier", entry.tier.clone().map(Into::into)),
            ("network", entry.network.then(|| true.into())),
            (
                "mounts",
                (!entry.mounts.is_empty()).then(|| entry.mounts.clone().into()),
            ),
            (
                "timeout",
                entry.timeout.map(|timeout| timeout.as_secs_f64().into()),
            ),
            ("source", entry.from_registry.then(|| "registry".into())),
        ];
        let watch = settings
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect();
        Self {
            target: &entry.target,
            disabled: entry.disabled,
            watch,
        }
    }
}
