use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::Instant;

use tar::{Builder, Header};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::*;
use crate::package::oci::root::UnpackLimits;

/// An image's root, beside a folder that no layer may touch.
struct Unpacking {
    folder: TempDir,
    root: ImageRoot,
}

impl Unpacking {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("outside")).unwrap();
        fs::write(folder.path().join("outside/secret"), "kept").unwrap();
        let limits = UnpackLimits {
            max_bytes: 1 << 20,
            max_entries: 100,
            deadline: Instant::now() + Duration::from_secs(600),
        };
        let root = ImageRoot::create(folder.path().join("root"), limits).unwrap();
        Self { folder, root }
    }

    /// Entries are separated by spaces: `folder/`, `file`, `link->target` or `hard=>target`.
    fn layer(&mut self, entries: &str) -> Result<(), ImageError> {
        let mut archive = Builder::new(Vec::new());
        for entry in entries.split(' ') {
            archive.append(&header(entry), io::empty()).unwrap();
        }
        self.archive(&archive.into_inner().unwrap())
    }

    fn archive(&mut self, bytes: &[u8]) -> Result<(), ImageError> {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        let layer = Layer {
            digest: Digest::of_bytes(bytes),
            size: bytes.len() as u64,
            unpacked_digest: Digest::of_bytes(bytes),
        };
        layer.unpack(file, &mut self.root)
    }

    fn listing(&self) -> String {
        let root = self.root.folder();
        let mut paths = Vec::new();
        for entry in WalkDir::new(root).min_depth(1).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            paths.push(path.strip_prefix(root).unwrap().display().to_string());
        }
        paths.join(" ")
    }
}

/// The names are written raw, since the library refuses to write a harmful one.
fn header(entry: &str) -> Header {
    let (kind, path, target) = if let Some((path, target)) = entry.split_once("->") {
        (EntryType::Symlink, path, target)
    } else if let Some((path, target)) = entry.split_once("=>") {
        (EntryType::Link, path, target)
    } else if entry.ends_with('/') {
        (EntryType::Directory, entry, "")
    } else {
        (EntryType::Regular, entry, "")
    };
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
    header.set_entry_type(kind);
    header.set_mode(0);
    header.set_size(0);
    header.set_cksum();
    header
}

fn unpacked(layers: &[&str]) -> String {
    let mut unpacking = Unpacking::new();
    for layer in layers {
        unpacking.layer(layer).unwrap();
    }
    unpacking.listing()
}

#[test]
fn a_whiteout_removes_only_what_lower_layers_have() {
    assert_eq!(unpacked(&["a/x b c", ".wh.a .wh.b .wh.absent"]), "c");
    assert_eq!(unpacked(&["a/old", "a/new .wh.a"]), "a a/new");
    assert_eq!(unpacked(&["a .wh.a"]), "a");
}

#[test]
fn an_opaque_folder_keeps_its_own_layers_files_wherever_the_marker_stands() {
    for layer in ["a/.wh..wh..opq a/b/new", "a/b/new a/.wh..wh..opq"] {
        assert_eq!(unpacked(&["a/x a/b/old c", layer]), "a a/b a/b/new c");
    }
    assert_eq!(unpacked(&["a/x", "b .wh..wh..opq"]), "b");
}

#[test]
fn an_entry_replaces_one_of_another_kind() {
    assert_eq!(unpacked(&["a/x b c->a", "a b/y c/"]), "a b b/y c");
}

#[test]
fn links_and_absolute_paths_lead_where_they_would_in_the_image() {
    let layers = ["usr/ bin->/usr up->../..", "bin/a up/b /c d=>/bin/a"];
    assert_eq!(unpacked(&layers), "b bin c d up usr usr/a");
}

#[test]
fn a_path_or_a_link_that_cannot_be_in_the_image_is_refused() {
    for layer in [
        "../outside/x",
        "a=>../outside/secret",
        "l->../outside a=>l/secret",
        "a->b b->a a/x",
        "a/.wh...",
        "a/.wh.",
    ] {
        assert!(Unpacking::new().layer(layer).is_err(), "{layer}");
    }
}

#[test]
fn no_sequence_of_entries_touches_anything_outside_the_root() {
    let mut rng = fastrand::Rng::with_seed(14);
    let paths = [
        "a",
        "b",
        "a/b",
        "a/secret",
        "b/secret",
        "a/b/secret",
        "a/outside/secret",
    ];
    let whiteouts = ["a/.wh.secret", "b/.wh..wh..opq", "a/.wh.outside", ".wh.a"];
    for _ in 0..300 {
        let mut unpacking = Unpacking::new();
        let outside = unpacking.folder.path().join("outside");
        let absolute = outside.to_str().unwrap();
        let targets = [
            "..",
            "../outside",
            "../outside/secret",
            "a",
            "b/..",
            "a/secret",
            absolute,
        ];
        for _ in 0..12 {
            let path = rng.choice(paths).unwrap();
            let target = rng.choice(targets).unwrap();
            let entry = match rng.u8(..6) {
                0 => path.to_owned(),
                1 => format!("{path}/"),
                2 => format!("{path}=>{target}"),
                3 => rng.choice(whiteouts).unwrap().to_owned(),
                _ => format!("{path}->{target}"),
            };
            // A refusal is as good as a safe unpacking.
            let _ = unpacking.layer(&entry);
        }
        let secret = outside.join("secret");
        assert_eq!(fs::read_to_string(&secret).unwrap(), "kept");
        assert_eq!(secret.metadata().unwrap().nlink(), 1);
        assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
        assert_eq!(fs::read_dir(unpacking.folder.path()).unwrap().count(), 2);
    }
}

#[test]
fn devices_special_bits_and_closed_folders_are_not_made() {
    let mut archive = Builder::new(Vec::new());
    let entries = [
        ("closed/", EntryType::Directory, 0o000),
        ("closed/su", EntryType::Regular, 0o6111),
        ("disk", EntryType::Block, 0o666),
        ("pipe", EntryType::Fifo, 0o666),
    ];
    for (path, kind, mode) in entries {
        let mut header = header(path);
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_cksum();
        archive.append(&header, io::empty()).unwrap();
    }
    let mut unpacking = Unpacking::new();
    unpacking.archive(&archive.into_inner().unwrap()).unwrap();
    assert_eq!(unpacking.listing(), "closed closed/su");
    for path in ["closed", "closed/su"] {
        let metadata = unpacking.root.folder().join(path).metadata().unwrap();
        assert_eq!(metadata.permissions().mode() & 0o5700, 0o700, "{path}");
    }
}

#[test]
fn bytes_entries_and_headers_are_limited() {
    let mut large = header("large");
    large.set_size(2 << 20);
    large.set_cksum();
    let refusal = Unpacking::new().archive(large.as_bytes());
    assert!(matches!(refusal, Err(ImageError::TooManyBytes(_))));

    // Folders that only a path implies count too.
    let deep = format!("{0}x b/{0}x c/{0}x", "a/".repeat(40));
    let refusal = Unpacking::new().layer(&deep);
    assert!(matches!(refusal, Err(ImageError::TooMany(100, _))));

    let mut archive = Builder::new(Vec::new());
    let long_name = "a".repeat(2 << 20);
    archive
        .append_data(&mut header("a"), long_name, io::empty())
        .unwrap();
    let refusal = Unpacking::new().archive(&archive.into_inner().unwrap());
    assert!(matches!(refusal, Err(ImageError::BrokenLayer)));
}
