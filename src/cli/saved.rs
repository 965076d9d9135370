//! A saved tool list or bundle, as an argument of `diff` and `digest`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::output::note;
use super::{Error, Result};
use crate::dataset::{files, saved};
use crate::history::sides::{SideOfComparison, VersionedSurface};
use crate::json::FormatVersion;
use crate::surface::Surface;
use crate::watchlist::Source;

/// What `--bundle` writes.
#[derive(Deserialize)]
struct BundleFile {
    #[serde(rename = "format")]
    _format: FormatVersion,
    servers: BTreeMap<String, Surface>,
}

/// `None` for any other kind of file.
pub fn read_bundle(bytes: &[u8]) -> Option<SideOfComparison> {
    let bundle: BundleFile = files::parse(Source::decode(bytes).as_bytes()).ok()?;
    let mut servers = SideOfComparison::new();
    for (name, surface) in bundle.servers {
        let version = None;
        servers.insert(name, VersionedSurface { surface, version });
    }
    Some(servers)
}

pub fn read_surface(path: &Path) -> Result<Surface> {
    Ok(read_versioned_surface(path)?.surface)
}

pub fn read_versioned_surface(path: &Path) -> Result<VersionedSurface> {
    let list = saved::read(path).map_err(|error| Error::Read {
        path: path.to_owned(),
        why: error.to_string(),
    })?;
    if list.has_next_page {
        note(format_args!(
            "warning: {} has a nextCursor, so it may be only one page",
            path.display()
        ));
    }
    Ok(VersionedSurface {
        surface: list.surface,
        version: list.version,
    })
}
