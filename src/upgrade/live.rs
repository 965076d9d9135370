//! A side of a comparison that has to be started or contacted.

use std::path::{Path, PathBuf};

use super::archive::{self, ArchiveError};
use super::manifest::{DeclaredVersion, declared_version};
use super::settings::StartSettings;
use super::stored::SideOrigin;
use crate::backfill::package_of;
use crate::capture::{ProbeResult, Status};
use crate::scan::candidate::{CandidateError, Candidates};
use crate::text::label;
use crate::watchlist::launcher::{Ecosystem, is_script_runner};
use crate::watchlist::{Entry, Program, Target, Watchlist, credentials};

/// What a working copy is called where the other side has no name.
const WORKING_COPY: &str = "working-copy";

#[derive(Debug, thiserror::Error)]
pub enum SideError {
    #[error(transparent)]
    Candidate(#[from] CandidateError),
    #[error("cannot read {}: {source}", path.display())]
    Archive { path: PathBuf, source: ArchiveError },
    #[error(
        "{0} is not an npm or PyPI package or an image, and the dataset has no answer from it with \
         that version"
    )]
    NoReleases(String),
    #[error(
        "{0} holds a literal credential (HYG-002). Write ${{NAME}} there, and give the value with \
         --pass-env NAME"
    )]
    Credential(String),
    #[error("{side} did not list its tools, so nothing was compared. {status}: {detail}{hint}")]
    NoAnswer {
        side: String,
        status: Status,
        detail: String,
        hint: &'static str,
    },
}

pub struct LiveSide {
    /// How the command line gave it.
    pub written: String,
    pub entry: Entry,
    kind: LiveKind,
}

enum LiveKind {
    /// From a registry, or from the entry's `package_file`.
    Package {
        ecosystem: Ecosystem,
        requirement: String,
    },
    /// The entry is the maintainer's, and the version replaces its own.
    Watched {
        version: String,
    },
    Endpoint,
    WorkingCopy {
        declared: Option<DeclaredVersion>,
    },
}

impl LiveSide {
    /// `npm:PKG`, `pypi:PKG`, `oci:IMAGE` or a URL. `None` for any other text.
    pub fn of_address(written: &str) -> Result<Option<Self>, SideError> {
        let Some((scheme, rest)) = written.split_once(':') else {
            return Ok(None);
        };
        let kind = match scheme.parse() {
            Ok(ecosystem) => LiveKind::Package {
                ecosystem,
                requirement: rest.to_owned(),
            },
            Err(_) if matches!(scheme, "http" | "https") => LiveKind::Endpoint,
            Err(_) => return Ok(None),
        };
        Ok(Some(Self {
            written: written.to_owned(),
            entry: candidate_entry(written)?,
            kind,
        }))
    }

    pub fn of_archive(written: &str, path: &Path) -> Result<Self, SideError> {
        let archive = archive::read(path).map_err(|source| SideError::Archive {
            path: path.to_owned(),
            source,
        })?;
        let is_npm = archive.ecosystem == Ecosystem::Npm;
        let scheme = if is_npm { "npm" } else { "pypi" };
        let mut entry = candidate_entry(&format!("{scheme}:{}", archive.requirement))?;
        entry.package_file = Some(Box::new(archive.file));
        Ok(Self {
            written: written.to_owned(),
            entry,
            kind: LiveKind::Package {
                ecosystem: archive.ecosystem,
                requirement: archive.requirement,
            },
        })
    }

    pub fn of_watched(entry: &Entry, version: &str) -> Result<Self, SideError> {
        if package_of(entry).is_none() {
            return Err(SideError::NoReleases(label(&entry.name)));
        }
        Ok(Self {
            written: format!("{}@{version}", entry.name),
            entry: Entry {
                disabled: false,
                ..entry.clone()
            },
            kind: LiveKind::Watched {
                version: version.to_owned(),
            },
        })
    }

    /// `args` follow `command`, which runs in `folder`.
    pub fn of_command(command: &str, args: &[String], folder: &Path) -> Result<Self, SideError> {
        let mut entry = Entry {
            name: WORKING_COPY.to_owned(),
            target: Target::Program(Program {
                command: command.to_owned(),
                args: args.to_vec(),
                ..Program::default()
            }),
            ..Entry::default()
        };
        entry.place.file = folder.join("servers.json");
        if !credentials::find(&entry.target).is_empty() {
            return Err(SideError::Credential("the command".to_owned()));
        }
        let words = [&[command.to_owned()], args].concat();
        Ok(Self {
            written: words.join(" "),
            entry,
            kind: LiveKind::WorkingCopy {
                declared: declared_version(&words, folder),
            },
        })
    }

