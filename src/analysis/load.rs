//! Reads from git what a timeline does not hold: surfaces, findings and past releases.

use super::dataset_profile::DatasetProfile;
use super::missed::MissedChanges;
use super::rates::{Analysis, ServerFigures};
use super::releases::past_releases;
use super::server_profile::{ServerProfile, TokenCost};
use crate::history::{CommittedDataset, History, Result, Timeline, TimelineEntry};

pub fn missed_changes(
    dataset: &CommittedDataset,
    history: &History,
    analysis: &Analysis,
) -> Result<MissedChanges> {
    let mut missed = MissedChanges::default();
    for timeline in &history.servers {
        if let Some(server) = analysis.servers.get(timeline.name.as_str())
            && server.figures.changes > 0
        {
            missed.add_server(&server.days, &dataset.revisions(timeline)?);
        }
    }
    Ok(missed)
}

/// A profile of each server in the analysis.
pub fn dataset_profile<'a>(
    dataset: &CommittedDataset,
    history: &'a History,
    analysis: &'a Analysis<'a>,
) -> Result<DatasetProfile<'a>> {
    let mut servers = Vec::new();
    for timeline in &history.servers {
        if let Some(rates) = analysis.servers.get(timeline.name.as_str()) {
            servers.push(server_profile(dataset, timeline, rates)?);
        }
    }
    Ok(DatasetProfile { analysis, servers })
}

fn server_profile<'a>(
    dataset: &CommittedDataset,
    timeline: &'a Timeline,
    rates: &'a ServerFigures<'a>,
) -> Result<ServerProfile<'a>> {
    let mut token_costs = Vec::new();
    let mut last_finding = None;
    for entry in answers_worth_reading(timeline) {
        last_finding = dataset.finding(entry)?;
        if let Some(finding) = &last_finding
            && let Some(assessment) = &finding.assessment
        {
            token_costs.push(TokenCost {
                date: entry.date,
                tokens: assessment.tokens,
            });
        }
    }

    let revisions = dataset.revisions(timeline)?;
    let past_releases = match dataset.releases(timeline)? {
        Some(releases) => {
            let reconstructed = dataset.reconstructed(&releases)?;
            past_releases(releases, reconstructed)
        }
        None => Vec::new(),
    };
    Ok(ServerProfile {
        timeline,
        rates,
        revisions,
        token_costs,
        last_finding,
        past_releases,
    })
}

/// The first answer, the last, and each one whose surface differs from the one before it. A
/// findings file holds every server, so reading one for every answer would be slow.
fn answers_worth_reading(timeline: &Timeline) -> Vec<&TimelineEntry> {
    let entries = timeline.entries.iter();
    let answers: Vec<&TimelineEntry> = entries.filter(|entry| entry.answered()).collect();
    let mut chosen = Vec::new();
    for (index, answer) in answers.iter().enumerate() {
        let has_new_surface = index == 0 || answers[index - 1].surface != answer.surface;
        let is_last = index + 1 == answers.len();
        if has_new_surface || is_last {
            chosen.push(*answer);
        }
    }
    chosen
}
