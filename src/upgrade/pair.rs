//! Gets the surfaces of two sides, each of which is one server.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};

use super::answers::{SettledSides, SideAnswers};
use super::live::{LiveSide, SideError};
use super::settings::StartSettings;
use super::start::{FIRST_PROBES, StartedSide, Starter};
use super::stored::{SideOrigin, StoredSide};
use crate::analysis::StoredVersion;
use crate::history::sides::VersionedSurface;
use crate::probe::Prober;
use crate::startup::Startup;
use crate::surface::Surface;
use crate::surface::mask::{ItemPlace, PROBES_TO_BE_SURE};
use crate::watchlist::Entry;

/// As many as `check` makes of a new version, which may show itself in only some starts.
const PROBES_IF_DIFFERENT: usize = 8;

pub enum SideSource {
    Stored { written: String, side: StoredSide },
    Live(Box<LiveSide>),
}

impl SideSource {
    pub fn live(&self) -> Option<&LiveSide> {
        match self {
            Self::Live(side) => Some(side),
            Self::Stored { .. } => None,
        }
    }
}

pub struct ComparedSide {
    pub written: String,
    pub served: VersionedSurface,
    pub origin: SideOrigin,
    /// `None` unless it was started just now.
    pub settings: Option<StartSettings>,
    pub warnings: Vec<String>,
    /// `None` unless it was started just now.
    pub startup: Option<Startup>,
    /// Its version is the user's word.
    pub is_version_given: bool,
}

impl ComparedSide {
    pub fn give_version(&mut self, version: Option<&str>) {
        if let Some(version) = version {
            self.served.version = Some(version.to_owned());
            self.is_version_given = true;
        }
    }
}

pub struct ComparedPair {
    pub before: ComparedSide,
    pub after: ComparedSide,
    /// The places that differ from one start to the next, and were not compared.
    pub varying: BTreeSet<ItemPlace>,
    /// A difference is in only some starts of the later side.
    pub has_occasional_wording: bool,
}

enum AnsweringSide<'a> {
    Stored {
        written: &'a str,
        side: &'a StoredSide,
    },
    Started(Box<StartedSide<'a>>),
}

impl ComparedPair {
    /// `watched` is the entry of the server that is compared, whose settings a bare side takes.
    pub async fn get(
        starter: &Starter<'_>,
        sources: &[SideSource; 2],
        watched: Option<&Entry>,
        now: DateTime<Utc>,
    ) -> Result<Self, SideError> {
        let live: Vec<&LiveSide> = sources.iter().filter_map(SideSource::live).collect();
        let inherited = watched.map(|entry| StartSettings::of_target(&entry.target));
        let started = starter.start_all(&live, inherited.unwrap_or_default());
        let mut started = started.await.into_iter();
        let [mut before, mut after] = sources.each_ref().map(|source| match source {
            SideSource::Stored { written, side } => AnsweringSide::Stored { written, side },
            SideSource::Live(_) => {
                let side = started.next().expect("each live side was started");
                AnsweringSide::Started(Box::new(side))
            }
        });

        let masked = loop {
            let masked = SettledSides::new(&before.answers(now)?, &after.answers(now)?);
            if !probe_further(starter.prober, &masked, &mut before, &mut after).await {
                break masked;
            }
        };
        Ok(Self::new(before, after, masked))
    }

    /// What `diff SERVER@OLD SERVER@NEW` compares, where the dataset holds both versions.
    pub fn of_versions(server: &str, versions: [&StoredVersion; 2]) -> Self {
        let written = versions.map(|stored| format!("{server}@{}", stored.version));
        let sides = versions.map(StoredSide::of_version);
        let masked = SettledSides::new(&sides[0].answers, &sides[1].answers);
        let [before, after] = [0, 1].map(|index| AnsweringSide::Stored {
            written: &written[index],
            side: &sides[index],
        });
        Self::new(before, after, masked)
    }

    fn new(before: AnsweringSide, after: AnsweringSide, masked: SettledSides) -> Self {
        Self {
            before: before.finish(masked.before),
            after: after.finish(masked.after),
            varying: masked.varying,
            has_occasional_wording: masked.has_occasional_wording,
        }
    }
}

/// Returns whether there are new answers to judge.
async fn probe_further<'a>(
    prober: &Prober,
    masked: &SettledSides,
    before: &mut AnsweringSide<'a>,
    after: &mut AnsweringSide<'a>,
) -> bool {
    if masked.has_occasional_wording
        && let AnsweringSide::Started(before) = before
        && before.probe_up_to(prober, PROBES_TO_BE_SURE).await
    {
        return true;
    }
    let probes = if masked.before.agrees_with(&masked.after) {
        FIRST_PROBES
    } else {
        PROBES_IF_DIFFERENT
    };
    let probes = masked.probes_wanted.clamp(probes, PROBES_TO_BE_SURE);
    match (before, after) {
        (_, AnsweringSide::Started(side)) | (AnsweringSide::Started(side), _) => {
            side.probe_up_to(prober, probes).await
        }
        _ => false,
    }
}

impl AnsweringSide<'_> {
    fn answers(&self, now: DateTime<Utc>) -> Result<SideAnswers, SideError> {
        match self {
            Self::Stored { side, .. } => Ok(side.answers.clone()),
            Self::Started(started) => {
                SideAnswers::of_probe(&started.result, now).ok_or_else(|| started.failure())
            }
        }
    }

    fn finish(self, surface: Surface) -> ComparedSide {
        match self {
            Self::Stored { written, side } => ComparedSide {
                written: written.to_owned(),
                served: VersionedSurface {
                    surface,
                    version: side.version.clone(),
                },
                origin: side.origin,
                settings: None,
                warnings: Vec::new(),
                startup: None,
                is_version_given: false,
            },
            Self::Started(started) => {
                let (version, origin) = started.side.identify(&started.result);
                ComparedSide {
                    written: started.side.written.clone(),
                    served: VersionedSurface { surface, version },
                    origin,
                    settings: Some(started.settings()),
                    warnings: started.result.warnings,
                    startup: started.result.startup,
                    is_version_given: false,
                }
            }
        }
    }
}
