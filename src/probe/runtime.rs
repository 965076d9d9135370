//! Shows a sandbox the folders that an executable needs, and no more of the place where it is installed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;
use tokio::process::Command;
use tokio::sync::OnceCell;

use crate::mcp::Scrub;
use crate::sandbox::{Job, Sandbox};
use crate::text::pattern;

static INTERPRETER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(node|python|ruby|perl|php|java|deno|bun)(?:js|[0-9.]*)$"));
static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+\.[0-9]+\.[0-9]+"));
const RUNTIME_PARTS: [&str; 6] = ["bin", "lib", "lib64", "libexec", "conf", "pyvenv.cfg"];

/// An interpreter on this machine.
#[derive(Clone)]
pub struct Runtime {
    pub path: PathBuf,
    pub label: Option<String>,
}

/// Asks each interpreter about itself once a run.
#[derive(Default)]
pub struct Runtimes(RefCell<HashMap<PathBuf, Rc<OnceCell<Runtime>>>>);

impl Runtimes {
    /// The interpreter that this executable is, or that its `#!` line names.
    pub async fn behind(&self, executable: &Path, sandbox: &Sandbox) -> Option<(Runtime, bool)> {
        let is_itself = language(executable).is_some();
        let path = if is_itself {
            executable.to_owned()
        } else {
            shebang(executable)?
        };
        let language = language(&path)?;
        let cell = self.0.borrow_mut().entry(path.clone()).or_default().clone();
        Some((
            cell.get_or_init(|| inspect(path, language, sandbox))
                .await
                .clone(),
            is_itself,
        ))
    }
}

fn language(executable: &Path) -> Option<String> {
    Some(INTERPRETER.captures(executable.file_name()?.to_str()?)?[1].to_owned())
}

fn shebang(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    std::fs::File::open(script)
        .ok()?
        .take(512)
        .read_to_end(&mut start)
        .ok()?;
    let start = String::from_utf8_lossy(&start);
    let mut words = start.strip_prefix("#!")?.lines().next()?.split_whitespace();
    match words.next()? {
        env if env.ends_with("/env") => {
            which::which(words.find(|word| !word.starts_with('-'))?).ok()
        }
        path => Some(path.into()),
    }
}

async fn inspect(mut path: PathBuf, language: String, sandbox: &Sandbox) -> Runtime {
    // A version manager's shim needs the user's home, so it is asked what it stands for.
    let is_shim = path.components().any(|part| {
        ["shims", ".volta"]
            .iter()
            .any(|name| part.as_os_str() == *name)
    });
    let asking: &[&str] = match &*language {
        "python" => &["-I", "-S", "-c", "import sys; print(sys.executable)"],
        "node" => &["-p", "process.execPath"],
        _ => return Runtime { path, label: None },
    };
    if is_shim {
        let mut command = Command::new(&path);
        command.args(asking);
        let real = crate::package::run(command, "")
            .await
            .ok()
            .and_then(|output| String::from_utf8(output.stdout).ok());
        path = real
            .map(|real| PathBuf::from(real.trim()))
            .filter(|real| real.is_file())
            .unwrap_or(path);
    }
    let mut job = Job {
        args: vec!["--version".into()],
        ..Job::default()
    };
    job.program = show(sandbox, &mut job, &mut Scrub::default(), &path);
    let printed = async { sandbox.start(&job).ok()?.process.output().await.ok() };
    let printed = tokio::time::timeout(std::time::Duration::from_secs(60), printed)
        .await
        .ok()
        .flatten();
    let version = printed.and_then(|output| {
        Some(
            VERSION
                .find(str::from_utf8(&output.stdout).ok()?)?
                .as_str()
                .to_owned(),
        )
    });
    Runtime {
        path,
        label: version.map(|version| format!("{language} {version}")),
    }
}

/// Shows an interpreter with its libraries, puts it on the job's PATH, and returns the path to run it by.
pub fn show(sandbox: &Sandbox, job: &mut Job, scrub: &mut Scrub, interpreter: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let mut hops: Vec<PathBuf> = std::iter::successors(Some(interpreter.to_owned()), follow)
        .take(16)
        .collect();
    // A virtual environment must be entered by its own link. Any other link says nothing about its folder.
    match hops
        .iter()
        .position(|hop| prefix(hop).is_some_and(|prefix| prefix.join("pyvenv.cfg").exists()))
    {
        Some(environment) => drop(hops.drain(..environment)),
        None => hops = vec![interpreter.canonicalize().unwrap_or(interpreter.into())],
    }
    for hop in &hops {
        match prefix(hop).filter(|prefix| Some(*prefix) != std::env::home_dir().as_deref()) {
            Some(prefix) => {
                scrub.path(prefix, "/opt/runtime");
                for part in RUNTIME_PARTS
                    .map(|part| prefix.join(part))
                    .iter()
                    .filter(|part| part.exists())
                {
                    sandbox.show(job, part, part);
                }
            }
            None => drop(sandbox.show(job, hop, hop)),
        }
    }
    job.path.extend(hops[0].parent().map(Path::to_owned));
    hops.swap_remove(0)
}

fn prefix(executable: &Path) -> Option<&Path> {
    executable
        .parent()
        .filter(|folder| folder.ends_with("bin"))?
        .parent()
}
