//! Writes `baseline.json` in the single-file layout.

use std::collections::BTreeMap;

use serde::Serialize;

use super::baseline::{Baseline, BaselineEntry};
use super::standalone::Standalone;
use crate::json::{FormatVersion, pretty};
use crate::toolprint::InheritedBaseline;

/// A baseline's text, kept for each server, so that a commit of one need not write them all again.
pub struct BaselineText {
    standalone: Option<Standalone>,
    servers: BTreeMap<String, String>,
}

/// The members that stand before `servers`.
#[derive(Serialize)]
struct BaselineHeader<'a> {
    format: FormatVersion,
    #[serde(skip_serializing_if = "Option::is_none")]
    standalone: Option<&'a Standalone>,
    #[serde(flatten)]
    inherited: &'a InheritedBaseline,
}

impl BaselineText {
    pub fn of(baseline: &Baseline) -> Self {
        let mut text = Self {
            standalone: baseline.standalone.clone(),
            servers: BTreeMap::new(),
        };
        for (name, entry) in &baseline.servers {
            text.set(name, entry);
        }
        text
    }

    pub fn set(&mut self, name: &str, entry: &BaselineEntry) {
        let key = pretty(&name);
        let value = pretty(entry).trim_end().replace('\n', "\n    ");
        self.servers.insert(
            name.to_owned(),
            format!("\n    {}: {value}", key.trim_end()),
        );
    }

    pub fn remove(&mut self, name: &str) {
        self.servers.remove(name);
    }

    /// The same bytes that pretty-printing the whole baseline would give.
    pub fn render(&self, inherited: &InheritedBaseline) -> String {
        let header = pretty(&BaselineHeader {
            format: FormatVersion,
            standalone: self.standalone.as_ref(),
            inherited,
        });
        let open_header = header.strip_suffix("\n}\n").unwrap_or(&header);
        let members: Vec<&str> = self.servers.values().map(String::as_str).collect();
        let closing = if members.is_empty() { "}" } else { "\n  }" };
        format!(
            "{open_header},\n  \"servers\": {{{}{closing}\n}}\n",
            members.join(",")
        )
    }
}
