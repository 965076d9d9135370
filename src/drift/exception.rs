//! Exceptions silence the exit status for one rule, for a reason and for a time. They never touch the record.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{Change, Rule, rule};

/// `*` stands for any rule, server or tool.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exception {
    pub rule: String,
    pub server: String,
    /// The watchlist key that `server` stands for, where it is written in another form.
    #[serde(skip)]
    pub server_alias: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    pub reason: String,
    /// The last date on which it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<String>,
}

impl Exception {
    /// Why it is not in force, if it is not.
    pub fn lapse(&self, today: NaiveDate) -> Option<String> {
        match self.expires.as_deref().map(str::parse::<NaiveDate>) {
            _ if self.rule != "*" && rule(&self.rule).is_none() => {
                Some("it names no known `rule`".into())
            }
            _ if self.server.is_empty() => Some("it names no `server`".into()),
            _ if self.reason.trim().is_empty() => Some("it gives no `reason`".into()),
            None | Some(Err(_)) => Some("it needs `expires`, as YYYY-MM-DD".into()),
            Some(Ok(last)) => (last < today).then(|| format!("it expired on {last}")),
        }
    }

    pub fn covers(&self, server: &str, change: Option<&Change>, fired: &Rule) -> bool {
        let fits = |written: &str, actual: &str| written == "*" || written == actual;
        (fits(&self.rule, fired.id) || self.rule == fired.name)
            && (fits(&self.server, server) || self.server_alias.as_deref() == Some(server))
            && self
                .tool
                .as_ref()
                .is_none_or(|tool| fits(tool, change.map_or("", |change| &change.name)))
    }
}
