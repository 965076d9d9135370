//! One Node.js process, running `resolver.cjs`, that resolves all of a run's npm packages.
//!
//! It only saves time: where it cannot start, fails or stalls, npm's command line does the work.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdin;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::package::tools::Executable;
use crate::sandbox::Process;

/// The major versions of npm whose libraries the script has been tested with.
const TESTED_NPM_MAJORS: RangeInclusive<u64> = 11..=12;
const MAX_OPEN_REQUESTS: usize = 16;
const STALL_TIMEOUT: Duration = Duration::from_secs(180);

pub struct SharedResolver {
    requests: mpsc::UnboundedSender<ResolveRequest>,
    request_slots: Semaphore,
    /// Dropping this ends the process.
    _relay_task: JoinSet<Option<()>>,
}

struct ResolveRequest {
    folder: String,
    arguments: Vec<String>,
    advanced: Vec<String>,
    /// Is sent what [`SharedResolver::resolve`] returns.
    reply: oneshot::Sender<Option<Value>>,
}

impl SharedResolver {
    /// `None` where this npm is a shim, or of an untested version.
    pub fn start(node: &Executable, npm: &Executable, scratch: &Path) -> Option<Self> {
        let npm_script = npm.path.canonicalize().ok()?;
        let is_real_npm = npm_script.ends_with("bin/npm-cli.js");
        if !is_real_npm || !TESTED_NPM_MAJORS.contains(&npm.version.major) {
            return None;
        }
        let npm_folder = npm_script.parent()?.parent()?;

        let mut command = node.command_for(&node.path);
        command
            .args(["--max-semi-space-size=64", "--input-type=commonjs"])
            .args(["--eval", include_str!("resolver.cjs")])
            .arg(npm_folder)
            .current_dir(scratch);
        let process = Process::spawn(command).ok()?;

        let (sender, receiver) = mpsc::unbounded_channel();
        let mut relay_task = JoinSet::new();
        relay_task.spawn(relay(process, receiver));
        Some(Self {
            requests: sender,
            request_slots: Semaphore::new(MAX_OPEN_REQUESTS),
            _relay_task: relay_task,
        })
    }

    /// Writes the lock file that `npm ARGUMENTS` would write in this folder, and returns a part of
    /// the manifest of the first package's `latest` release. `None` if it failed.
    /// The `advanced` packages are taken as of one day after the arguments' cut-off.
    pub async fn resolve(
        &self,
        folder: &Path,
        arguments: Vec<String>,
        advanced: &[String],
    ) -> Option<Value> {
        let folder = folder.to_str()?;
        let _slot = self.request_slots.acquire().await;
        let (reply, answer) = oneshot::channel();
        let request = ResolveRequest {
            folder: folder.to_owned(),
            arguments,
            advanced: advanced.to_vec(),
            reply,
        };
        self.requests.send(request).ok()?;
        answer.await.ok()?
    }
}

/// Passes requests to the process, and its answers back. It returns at the first sign of trouble,
/// which ends the process and fails every open and later request.
async fn relay(
    mut process: Process,
    mut requests: mpsc::UnboundedReceiver<ResolveRequest>,
) -> Option<()> {
    let mut stdin = process.child.stdin.take()?;
    let mut stderr = process.child.stderr.take()?;
    let mut answers = BufReader::new(process.child.stdout.take()?).lines();
    let mut discarded = tokio::io::sink();
    let mut open_requests = HashMap::new();
    let mut last_id = 0;
    loop {
        tokio::select! {
            request = requests.recv() => {
                let request = request?;
                last_id += 1;
                write_request(&mut stdin, last_id, &request).await?;
                open_requests.insert(last_id, request.reply);
            }
            line = answers.next_line() => {
                let line = line.ok().flatten()?;
                let (id, latest): (u64, Option<Value>) = serde_json::from_str(&line).ok()?;
                let reply = open_requests.remove(&id)?;
                let _ = reply.send(latest);
            }
            // Draining stderr keeps the process from blocking, and finishes when the process does.
            _ = tokio::io::copy(&mut stderr, &mut discarded) => return None,
            () = sleep(STALL_TIMEOUT), if !open_requests.is_empty() => return None,
        }
    }
}

async fn write_request(stdin: &mut ChildStdin, id: u64, request: &ResolveRequest) -> Option<()> {
    let message = json!({
        "id": id,
        "folder": request.folder,
        "words": request.arguments,
        "advanced": request.advanced,
    });
    let line = format!("{message}\n");
    let written = timeout(STALL_TIMEOUT, stdin.write_all(line.as_bytes())).await;
    written.ok()?.ok()
}
