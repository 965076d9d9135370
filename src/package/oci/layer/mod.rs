//! Reads a layer's archive, and applies each of its entries to the image's root.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use tar::{Archive, Entry, EntryType};

use super::decompress::decompress;
use super::error::ImageError;
use super::root::{ImageRoot, image_path};
use crate::surface::Digest;

/// A file with this prefix removes its namesake from the lower layers.
const WHITEOUT_PREFIX: &[u8] = b".wh.";
/// A file of this name removes all that the lower layers have in its folder.
const OPAQUE_WHITEOUT: &[u8] = b".wh..wh..opq";
/// For an entry's headers, which are held in memory, and for the padding after the last entry.
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// The most that the padding of a last file and the mark of an archive's end take.
const END_BYTES: u64 = 1023;

#[derive(Serialize, Deserialize)]
pub struct Layer {
    pub digest: Digest,
    pub size: u64,
    /// Of the archive without its compression.
    pub unpacked_digest: Digest,
}

impl Layer {
    pub fn unpack(&self, mut file: File, root: &mut ImageRoot) -> Result<(), ImageError> {
        file.rewind()?;
        let allowance = Cell::new(MAX_HEADER_BYTES);
        let mut stream = LayerStream {
            source: decompress(BufReader::new(file))?,
            hasher: Sha256::new(),
            allowance: &allowance,
        };
        root.start_layer();
        // Some tools end an archive right after its last file's bytes, which Docker accepts.
        let mut archive = Archive::new(stream.by_ref().chain(io::repeat(0).take(END_BYTES)));
        for entry in archive.entries().map_err(broken)? {
            let mut entry = entry.map_err(broken)?;
            let header_bytes = MAX_HEADER_BYTES - allowance.get();
            root.count_entry(entry.size().saturating_add(header_bytes))?;
            allowance.set(entry.size());
            apply(&mut entry, root)?;
            io::copy(&mut entry, &mut io::sink()).map_err(broken)?;
            allowance.set(MAX_HEADER_BYTES);
        }
        io::copy(&mut stream, &mut io::sink()).map_err(broken)?;
        if stream.hasher.finalize()[..] != self.unpacked_digest.bytes()[..] {
            return Err(ImageError::WrongDigest("a layer"));
        }
        Ok(())
    }
}

/// Hashes what is read, and fails when more than the allowance is.
struct LayerStream<'a> {
    source: Box<dyn Read>,
    hasher: Sha256,
    allowance: &'a Cell<u64>,
}

impl Read for LayerStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or(io::ErrorKind::InvalidData)?);
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}

fn apply(entry: &mut Entry<impl Read>, root: &mut ImageRoot) -> Result<(), ImageError> {
    let kind = entry.header().entry_type();
    if kind == EntryType::XGlobalHeader {
        return Ok(());
    }
    let path = image_path(&entry.path().map_err(broken)?)?;
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        // The entry is for the root itself.
        return Ok(());
    };
    if name.as_bytes() == OPAQUE_WHITEOUT {
        return root.empty_lower_layers(folder);
    }
    if let Some(removed) = name.as_bytes().strip_prefix(WHITEOUT_PREFIX) {
        if matches!(removed, b"" | b"." | b"..") {
            return Err(ImageError::BrokenLayer);
        }
        return root.remove_from_lower_layers(&folder.join(OsStr::from_bytes(removed)));
    }

    let target = entry.link_name().map_err(broken)?.unwrap_or_default();
    match kind {
        EntryType::Directory => root.add_folder(&path),
        // Old archives mark a folder by its slash alone.
        EntryType::Regular if entry.path_bytes().ends_with(b"/") => root.add_folder(&path),
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
            write_file(entry, &path, root)
        }
        EntryType::Symlink => root.add_symbolic_link(&path, &target),
        EntryType::Link => root.add_hard_link(&path, &image_path(&target)?),
        // A device or a pipe is never made, but it hides what a lower layer has in its place.
        _ => root.remove_from_lower_layers(&path),
    }
}

fn write_file(
    entry: &mut Entry<impl Read>,
    path: &Path,
    root: &mut ImageRoot,
) -> Result<(), ImageError> {
    let is_executable = entry.header().mode().is_ok_and(|mode| mode & 0o111 != 0);
    let mut file = root.add_file(path, is_executable)?;
    match io::copy(entry, &mut file) {
        Ok(length) if length == entry.size() => {}
        Err(error) if error.raw_os_error().is_some() => return Err(ImageError::Cache(error)),
        _ => return Err(ImageError::BrokenLayer),
    }
    // Python uses a compiled file only if its source still has the time that it had.
    let seconds = entry.header().mtime().unwrap_or_default();
    if let Some(modified) = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds)) {
        file.set_modified(modified)?;
    }
    Ok(())
}

fn broken(_: io::Error) -> ImageError {
    ImageError::BrokenLayer
}

#[cfg(test)]
mod tests;
