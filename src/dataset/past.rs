//! Finds what each watched server last said, reading back no further than that takes.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, NaiveDate, Utc};

use super::files::{Baseline, DayFile, FindingsRun, Run};
use super::{Dataset, DatasetError, Result, layout};
use crate::capture::{LastAnswer, LastSeen, RunRef};
use crate::surface::Digest;
use crate::watchlist::Entry;

#[derive(Default)]
pub struct LastSeenIndex {
    pub newest: Option<RunRef>,
    /// Holds every entry that was asked about.
    pub servers: BTreeMap<String, LastSeen>,
    /// Servers that have been off the list since their previous answer.
    pub returned: BTreeSet<String>,
    /// When each server's previous answer was probed.
    pub answered_at: BTreeMap<String, DateTime<Utc>>,
}

/// A server still being looked for, and the names that it has had.
struct Sought<'e> {
    entry: &'e Entry,
    names: Vec<String>,
}

impl Dataset {
    pub fn pasts(&self, entries: &[&Entry], baseline: &Baseline) -> Result<LastSeenIndex> {
        let mut pasts = LastSeenIndex::default();
        let mut sought = Vec::new();
        for entry in entries {
            pasts
                .servers
                .insert(entry.name.clone(), LastSeen::default());
            sought.push(Sought {
                entry,
                names: [entry.name.clone()]
                    .into_iter()
                    .chain(entry.was.clone())
                    .collect(),
            });
        }
        let mut findings = None;
        for found in self.runs_back()? {
            let (date, run) = found?;
            pasts.newest.get_or_insert_with(|| RunRef {
                date,
                run: run.id.clone(),
            });
            let mut still_sought = Vec::new();
            for mut server in sought {
                let name = &server.entry.name;
                let past = pasts.servers.entry(name.clone()).or_default();
                let Some((key, seen)) = server
                    .names
                    .iter()
                    .find_map(|key| run.servers.get_key_value(key))
                else {
                    if !run.partial {
                        pasts.returned.insert(name.clone());
                    }
                    // A server that was never adopted has no history worth reading every day for.
                    if run.partial
                        || baseline
                            .key_for(name, server.entry.was.as_deref())
                            .is_some()
                    {
                        still_sought.push(server);
                    }
                    continue;
                };
                past.status.get_or_insert(seen.fetch_status);
                if let Some(digest) = seen.known_surface() {
                    past.answer = Some(self.previous(&mut findings, (date, &run), key, digest)?);
                    pasts.answered_at.insert(name.clone(), run.at);
                } else if seen.previous.is_some() {
                    server
                        .names
                        .extend(seen.was.clone().filter(|was| !server.names.contains(was)));
                    still_sought.push(server);
                }
            }
            sought = still_sought;
            if sought.is_empty() {
                break;
            }
        }
        pasts
            .returned
            .retain(|name| pasts.answered_at.contains_key(name));
        Ok(pasts)
    }

    fn previous(
        &self,
        findings: &mut Option<DayFile<FindingsRun>>,
        (date, run): (NaiveDate, &Run),
        server: &str,
        surface: Digest,
    ) -> Result<LastAnswer> {
        let day = match findings.take().filter(|day| day.date == date) {
            Some(day) => findings.insert(day),
            None => findings.insert(self.day(layout::FINDINGS, date)?),
        };
        let finding = day.finding(&run.id, server).ok_or_else(|| {
            DatasetError::Missing(self.folder.join(layout::day(layout::FINDINGS, date)))
        })?;
        Ok(LastAnswer {
            date,
            capture: finding.capture.clone(),
            masks: finding.masks.clone(),
            surface: self.surface(server, surface)?,
        })
    }

    pub fn has_run(&self, run: &RunRef) -> Result<bool> {
        Ok(self
            .day::<Run>(layout::OBSERVATIONS, run.date)?
            .runs
            .iter()
            .any(|recorded| recorded.id == run.run))
    }
}
