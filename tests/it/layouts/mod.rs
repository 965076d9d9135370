//! The per-server layout, and moving a dataset between the two layouts.
//!
//! `same_results` plays one story in each layout. `guards` is about what must not be lost, and
//! `quiet_days` about what a day adds.

mod guards;
mod quiet_days;
mod same_results;

use crate::support::{Watch, files_under, saying};

const TO_PER_SERVER: &str = "migrate --layout per-server --commit";
const TO_SINGLE_FILE: &str = "migrate --layout single-file --commit";

/// A dataset in the per-server layout, in which these servers are adopted.
fn per_server_watch(servers: &[&str]) -> Watch {
    let mut watch = Watch::new();
    watch.ok(TO_PER_SERVER);
    watch.serve_all(servers, &saying("One."));
    watch.baseline();
    watch
}

/// The path of a server's entry, from the dataset's folder.
fn entry_path(watch: &Watch, server: &str) -> String {
    let mut paths = files_under(&watch.dir.join("baseline")).into_iter();
    let path = paths.find(|path| path.ends_with(format!("{server}.json")));
    let path = path.unwrap_or_else(|| panic!("{server} has no entry"));
    path.strip_prefix(&watch.dir).unwrap().display().to_string()
}

fn subjects(watch: &Watch, count: usize) -> Vec<String> {
    let log = watch.git(&["log", "--format=%s", &format!("-{count}")]);
    log.lines().rev().map(str::to_owned).collect()
}

#[track_caller]
fn assert_sound(watch: &Watch) {
    watch.ok("verify");
    let status = watch.git(&["status", "--porcelain", "--ignored"]);
    assert_eq!(status, "?? servers.json\n");
}
