//! A saved tool list, as an argument of `diff` and `digest`.

use std::path::Path;

use super::output::note;
use super::{Error, Result};
use crate::dataset::saved;
use crate::history::sides::VersionedSurface;
use crate::surface::Surface;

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
