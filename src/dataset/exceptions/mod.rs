//! Which of a dataset's exceptions are in force, and for which servers. `file` reads
//! `exceptions.json`, and `write` adds to it. `matching` tries a new one on the last check.

mod file;
mod matching;
mod write;

use chrono::NaiveDate;

use super::files::Baseline;
use super::identity::ServerNames;
use super::{Dataset, DatasetFile, DatasetReader, Result, layout};
use crate::drift::Exception;
use crate::text::label;
use crate::toolprint;
use crate::watchlist::Watchlist;
pub use file::checked_rule;
pub use matching::Exceptable;
pub use write::{ExceptionWrite, ExceptionsEditor};

#[derive(Default)]
pub struct ExceptionsInForce {
    pub exceptions: Vec<Exception>,
    /// A sentence for each exception that was left out, or that names no watched server.
    pub warnings: Vec<String>,
}

impl Dataset {
    /// Those in `exceptions.json`, and then those that the baseline inherited.
    pub fn exceptions(&self, baseline: &Baseline) -> Result<Vec<Exception>> {
        let own_file = DatasetFile::Record(layout::EXCEPTIONS);
        let mut exceptions = self.load(own_file, file::parse)?.unwrap_or_default();
        exceptions.extend_from_slice(baseline.inherited.exceptions());
        for exception in &mut exceptions {
            exception.server_alias = Some(toolprint::server_name(&exception.server).to_owned());
        }
        Ok(exceptions)
    }

    pub fn exceptions_in_force(
        &self,
        baseline: &Baseline,
        watchlist: &Watchlist,
        today: NaiveDate,
    ) -> Result<ExceptionsInForce> {
        let mut in_force = ExceptionsInForce::default();
        for mut exception in self.exceptions(baseline)? {
            if let Some(why) = exception.why_not_in_force(today) {
                let warning = format!("{exception} is not in force: {why}");
                in_force.warnings.push(warning);
                continue;
            }
            if exception.server != Exception::WILDCARD {
                exception.server_alias = self.watched_name(&exception.server, watchlist)?;
                if exception.server_alias.is_none() {
                    let warning = unwatched_warning(&exception, watchlist);
                    in_force.warnings.push(warning);
                }
            }
            in_force.exceptions.push(exception);
        }
        Ok(in_force)
    }

    /// The key of the watched server that has this name, or that had it before a rename.
    fn watched_name(&self, written: &str, watchlist: &Watchlist) -> Result<Option<String>> {
        let name = toolprint::server_name(written);
        if let Some(entry) = watchlist.get(written).or(watchlist.get(name)) {
            return Ok(Some(entry.name.clone()));
        }
        let renames = self.renames()?;
        let renamed = watchlist.entries.iter().find(|entry| {
            let names = renames.names_of(&ServerNames::of_entry(entry));
            names
                .iter()
                .any(|former| former == written || former == name)
        });
        Ok(renamed.map(|entry| entry.name.clone()))
    }
}

fn unwatched_warning(exception: &Exception, watchlist: &Watchlist) -> String {
    let mut warning = format!("{exception} has no effect: the watchlist has no such server");
    let names = watchlist.entries.iter().map(|entry| entry.name.as_str());
    if let Some(nearest) = file::nearest(&exception.server, names) {
        warning += &format!(". Did you mean \"{}\"?", label(nearest));
    }
    warning
}