    /// A working copy has no name of its own.
    pub fn name(&self) -> Option<&str> {
        let is_working_copy = matches!(self.kind, LiveKind::WorkingCopy { .. });
        (!is_working_copy).then_some(&self.entry.name)
    }

    pub(super) fn can_be_repaired(&self) -> bool {
        !matches!(self.kind, LiveKind::Watched { .. } | LiveKind::Endpoint)
    }

    pub fn is_watched(&self) -> bool {
        matches!(self.kind, LiveKind::Watched { .. })
    }

    /// The version to install in place of the entry's own.
    pub(super) fn version_to_install(&self) -> Option<&str> {
        match &self.kind {
            LiveKind::Watched { version } => Some(version),
            _ => None,
        }
    }

    pub(super) fn entry_with(&self, settings: &StartSettings) -> Entry {
        let mut target = self.entry.target.unwrapped();
        match (&self.kind, &mut target) {
            (
                LiveKind::Package {
                    ecosystem,
                    requirement,
                },
                Target::Program(program),
            ) => *program = settings.package_program(*ecosystem, requirement),
            (_, Target::Program(program)) => settings.add_to(program),
            (_, Target::Endpoint(endpoint)) => endpoint.headers.extend(settings.headers.clone()),
            (_, Target::Unusable { .. }) => {}
        }
        // Lines of progress show the name, which two sides often share.
        let name = if self.is_watched() {
            &self.entry.name
        } else {
            &self.written
        };
        Entry {
            name: name.clone(),
            target,
            ..self.entry.clone()
        }
    }

    /// What an entry that was made for this side gives the server.
    pub(super) fn settings_in(&self, entry: &Entry) -> StartSettings {
        let mut settings = StartSettings::of_target(&entry.target);
        match (self.entry.target.unwrapped(), &entry.target) {
            (_, Target::Endpoint(endpoint)) => settings.headers = endpoint.headers.clone(),
            // Which of a command's own words are the server's arguments is not known.
            (Target::Program(given), Target::Program(started)) if settings.package.is_none() => {
                let added = started.args.strip_prefix(&given.args[..]);
                settings.args = added.unwrap_or_default().to_vec();
            }
            _ => {}
        }
        settings
    }

    /// The version and the origin of what answered.
    pub(super) fn identify(&self, result: &ProbeResult) -> (Option<String>, SideOrigin) {
        let version = result.capture.version().map(str::to_owned);
        let package = result.capture.package.as_ref();
        match (&self.kind, package) {
            (_, Some(package)) if package.ecosystem == Ecosystem::Oci => {
                (self.image_tag().or(version), SideOrigin::Image)
            }
            (LiveKind::WorkingCopy { declared }, _) if !self.runs_registry_server(result) => {
                let manifest = declared.as_ref().map(|declared| declared.manifest);
                let session = result.capture.session.as_ref();
                let version = match declared {
                    Some(declared) => Some(declared.version.clone()),
                    None => session.and_then(|session| session.server_version.clone()),
                };
                (version, SideOrigin::WorkingCopy { manifest })
            }
            (_, Some(_)) => (version, SideOrigin::Installed),
            (_, None) => (version, SideOrigin::Endpoint),
        }
    }

    /// Whether a command such as `npx notes` started a package, and not a script by means of one.
    fn runs_registry_server(&self, result: &ProbeResult) -> bool {
        let is_server = |spec| !is_script_runner(&spec);
        result.capture.package.is_some() && package_of(&self.entry).is_some_and(is_server)
    }

    /// A tag says more to a reader than the digest that it points to.
    fn image_tag(&self) -> Option<String> {
        let tag = match self.version_to_install() {
            Some(version) => version.to_owned(),
            None => package_of(&self.entry)?.main.versions,
        };
        (!tag.is_empty() && tag != "latest").then_some(tag)
    }
}

fn candidate_entry(address: &str) -> Result<Entry, CandidateError> {
    let mut candidates = Candidates::default();
    candidates.add(address, Path::new(""))?;
    let mut watchlist = candidates.into_watchlist(Watchlist::default(), &[]);
    Ok(watchlist.entries.pop().unwrap_or_default())
}
