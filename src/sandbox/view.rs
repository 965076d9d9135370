//! The files that a sandboxed server sees, as bubblewrap's arguments.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Bind, HOME, WORK};

const SYSTEM_FOLDERS: [&str; 7] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
];
/// Not all of `/etc`: it holds registry tokens, keys and the machine's name.
const SYSTEM_SETTINGS: [&str; 4] = [
    "/etc/ld.so.cache",
    "/etc/alternatives",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
];
const NETWORK_SETTINGS: [&str; 2] = ["/etc/resolv.conf", "/etc/pki/tls/certs"];
const SCRATCH_BYTES: usize = 1 << 30;

enum Mount {
    Host(PathBuf),
    Link(PathBuf),
    Scratch,
    EmptyFolder,
    EmptyFile,
}

/// `hidden` paths are covered wherever a bound folder would have shown them.
pub fn arguments(
    binds: &[Bind],
    hidden: &[PathBuf],
    network: bool,
    limits_scratch: bool,
) -> Vec<OsString> {
    let mut mounts = BTreeMap::<PathBuf, Mount>::new();
    for folder in ["/tmp", "/dev/shm", HOME, WORK] {
        mounts.insert(folder.into(), Mount::Scratch);
    }
    let settings = SYSTEM_SETTINGS
        .iter()
        .chain(NETWORK_SETTINGS.iter().filter(|_| network));
    for path in SYSTEM_FOLDERS.iter().chain(settings).map(Path::new) {
        match (path.read_link(), path.canonicalize()) {
            (Ok(target), _) if !path.starts_with("/etc") => {
                drop(mounts.insert(path.into(), Mount::Link(target)))
            }
            (_, Ok(host)) => bind(&mut mounts, &host, path, hidden),
            _ => {}
        }
    }
    let mut binds: Vec<&Bind> = binds.iter().collect();
    binds.sort_by_key(|one| &one.inside);
    for one in binds {
        bind(&mut mounts, &one.host, &one.inside, hidden);
    }

    let (mut arguments, mut sealed) = (
        Vec::<OsString>::new(),
        vec![PathBuf::from("/dev"), "/".into()],
    );
    // A map's order puts each folder before what is mounted inside it.
    for (inside, mount) in mounts {
        match mount {
            Mount::Host(host) => arguments.extend(["--ro-bind".into(), host.into()]),
            Mount::Link(target) => arguments.extend(["--symlink".into(), target.into()]),
            Mount::EmptyFile => arguments.extend(["--ro-bind".into(), "/dev/null".into()]),
            Mount::Scratch if limits_scratch => {
                arguments.extend([
                    "--size".into(),
                    SCRATCH_BYTES.to_string().into(),
                    "--tmpfs".into(),
                ]);
            }
            Mount::Scratch => arguments.push("--tmpfs".into()),
            Mount::EmptyFolder => {
                arguments.push("--tmpfs".into());
                sealed.push(inside.clone());
            }
        }
        arguments.push(inside.into());
    }
    arguments.extend(
        sealed
            .into_iter()
            .flat_map(|folder| ["--remount-ro".into(), folder.into()]),
    );
    arguments
}

fn bind(mounts: &mut BTreeMap<PathBuf, Mount>, host: &Path, inside: &Path, hidden: &[PathBuf]) {
    match inside
        .ancestors()
        .find_map(|folder| mounts.get_key_value(folder))
    {
        Some((_, Mount::Host(_) | Mount::Link(_) | Mount::EmptyFile)) => return,
        // The folders that lead to a file under /tmp stand for the host's, so they must not take writes.
        Some((folder, Mount::Scratch)) if folder == Path::new("/tmp") => {
            mounts.insert(inside.components().take(3).collect(), Mount::EmptyFolder);
        }
        _ => {}
    }
    mounts.insert(inside.into(), Mount::Host(host.into()));
    let is_below = |path: &Path| path != host && path.starts_with(host);
    for path in hidden.iter().filter(|path| is_below(path) && path.exists()) {
        let is_covered = hidden
            .iter()
            .any(|outer| outer != path && is_below(outer) && path.starts_with(outer));
        if let (false, Ok(rest)) = (is_covered, path.strip_prefix(host)) {
            mounts.insert(
                inside.join(rest),
                if path.is_dir() {
                    Mount::EmptyFolder
                } else {
                    Mount::EmptyFile
                },
            );
        }
    }
}
