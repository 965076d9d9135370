//! An exception keeps a rule or an impact from setting the exit status, for a stated reason and a
//! limited time. It never changes what is recorded.

use std::fmt;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::change::Change;
use super::impact::Impact;
use super::rules::{self, Rule};
use crate::text::label;

/// Serde reads and writes only the exceptions that a baseline inherited, which must load whatever
/// they hold. `exceptions.json` has a strict reader of its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exception {
    /// A rule's id or name, in any case. It may be empty where there is an `impact`.
    pub rule: String,
    #[serde(skip)]
    pub impact: Option<Impact>,
    pub server: String,
    /// The watchlist key that `server` stands for, if `server` is a former name or another form.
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
    /// Stands for any rule, server or tool.
    pub const WILDCARD: &str = "*";

    /// Why the exception is incomplete or expired. `None` means that it is in force.
    pub fn why_not_in_force(&self, today: NaiveDate) -> Option<String> {
        if self.rule.is_empty() && self.impact.is_none() {
            return Some("it names no `rule` and no `impact`".into());
        }
        if !self.is_for_any_rule() && rules::rule(&self.rule).is_none() {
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

    /// Whether the exception applies to a rule that fired with this impact. Everything that the
    /// exception names must match. A rule about a whole server has no `change`.
    pub fn excuses(
        &self,
        server: &str,
        change: Option<&Change>,
        rule: &Rule,
        impact: Impact,
    ) -> bool {
        let item_name = change.map_or("", |change| &change.name);
        self.excuses_item(server, item_name, rule, impact)
    }

    /// The same, given only the name of what the rule fired on.
    pub fn excuses_item(&self, server: &str, item_name: &str, rule: &Rule, impact: Impact) -> bool {
        let fits_rule = self.is_for_any_rule() || rules::rule(&self.rule) == Some(rule);
        let fits_impact = self.impact.is_none_or(|named| named == impact);
        let fits_server =
            fits(&self.server, server) || self.server_alias.as_deref() == Some(server);
        let fits_item = self.tool.as_ref().is_none_or(|tool| fits(tool, item_name));
        fits_rule && fits_impact && fits_server && fits_item
    }

    fn is_for_any_rule(&self) -> bool {
        self.rule == Self::WILDCARD || (self.rule.is_empty() && self.impact.is_some())
    }

    fn last_day(&self) -> Option<NaiveDate> {
        self.expires.as_ref()?.parse().ok()
    }
}

/// `the exception for DRIFT-003 on notes`.
impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the exception")?;
        let rule = label(&self.rule);
        match self.impact {
            Some(impact) if self.is_for_any_rule() => write!(f, " for {impact}")?,
            Some(impact) => write!(f, " for {rule} ({impact})")?,
            None if self.rule.is_empty() => {}
            None => write!(f, " for {rule}")?,
        }
        if !self.server.is_empty() {
            write!(f, " on {}", label(&self.server))?;
        }
        Ok(())
    }
}

fn fits(written: &str, actual: &str) -> bool {
    written == Exception::WILDCARD || written == actual
}
