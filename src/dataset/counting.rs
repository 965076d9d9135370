//! Adds a date's runs up to its row in `observations.csv`.

use std::collections::BTreeMap;

use super::files::{DailyCounts, DayFile, Run};
use super::identity::renames_in;

impl DailyCounts {
    /// A server counts once however many runs list it, and under whatever names.
    pub fn of(day: &DayFile<Run>) -> Self {
        // The number of tools in each server's last answer, or `None` while it has not answered.
        let mut tools_by_server = BTreeMap::<&str, Option<usize>>::new();
        for run in &day.runs {
            for rename in renames_in(run) {
                if let Some(tools) = tools_by_server.remove(rename.from) {
                    tools_by_server.insert(rename.to, tools);
                }
            }
            for (name, observation) in &run.servers {
                let tools = tools_by_server.entry(name).or_default();
                *tools = observation.tools.or(*tools);
            }
        }
        let answers: Vec<usize> = tools_by_server.values().flatten().copied().collect();
        Self {
            watched: tools_by_server.len(),
            reachable: answers.len(),
            tools: answers.iter().sum(),
            drift_changes: day.runs.iter().map(Self::drift_in).sum(),
        }
    }

    /// How many of a run's changes are an adopted server's own.
    pub fn drift_in(run: &Run) -> usize {
        let is_adopted = |server: &str| {
            run.servers
                .get(server)
                .is_some_and(|observation| !observation.unadopted)
        };
        let changes = run.changes.iter();
        changes
            .filter(|change| change.cause.counts_as_drift() && is_adopted(&change.server))
            .count()
    }
}
