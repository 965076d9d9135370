//! Each version of a server against its newest, through the same code as `diff`.
//!
//! A whole review for every version would grow with the square of the versions. But the reviews of
//! neighbouring versions are mostly the same, so their parts are woven together.

use std::collections::BTreeMap;

use super::quoted::marked_text;
use super::weave::Weave;
use crate::analysis::{ServerProfile, StoredVersion};
use crate::drift::{Change, FailOn, Impact};
use crate::history::sides::SideOfComparison;
use crate::json::compact;
use crate::report::change::ChangeJson;
use crate::report::diff::notes;
use crate::report::review::{ReviewLayout, ReviewLine, ReviewSection, VerdictLine};
use crate::review::{Difference, Review, ServerSummary};
use crate::surface::Digest;
use crate::upgrade::ComparedPair;

pub struct VersionComparisons<'a> {
    pub newest: &'a StoredVersion<'a>,
    /// Oldest first. The weaves give positions in this list.
    pub versions: Vec<VersionComparison<'a>>,
    pub sections: BTreeMap<Impact, WovenSection>,
    /// The sentence on what a review only counts.
    pub folded: Weave<String>,
    pub changes: Weave<Change>,
}

/// What only one version's comparison has.
pub struct VersionComparison<'a> {
    pub from: &'a StoredVersion<'a>,
    pub summary: ServerSummary<'a>,
    pub change_count: usize,
    /// `None` where nothing differs.
    pub verdict: Option<VerdictLine>,
    /// Inert sentences on how the two sides were obtained.
    pub notes: Vec<String>,
}

pub struct WovenSection {
    pub title: &'static str,
    /// Each is a line with the lines under it.
    pub entries: Weave<Vec<ReviewLine>>,
}

impl<'a> VersionComparisons<'a> {
    /// `None` unless the server has several versions.
    pub fn of(server: &'a ServerProfile<'a>) -> Option<Self> {
        let (newest, earlier) = server.versions.split_last()?;
        let mut comparisons = Self {
            newest,
            versions: Vec::new(),
            sections: BTreeMap::new(),
            folded: Weave::default(),
            changes: Weave::default(),
        };
        for version in earlier {
            comparisons.add(server.name(), version);
        }
        (!earlier.is_empty()).then_some(comparisons)
    }

    fn add(&mut self, server: &str, from: &'a StoredVersion<'a>) {
        let position = self.versions.len();
        let pair = ComparedPair::of_versions(server, [from, self.newest]);
        let notes = notes::about(&pair);
        let [before, after] = [pair.before, pair.after]
            .map(|side| SideOfComparison::from([(server.to_owned(), side.served)]));
        let difference = Difference::between(&before, &after);
        let changes = difference.server_changes();
        let mut layout = ReviewLayout::new(&Review::new(&changes, &FailOn::default()));

        for section in layout.sections {
            self.add_section(position, section);
        }
        let folded = layout.folded.map(|sentence| (sentence.clone(), sentence));
        self.folded.add(position, Vec::from_iter(folded));
        let keyed = difference.changes().map(|(_, change)| {
            let json = compact(&ChangeJson::new(server, change, None));
            (Digest::of_bytes(json).hex(), change.clone())
        });
        self.changes.add(position, keyed.collect());
        // The summary is kept for longer than the two sides, so it must not borrow their versions.
        let summary = ServerSummary::of(&changes[0]);
        self.versions.push(VersionComparison {
            from,
            summary: ServerSummary {
                from_version: Some(from.version),
                version: Some(self.newest.version),
                impacts: summary.impacts,
                bump: summary.bump,
                tokens_before: summary.tokens_before,
                tokens_after: summary.tokens_after,
                tokens_gained: summary.tokens_gained,
            },
            change_count: difference.changes().count(),
            verdict: layout.verdicts.pop(),
            notes,
        });
    }

    fn add_section(&mut self, position: usize, section: ReviewSection) {
        let woven = self.sections.entry(section.impact).or_insert(WovenSection {
            title: section.title(),
            entries: Weave::default(),
        });
        let mut entries: Vec<(String, Vec<ReviewLine>)> = Vec::new();
        for line in section.lines {
            let key = compact(&line.spans.iter().map(marked_text).collect::<Vec<_>>());
            match entries.last_mut() {
                Some((keys, lines)) if line.depth > 0 => {
                    *keys += &key;
                    lines.push(line);
                }
                _ => entries.push((key, vec![line])),
            }
        }
        woven.entries.add(position, entries);
    }
}
