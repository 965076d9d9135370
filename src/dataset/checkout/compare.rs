//! Whether a file in the working tree still holds everything that its committed version does.

use serde_json::Value;

use crate::dataset::files::{self, Corrections, CountsTable, DailyCounts, Releases, Run};
use crate::dataset::runs::{DayPath, stored_runs};
use crate::dataset::{Dataset, DatasetReader, layout};

/// A file's two versions. A committed version that is damaged has nothing to lose.
#[derive(Clone, Copy)]
pub struct FileVersions<'a> {
    pub committed: &'a [u8],
    pub working: &'a [u8],
}

pub fn keeps_record(dataset: &Dataset, file: &str, versions: FileVersions) -> bool {
    if DayPath::parse(file).is_some() {
        return keeps_runs(versions);
    }
    let components: Vec<&str> = file.split('/').collect();
    match components[..] {
        [layout::COUNTS_TABLE] => keeps_rows(dataset, versions),
        [layout::CORRECTIONS] => keeps_corrections(versions),
        [layout::RELEASES, _] => keeps_releases(versions),
        _ => keeps_json(versions),
    }
}

fn keeps_runs(versions: FileVersions) -> bool {
    let committed = stored_runs(versions.committed);
    let working = stored_runs(versions.working);
    if committed.is_empty() {
        // It is an inherited file, which a run of that date takes into its own.
        let is_readable = |bytes| files::parse::<Value>(bytes).is_ok();
        return is_readable(versions.working) || !is_readable(versions.committed);
    }
    committed.iter().all(|run| working.contains(run))
}

fn keeps_rows(dataset: &Dataset, versions: FileVersions) -> bool {
    let dates = dataset.dates(layout::OBSERVATIONS).unwrap_or_default();
    let Ok(committed) = CountsTable::parse(versions.committed, &dates) else {
        return true;
    };
    let Ok(working) = CountsTable::parse(versions.working, &dates) else {
        return false;
    };
    for committed_row in &committed.rows {
        let Some(row) = working.get(committed_row.date) else {
            return false;
        };
        if row.counts() == committed_row.counts() {
            continue;
        }
        let Ok(day) = dataset.day::<Run>(row.date) else {
            return false;
        };
        let is_inherited = day.runs.is_empty();
        if !is_inherited && row.counts() != Some(DailyCounts::of(&day)) {
            return false;
        }
    }
    true
}

fn keeps_corrections(versions: FileVersions) -> bool {
    let Ok(committed) = files::parse::<Corrections>(versions.committed) else {
        return true;
    };
    files::parse::<Corrections>(versions.working)
        .is_ok_and(|working| working.corrections.starts_with(&committed.corrections))
}

/// A later try of a release or a day may take the place of an earlier one.
fn keeps_releases(versions: FileVersions) -> bool {
    let Ok(committed) = files::parse::<Releases>(versions.committed) else {
        return true;
    };
    let Ok(working) = files::parse::<Releases>(versions.working) else {
        return false;
    };
    let keeps_days = committed.daily.iter().all(|old| {
        let mut records = working.daily.iter();
        records.any(|new| new.entry == old.entry && new.has_every_probe_of(old))
    });
    let keeps_releases = committed.releases.iter().all(|old| {
        working.releases.iter().any(|new| {
            let keeps_surface = old.surface.is_none() || new.surface.is_some();
            new.version == old.version && new.probed >= old.probed && keeps_surface
        })
    });
    keeps_days && keeps_releases
}

fn keeps_json(versions: FileVersions) -> bool {
    let Ok(committed) = files::parse::<Value>(versions.committed) else {
        return true;
    };
    files::parse::<Value>(versions.working).is_ok_and(|working| working == committed)
}
