//! Reads the name and version of an npm tarball or a wheel. Nothing in it is unpacked or run.

use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use regex::Regex;
use serde_json::Value;

use crate::package::normalise_pypi_name;
use crate::surface::Digest;
use crate::text::pattern;
use crate::watchlist::Source;
use crate::watchlist::launcher::{Ecosystem, PackageFile, Requirement};

const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

/// `NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl`.
static WHEEL_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)^(?<name>[A-Za-z0-9][\w.]*)-(?<version>[0-9][\w.!+]*)(?:-[\w.]+){3,4}\.whl$")
});

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error(transparent)]
    Unreadable(io::Error),
    #[error("it is not a gzipped tar file ({0}). Make it with `npm pack`")]
    NotATarball(io::Error),
    #[error(
        "it has no package.json. Make it with `npm pack`. For Python give the wheel, since \
         installing a source archive would run its code"
    )]
    NoManifest,
    #[error("its package.json needs a valid \"name\" and \"version\"")]
    InvalidManifest,
    #[error(
        "a wheel must keep the name that it was built with, as in notes-1.2.0-py3-none-any.whl"
    )]
    RenamedWheel,
    #[error("it is not a zip file, as a wheel is. Build it again")]
    NotAWheel,
}

pub struct PackageArchive {
    pub ecosystem: Ecosystem,
    /// `NAME@VERSION`.
    pub requirement: String,
    pub file: PackageFile,
}

pub fn is_archive_name(name: &str) -> bool {
    [".tgz", ".tar.gz", ".whl"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

pub fn read(path: &Path) -> Result<PackageArchive, ArchiveError> {
    let bytes = std::fs::read(path).map_err(ArchiveError::Unreadable)?;
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    if file_name.ends_with(".whl") {
        read_wheel(&file_name, bytes)
    } else {
        read_tarball(bytes)
    }
}

fn read_wheel(file_name: &str, bytes: Vec<u8>) -> Result<PackageArchive, ArchiveError> {
    let parts = WHEEL_NAME
        .captures(file_name)
        .ok_or(ArchiveError::RenamedWheel)?;
    if !bytes.starts_with(b"PK") {
        return Err(ArchiveError::NotAWheel);
    }
    let name = normalise_pypi_name(&parts["name"]);
    let version = &parts["version"];
    Ok(PackageArchive {
        ecosystem: Ecosystem::Pypi,
        requirement: format!("{name}@{version}"),
        file: package_file(file_name, version, bytes),
    })
}

fn read_tarball(bytes: Vec<u8>) -> Result<PackageArchive, ArchiveError> {
    let text = manifest_in(&bytes)
        .map_err(ArchiveError::NotATarball)?
        .ok_or(ArchiveError::NoManifest)?;
    let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
    let (Some(name), Some(version)) = (manifest["name"].as_str(), manifest["version"].as_str())
    else {
        return Err(ArchiveError::InvalidManifest);
    };
    let requirement = format!("{name}@{version}");
    if Requirement::parse(Ecosystem::Npm, &requirement).is_err() {
        return Err(ArchiveError::InvalidManifest);
    }
    Ok(PackageArchive {
        ecosystem: Ecosystem::Npm,
        requirement,
        file: package_file("package.tgz", version, bytes),
    })
}

/// The `package.json` in the archive's top folder, whatever that folder is called.
fn manifest_in(bytes: &[u8]) -> io::Result<Option<String>> {
    let mut archive = tar::Archive::new(GzDecoder::new(bytes).take(MAX_UNPACKED_BYTES));
    for member in archive.entries()? {
        let member = member?;
        let path = member.path()?;
        if path.components().count() == 2 && path.ends_with("package.json") {
            let mut manifest = Vec::new();
            member.take(MAX_MANIFEST_BYTES).read_to_end(&mut manifest)?;
            return Ok(Some(Source::decode(&manifest)));
        }
    }
    Ok(None)
}

fn package_file(file_name: &str, version: &str, bytes: Vec<u8>) -> PackageFile {
    PackageFile {
        file_name: file_name.to_owned(),
        version: version.to_owned(),
        digest: Digest::of_bytes(&bytes),
        bytes: bytes.into(),
    }
}
