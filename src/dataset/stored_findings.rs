//! Findings as the per-server layout has them: each is a file that is named by its digest, and a
//! day lists only the digests. So a quiet server adds one line to the day's findings.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;

use super::files::{FindingsRun, StoredDuplicates, StoredFindings};
use super::journal::Batch;
use super::{Dataset, layout};
use crate::surface::Digest;

impl FindingsRun {
    /// Adds the files that the dataset lacks to the batch, and returns a run that refers to them.
    /// `at` is the run's time.
    pub(super) fn store_apart<'c>(
        &'c self,
        at: DateTime<Utc>,
        dataset: &Dataset,
        batch: &mut Batch<'c>,
    ) -> Self {
        let mut servers = BTreeMap::new();
        for (server, whole) in &self.servers {
            let mut finding = whole.clone();
            if let Some(variation) = &mut finding.variation {
                variation.leave_out_time_of_run(at);
            }
            // Dependencies move far more often than definitions, so the assessment is kept apart.
            if let Some(assessment) = finding.assessment.take() {
                let digest = digest_of(&assessment);
                finding.stored_assessment = Some(digest);
                batch.add_once(dataset, layout::stored_finding(server, digest), assessment);
            }
            let digest = digest_of(&finding);
            batch.add_once(dataset, layout::stored_finding(server, digest), finding);
            servers.insert(server.clone(), digest);
        }

        let file = StoredDuplicates {
            duplicates: self.duplicates.clone(),
        };
        let duplicates = digest_of(&file);
        batch.add_once(dataset, layout::stored_duplicates(duplicates), file);
        Self {
            id: self.id.clone(),
            servers: BTreeMap::new(),
            duplicates: Vec::new(),
            stored: Some(StoredFindings {
                duplicates,
                servers,
            }),
        }
    }
}

/// It is that of the file's JSON without its `format`.
fn digest_of(content: &impl Serialize) -> Digest {
    Digest::of_json(&json!(content))
}
