//! Which packages a launcher is asked for.

use std::sync::Arc;

use serde::Serialize;

use super::ecosystem::Ecosystem;
use super::error::LaunchError;
use crate::surface::Digest;

/// A name with one of these endings is a file to the installer, and not a registry's package.
const ARCHIVE_ENDINGS: [&str; 5] = [".tgz", ".tar", ".tar.gz", ".whl", ".zip"];

/// Unlike a bare name, it takes the newest release even if that is deprecated or needs a newer runtime.
const LATEST: &str = "latest";

/// Everything that decides what is installed. Its JSON is part of a key in the package cache.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PackageSpec {
    pub ecosystem: Ecosystem,
    pub main: Requirement,
    pub others: Vec<Requirement>,
    pub python: Option<String>,
    /// The entry's choice of index and pre-releases, as the installer's own options.
    pub options: Vec<String>,
    /// Where the main package comes from, if not from the registry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<Box<PackageFile>>,
}

/// An npm tarball or a wheel. It is read once, so that what is installed is what was hashed.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PackageFile {
    /// The name under which the installer is given it. It has only plain characters.
    pub file_name: String,
    pub version: String,
    pub digest: Digest,
    #[serde(skip)]
    pub bytes: Arc<[u8]>,
}

/// A registry package, and the versions that will do.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Requirement {
    pub name: String,
    /// Python extras with their brackets, or empty.
    pub extras: String,
    /// An npm tag or range, or Python specifiers. Empty for a bare name, and `latest` for `@latest`.
    pub versions: String,
}

impl PackageSpec {
    /// The main package, as the installer takes it.
    pub fn main_requirement(&self) -> String {
        self.main.for_installer(self.ecosystem)
    }

    /// All the packages, as the installer takes them. A file is in the installer's working folder.
    pub fn requirements(&self) -> Vec<String> {
        let Requirement { name, extras, .. } = &self.main;
        let main = match (&self.file, self.ecosystem) {
            (None, _) => self.main_requirement(),
            (Some(file), Ecosystem::Npm) => format!("{name}@file:{}", file.file_name),
            (Some(file), _) => format!("./{}{extras}", file.file_name),
        };
        let mut requirements = vec![main];
        for other in &self.others {
            requirements.push(other.for_installer(self.ecosystem));
        }
        requirements
    }

    /// A copy with the main package at exactly this version. The version may come from a
    /// registry, so it is parsed like any other untrusted text.
    pub fn pinned(&self, version: &str) -> Result<Self, LaunchError> {
        let exact = format!("{}{}@{version}", self.main.name, self.main.extras);
        Ok(Self {
            main: Requirement::parse(self.ecosystem, &exact)?,
            ..self.clone()
        })
    }
}

impl Requirement {
    pub fn parse(ecosystem: Ecosystem, text: &str) -> Result<Self, LaunchError> {
        let parts = match ecosystem.syntax().requirement.captures(text) {
            Some(parts) if !is_archive(text) => parts,
            _ => return Err(LaunchError::NotInRegistry(text.to_owned())),
        };
        let part = |group| parts.name(group).map_or("", |found| found.as_str());
        let pin = part("pin");
        let range = part("versions");
        let versions = if pin == LATEST {
            LATEST.to_owned()
        } else if pin.is_empty() {
            range.to_owned()
        } else {
            format!("=={pin}")
        };
        Ok(Self {
            name: part("name").to_owned(),
            extras: part("extras").to_owned(),
            versions,
        })
    }

    /// Whether the installer is free to choose the version.
    pub fn is_bare(&self) -> bool {
        self.versions.is_empty() || self.versions == "*"
    }

    pub fn is_latest(&self) -> bool {
        self.versions == LATEST
    }

    fn for_installer(&self, ecosystem: Ecosystem) -> String {
        let mut text = format!("{}{}", self.name, self.extras);
        // `@latest` is uvx's own notation, which uv's resolver does not take.
        let is_uvx_latest = ecosystem == Ecosystem::Pypi && self.is_latest();
        if !self.versions.is_empty() && !is_uvx_latest {
            text += ecosystem.syntax().version_separator;
            text += &self.versions;
        }
        text
    }
}

fn is_archive(text: &str) -> bool {
    let text = text.to_lowercase();
    ARCHIVE_ENDINGS.iter().any(|ending| text.ends_with(ending))
}
