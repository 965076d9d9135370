//! Reads a whole registry by cursor, a page at a time. A census that was stopped can be resumed.
//!
//! - This file follows the cursors. Only a census that reaches the last page becomes a snapshot.
//! - `client` requests a page, and retries.
//! - `page` parses the reply.
//! - `partial` keeps the pages read so far, in `SNAPSHOT.partial`.

mod client;
mod page;
mod partial;

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use chrono::{DateTime, Utc};

use super::error::RegistryError;
use super::snapshot::Snapshot;
use crate::activity::Activity;
use client::RegistryClient;
pub use client::RegistryUrl;
use partial::PartialCensus;

/// These two limits stop a census of a registry that invents pages for ever.
const MAX_PAGES: usize = 10_000;
const MAX_PARTIAL_BYTES: u64 = 512 << 20;
const PAGES_BETWEEN_NOTES: usize = 50;

pub struct Census {
    pub registry: RegistryUrl,
    /// A URL for the User-Agent.
    pub contact: Option<String>,
    /// The wait between a reply and the next request.
    pub pause: Duration,
    /// How often each page may be retried.
    pub retries: u32,
    /// Whether to drop an unfinished census, rather than resume it.
    pub restart: bool,
    /// Whether an existing snapshot may be replaced.
    pub replace: bool,
    pub now: DateTime<Utc>,
}

impl Census {
    /// Reads the registry into a snapshot at `path`. `note` is given lines of progress.
    pub async fn take(
        &self,
        path: &Path,
        note: impl Fn(String),
    ) -> Result<Snapshot, RegistryError> {
        if path.exists() && !self.replace {
            return Err(RegistryError::SnapshotExists(path.to_owned()));
        }
        let partial_path = path.with_added_extension("partial");
        let mut partial = PartialCensus::open(
            &partial_path,
            self.registry.as_str(),
            self.now,
            self.restart,
        )?;
        if !partial.pages().is_empty() {
            note(format!(
                "resuming after page {} of the census begun at {}",
                partial.pages().len(),
                partial.started()
            ));
        }
        self.read_remaining_pages(&mut partial, &note).await?;
        partial.finish(path, self.now)
    }

    async fn read_remaining_pages(
        &self,
        partial: &mut PartialCensus,
        note: &impl Fn(String),
    ) -> Result<(), RegistryError> {
        let client = RegistryClient::new(
            &self.registry,
            self.contact.as_deref(),
            self.pause,
            self.retries,
        )
        .map_err(|why| RegistryError::Stopped { page: 1, why })?;
        let mut seen_cursors: HashSet<String> = partial
            .pages()
            .iter()
            .filter_map(|page| page.next.clone())
            .collect();

        while !partial.has_last_page() {
            let number = partial.pages().len() + 1;
            let stopped = |why: String| RegistryError::Stopped { page: number, why };
            if number > MAX_PAGES || partial.size_in_bytes() > MAX_PARTIAL_BYTES {
                let why = "the list is longer than any registry's, and may have no end";
                return Err(stopped(why.into()));
            }
            let read = partial.pages().len();
            let _activity =
                Activity::begin(format!("page {number} of the registry, with {read} read"));
            let page = client
                .page(partial.next_cursor(), partial.includes_deleted(), note)
                .await
                .map_err(stopped)?;
            if let Some(next) = &page.next {
                let is_new = seen_cursors.insert(next.clone());
                if !is_new {
                    return Err(stopped(
                        "its cursor leads back to a page already read".into(),
                    ));
                }
            }
            partial.add(page)?;
            if number.is_multiple_of(PAGES_BETWEEN_NOTES) {
                note(format!("{number} pages read"));
            }
        }
        Ok(())
    }
}
