//! Measures the memory of a process together with everything that it started.
//!
//! The kernel bounds each process by itself. It can bound their sum only in a control group, which
//! an ordinary user often cannot make. So the sum is watched from outside.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use super::family::{entries_of, with_descendants};

/// A process can fill about a gigabyte in a second.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
const BLOCK_BYTES: u64 = 512;

/// Returns once the process and its descendants hold more than `max_bytes`, which may be never.
pub async fn exceeds(pid: u32, max_bytes: u64) {
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let family = with_descendants(pid);
        let in_files = memory_file_bytes(&family);
        // The quick count takes a page that several processes share once for each of them.
        if in_files + sum_of(&family, "status", ["RssAnon:", "RssShmem:", "VmSwap:"]) <= max_bytes {
            continue;
        }
        let shares = ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"];
        if in_files + sum_of(&family, "smaps_rollup", shares) > max_bytes {
            return;
        }
    }
}

/// Adds up these fields, which read as `RssAnon:   1024 kB`, from one file of each process.
fn sum_of(family: &[u32], file: &str, fields: [&str; 3]) -> u64 {
    let mut kilobytes = 0;
    for pid in family {
        let text = fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
        for line in text.lines() {
            let mut words = line.split_whitespace();
            if words.next().is_some_and(|name| fields.contains(&name)) {
                kilobytes += words.next().map_or(0, |word| word.parse().unwrap_or(0));
            }
        }
    }
    kilobytes * 1024
}

/// A file from `memfd_create` takes memory without being mapped.
fn memory_file_bytes(family: &[u32]) -> u64 {
    let mut bytes_by_inode = HashMap::new();
    for descriptor in family.iter().flat_map(|pid| entries_of(*pid, "fd")) {
        let path = descriptor.path();
        let target = fs::read_link(&path).unwrap_or_default();
        if target.to_string_lossy().starts_with("/memfd:")
            && let Ok(metadata) = fs::metadata(&path)
        {
            bytes_by_inode.insert(metadata.ino(), metadata.blocks() * BLOCK_BYTES);
        }
    }
    bytes_by_inode.values().sum()
}
