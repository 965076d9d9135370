//! `npm:PKG`, `pypi:PKG` and URLs as entries, and whether an entry belongs on a watchlist.

use std::path::Path;

use url::Url;

use crate::text::label;
use crate::watchlist::credentials::redact;
use crate::watchlist::launcher::{Ecosystem, Launch, LaunchError, Requirement, recognise};
use crate::watchlist::{Endpoint, Entry, PLACEHOLDER_REFERENCE, Program, Target, Transport};

/// Words that say nothing about which server a package is.
const FILLER: [&str; 3] = ["mcp", "server", "www"];

#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    #[error(transparent)]
    Package(#[from] LaunchError),
    #[error("a candidate's address is not a URL: {0}")]
    Address(#[from] url::ParseError),
    #[error(
        "the address of {0} holds a literal credential (HYG-002). Replace it with {PLACEHOLDER_REFERENCE}"
    )]
    Credential(String),
}

pub struct Spec {
    target: Target,
    /// The best first.
    names: Vec<String>,
}

impl Spec {
    /// None where the text is no spec, and so may be a file's name.
    pub fn parse(text: &str) -> Result<Option<Self>, SpecError> {
        Ok(Some(match text.split_once(':') {
            Some(("npm", package)) => Self::package(Ecosystem::Npm, package)?,
            Some(("pypi", package)) => Self::package(Ecosystem::Pypi, package)?,
            Some(("http" | "https", _)) => Self::endpoint(text)?,
            _ => return Ok(None),
        }))
    }

    fn package(ecosystem: Ecosystem, text: &str) -> Result<Self, SpecError> {
        let name = Requirement::parse(ecosystem, text)?.name;
        let (scope, own) = name
            .trim_start_matches('@')
            .split_once('/')
            .unwrap_or(("", &name));
        let names = vec![
            brief(own),
            brief(&format!("{scope}-{own}")),
            name.replace('@', "").replace('/', "-"),
        ];
        Ok(Self {
            target: Target::Program(Program::of_package(ecosystem, text)),
            names,
        })
    }

    fn endpoint(text: &str) -> Result<Self, SpecError> {
        let url = Url::parse(text)?;
        let host = url.host_str().unwrap_or_default().replace(['[', ']'], "");
        let short = url
            .domain()
            .and_then(|domain| domain.rsplit_once('.'))
            .map(|(name, _)| brief(name));
        let target = Target::Endpoint(Endpoint {
            transport: Transport::Http,
            url: text.to_owned(),
            headers: [].into(),
        });
        match redact(&mut target.clone()).is_empty() {
            true => Ok(Self {
                target,
                names: short.into_iter().chain([host]).collect(),
            }),
            false => Err(SpecError::Credential(host)),
        }
    }

    /// Under the best name that none of these entries has, unless for this very server.
    pub fn entry(self, others: &[&Entry]) -> Entry {
        let is_free = |name: &String| {
            let has_it = |other: &&Entry| other.name.to_lowercase() == name.to_lowercase();
            !name.is_empty() && !others.iter().any(has_it)
        };
        let last = self.names.last().cloned().unwrap_or_default();
        let mut names = self
            .names
            .into_iter()
            .chain((2..).map(|number| format!("{last}-{number}")));
        Entry {
            name: names.find(is_free).unwrap_or_default(),
            target: self.target,
            ..Entry::default()
        }
    }

    pub fn is_for(&self, entry: &Entry) -> bool {
        same_server(&self.target, &entry.target)
    }
}

fn brief(name: &str) -> String {
    let words = name
        .split(['-', '_', '.'])
        .filter(|word| !word.is_empty() && !FILLER.contains(word));
    words.collect::<Vec<_>>().join("-")
}

fn launch(target: &Target) -> Option<Launch> {
    let Target::Program(program) = target else {
        return None;
    };
    recognise(&program.command, &program.args).ok()
}

/// One package or address, whatever its version and settings.
fn same_server(a: &Target, b: &Target) -> bool {
    let package = |target| match launch(target)? {
        Launch::Package {
            spec, executable, ..
        } => Some((spec.ecosystem, spec.main.name, executable)),
        Launch::Local { .. } => None,
    };
    match (a, b) {
        (Target::Endpoint(a), Target::Endpoint(b)) => {
            a.url.trim_end_matches('/') == b.url.trim_end_matches('/')
        }
        _ => a == b || package(a).is_some_and(|one| Some(one) == package(b)),
    }
}

pub enum Obstacle {
    /// Under this name.
    Listed(String),
    Other(String),
}

/// Why this entry should not join those of the watchlist in `folder`.
pub fn obstacle(entry: &Entry, listed: &[Entry], folder: &Path) -> Option<Obstacle> {
    if let Some(same) = listed
        .iter()
        .find(|other| same_server(&entry.target, &other.target))
    {
        return Some(Obstacle::Listed(label(&same.name)));
    }
    let has_name = |other: &Entry| {
        other.name.to_lowercase() == entry.name.to_lowercase()
            || other.was.as_ref() == Some(&entry.name)
    };
    if listed.iter().any(has_name) {
        return Some(Obstacle::Other(
            "another server has that name; rename one".into(),
        ));
    }
    let mut paths = entry.mounts.clone();
    if let Target::Program(program) = &entry.target {
        paths.extend(program.cwd.clone());
    }
    if let Some(Launch::Local { command, args }) = launch(&entry.target) {
        let values = args
            .iter()
            .map(|arg| arg.rsplit('=').next().unwrap_or(arg).to_owned());
        paths.extend(
            values
                .chain([command])
                .filter(|path| entry.folder().join(path).is_file()),
        );
    }
    let relative = paths.iter().find(|path| Path::new(path).is_relative());
    let moves = |_: &&String| {
        !folder
            .canonicalize()
            .is_ok_and(|folder| folder == entry.folder())
    };
    relative.filter(moves).map(|path| {
        Obstacle::Other(format!(
            "its path {:?} is relative to another folder",
            label(path)
        ))
    })
}
