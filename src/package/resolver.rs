//! One Node.js process that resolves all of a run's npm packages, by `resolver.cjs`.
//!
//! It is only a short cut: where it cannot start, fails or stalls, npm's command line does the work.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::task::JoinSet;

use super::toolchain::{Tool, on_node};
use crate::sandbox::Process;

/// The releases of npm whose libraries the script has been held against.
const KNOWN_MAJORS: RangeInclusive<u64> = 11..=12;
const AT_ONCE: usize = 16;
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Resolver {
    requests: mpsc::UnboundedSender<Request>,
    turns: Semaphore,
    /// Dropping it ends the process.
    _serving: JoinSet<Option<()>>,
}

struct Request {
    folder: String,
    words: Vec<String>,
    worked: oneshot::Sender<bool>,
}

impl Resolver {
    /// `None` where this npm is a shim, or of an unknown release.
    pub fn start(node: &Tool, npm: &Tool, scratch: &Path) -> Option<Self> {
        let script = npm.path.canonicalize().ok()?;
        if !script.ends_with("bin/npm-cli.js") || !KNOWN_MAJORS.contains(&npm.version.major) {
            return None;
        }
        let mut command = on_node(&node.path, node);
        command.args([
            "--max-semi-space-size=64",
            "--input-type=commonjs",
            "--eval",
        ]);
        command
            .arg(include_str!("resolver.cjs"))
            .arg(script.parent()?.parent()?)
            .current_dir(scratch);
        let (requests, received) = mpsc::unbounded_channel();
        let mut serving = JoinSet::new();
        serving.spawn(serve(Process::spawn(command).ok()?, received));
        Some(Self {
            requests,
            turns: Semaphore::new(AT_ONCE),
            _serving: serving,
        })
    }

    /// Whether it wrote the lock file that `npm WORDS` would have written in this folder.
    pub async fn resolve(&self, folder: &Path, words: Vec<String>) -> bool {
        let _turn = self.turns.acquire().await;
        let (worked, answer) = oneshot::channel();
        let sent = folder.to_str().map(|folder| {
            self.requests.send(Request {
                folder: folder.into(),
                words,
                worked,
            })
        });
        matches!(sent, Some(Ok(()))) && answer.await.unwrap_or(false)
    }
}

/// Ends, with the process, at the first sign of trouble, which fails every request that is open or to come.
async fn serve(mut process: Process, mut requests: mpsc::UnboundedReceiver<Request>) -> Option<()> {
    let child = &mut process.child;
    let (mut stdin, mut stderr) = (child.stdin.take()?, child.stderr.take()?);
    let mut answers = BufReader::new(child.stdout.take()?).lines();
    let (mut open, mut id, mut sink) = (HashMap::new(), 0_u64, tokio::io::sink());
    loop {
        tokio::select! {
            request = requests.recv() => {
                let Request { folder, words, worked } = request?;
                id += 1;
                let line = format!("{}\n", json!({"id": id, "folder": folder, "words": words}));
                tokio::time::timeout(PATIENCE, stdin.write_all(line.as_bytes())).await.ok()?.ok()?;
                open.insert(id, worked);
            }
            line = answers.next_line() => {
                let (id, worked): (u64, bool) = serde_json::from_str(&line.ok()??).ok()?;
                let _ = open.remove(&id)?.send(worked);
            }
            _ = tokio::io::copy(&mut stderr, &mut sink) => return None,
            () = tokio::time::sleep(PATIENCE), if !open.is_empty() => return None,
        }
    }
}
