//! An exception keeps one rule from setting the exit status, for a stated reason and a limited time.
//! It never changes what is recorded.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::change::Change;
use super::rules::{self, Rule};

/// Stands for any rule, server or tool.
const WILDCARD: &str = "*";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exception {
    /// A rule's id or name.
    pub rule: String,
    pub server: String,
    /// The watchlist key that `server` stands for, if `server` is written in another form.
    #[serde(skip)]
    pub server_alias: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    pub reason: String,
    /// The last date on which the exception applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<String>,
}

impl Exception {
    /// Why the exception is invalid or expired. `None` means that it is in force.
    pub fn why_not_in_force(&self, today: NaiveDate) -> Option<String> {
        if self.rule != WILDCARD && rules::rule(&self.rule).is_none() {
            return Some("it names no known `rule`".into());
        }
        if self.server.is_empty() {
            return Some("it names no `server`".into());
        }
        if self.reason.trim().is_empty() {
            return Some("it gives no `reason`".into());
        }
        let Some(last_day) = self.last_day() else {
            return Some("it needs `expires`, as YYYY-MM-DD".into());
        };
        if last_day < today {
            return Some(format!("it expired on {last_day}"));
        }
        None
    }

    /// Whether the exception applies to a rule that fired. A rule about a whole server has no `change`.
    pub fn covers(&self, server: &str, change: Option<&Change>, fired: &Rule) -> bool {
        let item_name = change.map_or("", |change| &change.name);
        let covers_rule = fits(&self.rule, fired.id) || self.rule == fired.name;
        let covers_server =
            fits(&self.server, server) || self.server_alias.as_deref() == Some(server);
        let covers_item = self.tool.as_ref().is_none_or(|tool| fits(tool, item_name));
        covers_rule && covers_server && covers_item
    }

    fn last_day(&self) -> Option<NaiveDate> {
        self.expires.as_ref()?.parse().ok()
    }
}

fn fits(written: &str, actual: &str) -> bool {
    written == WILDCARD || written == actual
}
