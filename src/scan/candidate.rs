//! Turns what a scan is given (config files, `npm:PKG`, `pypi:PKG` and URLs) into entries.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use url::Url;

use super::target::is_same_server;
use crate::text::label;
use crate::watchlist::credentials::redact;
use crate::watchlist::launcher::{Ecosystem, LaunchError, Requirement};
use crate::watchlist::{
    Endpoint, Entry, PLACEHOLDER_REFERENCE, Program, Source, Target, Transport, Watchlist,
    WatchlistError,
};

/// Words that say nothing about which server a package is.
const FILLER_WORDS: [&str; 3] = ["mcp", "server", "www"];

#[derive(Debug, thiserror::Error)]
pub enum CandidateError {
    #[error(transparent)]
    Package(#[from] LaunchError),
    #[error("a candidate's address is not a URL: {0}")]
    Address(#[from] url::ParseError),
    #[error(
        "the address of {0} holds a literal credential (HYG-002). Replace it with {PLACEHOLDER_REFERENCE}"
    )]
    Credential(String),
    #[error("{0:?} is not a file. For a package, write npm:{0} or pypi:{0}")]
    NoSuchFile(String),
}

/// What a scan is asked to try.
#[derive(Default)]
pub struct Candidates {
    pub config_files: Vec<PathBuf>,
    bare: Vec<BareCandidate>,
}

impl Candidates {
    /// Adds one argument of the command line. `as_path` is where it points if it names a file.
    pub fn add(&mut self, argument: &str, as_path: &Path) -> Result<(), CandidateError> {
        if let Some(candidate) = BareCandidate::parse(argument)? {
            self.bare.push(candidate);
        } else if as_path.exists() {
            self.config_files.push(as_path.to_owned());
        } else {
            return Err(CandidateError::NoSuchFile(label(argument)));
        }
        Ok(())
    }

    /// Reads the config files without refusing literal credentials. That is safe only for a scan
    /// that starts nothing, which reports them as flags.
    pub fn read_configs_with_credentials(&self) -> Result<Watchlist, WatchlistError> {
        let mut sources = Vec::new();
        for file in &self.config_files {
            sources.push(Source::read(file)?);
        }
        Watchlist::parse(&sources)
    }

    /// Adds an entry for each package and URL to the config files' own entries. `listed` is the
    /// watchlist that they may be added to: its names are avoided, except for the same server.
    pub fn into_watchlist(self, mut configs: Watchlist, listed: &[Entry]) -> Watchlist {
        for candidate in self.bare {
            let other_servers = listed
                .iter()
                .filter(|entry| !is_same_server(&candidate.target, &entry.target));
            let taken_names = other_servers
                .chain(&configs.entries)
                .map(|entry| entry.name.to_lowercase())
                .collect();
            configs.entries.push(candidate.into_entry(&taken_names));
        }
        configs.entries.sort_by(|a, b| a.name.cmp(&b.name));
        configs
    }
}

/// A field of an entry that held a secret.
pub struct LiteralCredential {
    pub server: String,
    pub field: String,
}

/// Replaces each literal credential with a placeholder, and says where they were.
pub fn remove_credentials(watchlist: &mut Watchlist) -> Vec<LiteralCredential> {
    let mut removed = Vec::new();
    for entry in &mut watchlist.entries {
        for field in redact(&mut entry.target) {
            let server = entry.name.clone();
            removed.push(LiteralCredential { server, field });
        }
    }
    removed
}

/// A package or a URL, which comes without a name or settings.
struct BareCandidate {
    target: Target,
    /// The best first. Any of them may be empty or taken.
    short_names: Vec<String>,
    /// The last resort, numbered if it is taken too.
    full_name: String,
}

impl BareCandidate {
    /// `None` if the text is neither a package nor a URL.
    fn parse(text: &str) -> Result<Option<Self>, CandidateError> {
        let Some((scheme, rest)) = text.split_once(':') else {
            return Ok(None);
        };
        if let Ok(ecosystem) = scheme.parse() {
            return Ok(Some(Self::package(ecosystem, rest)?));
        }
        if matches!(scheme, "http" | "https") {
            return Ok(Some(Self::endpoint(text)?));
        }
        Ok(None)
    }

    fn package(ecosystem: Ecosystem, requirement: &str) -> Result<Self, CandidateError> {
        let name = Requirement::parse(ecosystem, requirement)?.name;
        let unscoped = name.rsplit('/').next().unwrap_or(&name);
        // `@acme/notes` becomes `acme-notes`.
        let full_name = name.replace('@', "").replace('/', "-");
        Ok(Self {
            target: Target::Program(Program::of_package(ecosystem, requirement)),
            short_names: vec![without_filler(unscoped), without_filler(&full_name)],
            full_name,
        })
    }

    fn endpoint(address: &str) -> Result<Self, CandidateError> {
        let url = Url::parse(address)?;
        let host = url.host_str().unwrap_or_default().replace(['[', ']'], "");
        let target = Target::Endpoint(Endpoint {
            transport: Transport::Http,
            url: address.to_owned(),
            headers: BTreeMap::new(),
        });
        let has_credential = !redact(&mut target.clone()).is_empty();
        if has_credential {
            return Err(CandidateError::Credential(host));
        }
        let mut short_names = Vec::new();
        if let Some(domain) = url.domain()
            && let Some((name, _top_level)) = domain.rsplit_once('.')
        {
            short_names.push(without_filler(name));
        }
        Ok(Self {
            target,
            short_names,
            full_name: host,
        })
    }

    /// `taken_names` are in lower case.
    fn into_entry(self, taken_names: &HashSet<String>) -> Entry {
        let mut names = self.short_names;
        names.push(self.full_name.clone());
        let numbered = (2..).map(|number| format!("{}-{number}", self.full_name));
        let free_name = names
            .into_iter()
            .chain(numbered)
            .find(|name| !name.is_empty() && !taken_names.contains(&name.to_lowercase()));
        let mut entry = Entry {
            name: free_name.unwrap_or_default(),
            target: self.target,
            ..Entry::default()
        };
        entry.place.file = "servers.json".into();
        entry
    }
}

/// `mcp-server-notes` becomes `notes`.
fn without_filler(name: &str) -> String {
    let words: Vec<&str> = name
        .split(['-', '_', '.'])
        .filter(|word| !word.is_empty() && !FILLER_WORDS.contains(word))
        .collect();
    words.join("-")
}
