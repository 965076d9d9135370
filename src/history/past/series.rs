//! A package's reconstructed revisions, and which of them are steps.
//!
//! A *step* leads from one release of the series to the next, where both started. A difference
//! across a release that failed or was not probed is no step, because either release may have made
//! it. Neither is a side release, which no launcher took.

use super::answer::{PastAnswer, PastAnswers};
use super::calendar::PastDay;
use crate::dataset::DatasetReader;
use crate::dataset::files::{Release, Releases};
use crate::drift::Cause;
use crate::history::revisions::{PastRevision, Revision, RevisionKind, edits_between};

/// One revision for each release that started, and one for each day on which a dependency changed
/// the surface. Oldest first.
pub fn reconstruct<D: DatasetReader>(
    answers: &PastAnswers<D>,
    releases: &Releases,
    days: &[PastDay],
) -> Result<Vec<Revision>, D::Error> {
    let mut revisions: Vec<Revision> = Vec::new();
    for day in days {
        revisions.extend(dependency_revision(&releases.server, day));
    }
    revisions.extend(release_revisions(answers, releases)?);
    revisions.sort_by_key(|revision| revision.date);
    Ok(revisions)
}

fn dependency_revision(server: &str, day: &PastDay) -> Option<Revision> {
    let mut edits = day.edits.clone();
    edits.retain(|edit| edit.recorded.cause == Cause::Dependency);
    if edits.is_empty() {
        return None;
    }
    Some(Revision {
        server: server.to_owned(),
        date: day.date,
        occasion: RevisionKind::Change,
        past: Some(PastRevision::Dependency(
            day.attribution_of_changes().cloned(),
        )),
        from_version: day.from_version.clone(),
        version: day.from_version.clone(),
        edits,
    })
}

/// Each against the last release of the series that started.
fn release_revisions<D: DatasetReader>(
    answers: &PastAnswers<D>,
    releases: &Releases,
) -> Result<Vec<Revision>, D::Error> {
    let server = &releases.server;
    let mut revisions = Vec::new();
    let mut previous: Option<(&Release, PastAnswer)> = None;
    for release in &releases.releases {
        let Some(mut answer) = answers.of_release(release)? else {
            continue;
        };
        let is_side = releases.is_side_release(&release.version);
        let mut revision = Revision {
            server: server.clone(),
            date: release.published.date_naive(),
            occasion: RevisionKind::Arrival,
            past: Some(PastRevision::Uncompared),
            from_version: None,
            version: Some(release.version.clone()),
            edits: Vec::new(),
        };
        if let Some((earlier, first_answer)) = &previous {
            let last_answer = last_answer_of(answers, releases, earlier, release)?;
            let before = last_answer.as_ref().unwrap_or(first_answer);
            let pair = before.masked_with(&answer);
            revision.occasion = RevisionKind::Change;
            revision.from_version = Some(earlier.version.clone());
            revision.edits = edits_between(Some(&pair.before), &pair.after, server, Cause::Release);
            if releases.predecessor(release) == Some(&earlier.version) {
                revision.past = Some(PastRevision::Step);
            }
            answer = answer.completed_from(before);
        } else {
            revision.edits = edits_between(None, &answer.surface, server, Cause::Release);
        }
        if is_side {
            revision.past = Some(PastRevision::Side);
        } else {
            previous = Some((release, answer));
        }
        revisions.push(revision);
    }
    Ok(revisions)
}

/// What a release last served before the next one came out, where its days are reconstructed.
/// Comparing with that keeps its dependencies' changes from being charged to the next release.
fn last_answer_of<D: DatasetReader>(
    answers: &PastAnswers<D>,
    releases: &Releases,
    release: &Release,
    next: &Release,
) -> Result<Option<PastAnswer>, D::Error> {
    let Some(record) = releases.daily.last() else {
        return Ok(None);
    };
    if record.entry != next.capture.entry {
        return Ok(None);
    }
    let probe = record.probes.iter().rfind(|probe| {
        let is_in_time = probe.date <= next.published.date_naive();
        probe.version == release.version && probe.surface.is_some() && is_in_time
    });
    match probe {
        Some(probe) => answers.of_probe(probe),
        None => Ok(None),
    }
}
