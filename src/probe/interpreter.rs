//! Finds the interpreter behind a program, and mounts only the folders that the interpreter needs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use tokio::process::Command;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use crate::mcp::Redactor;
use crate::package::run_tool;
use crate::sandbox::{Job, Sandbox};
use crate::text::pattern;
use crate::watchlist::wrapper::is_shell;

/// An interpreter's file name. The group is its language.
static INTERPRETER_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(node|python|ruby|perl|php|java|deno|bun)(?:js|[0-9.]*)$"));
static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+\.[0-9]+\.[0-9]+"));

/// What is mounted from an interpreter's install prefix. The rest may be the user's own files.
const RUNTIME_PARTS: [&str; 8] = [
    "bin",
    "lib",
    "lib64",
    "libexec",
    "conf",
    "pyvenv.cfg",
    "share/zoneinfo",
    "ssl",
];
const MAX_LINK_CHAIN: usize = 16;
const MAX_SHEBANG_BYTES: u64 = 512;
const VERSION_TIMEOUT: Duration = Duration::from_secs(60);

/// An interpreter on this machine.
#[derive(Clone)]
pub struct Interpreter {
    pub path: PathBuf,
    /// For example, `python 3.12.1`. Only Python and Node.js are asked for their version.
    pub label: Option<String>,
}

/// Inspects each interpreter once a run.
#[derive(Default)]
pub struct Interpreters {
    by_path: RefCell<HashMap<PathBuf, Rc<OnceCell<Interpreter>>>>,
}

impl Interpreters {
    /// The interpreter that this executable is, or that its `#!` line names.
    pub async fn behind(&self, executable: &Path, sandbox: &Sandbox) -> Option<Interpreter> {
        let path = if is_interpreter(executable) {
            executable.to_owned()
        } else if is_shell_script(executable) && is_in_virtual_environment(executable) {
            // Installers go through `/bin/sh` where the path is too long for `#!`, or has a space.
            executable.with_file_name("python")
        } else {
            read_shebang(executable)?
        };
        let language = language(&path)?;
        let cell = self.cell_for(&path);
        let interpreter = cell.get_or_init(|| inspect(path, language, sandbox)).await;
        Some(interpreter.clone())
    }

    /// The cell is shared, so that the map is not borrowed while a probe waits for it.
    fn cell_for(&self, path: &Path) -> Rc<OnceCell<Interpreter>> {
        let mut by_path = self.by_path.borrow_mut();
        Rc::clone(by_path.entry(path.to_owned()).or_default())
    }
}

pub fn is_interpreter(executable: &Path) -> bool {
    language(executable).is_some()
}

pub fn is_python(executable: &Path) -> bool {
    language(executable).is_some_and(|language| language == "python")
}

pub fn is_shell_script(executable: &Path) -> bool {
    read_shebang(executable).is_some_and(|program| is_shell(&program.to_string_lossy()))
}

fn language(executable: &Path) -> Option<String> {
    let file_name = executable.file_name()?.to_str()?;
    let found = INTERPRETER_NAME.captures(file_name)?;
    Some(found[1].to_owned())
}

/// The program that a script's `#!` line runs, directly or through `env`.
fn read_shebang(script: &Path) -> Option<PathBuf> {
    let file = File::open(script).ok()?;
    let mut start = Vec::new();
    file.take(MAX_SHEBANG_BYTES).read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(&start);
    let line = start.strip_prefix("#!")?.lines().next()?;

    let mut words = line.split_whitespace();
    let program = words.next()?;
    if !program.ends_with("/env") {
        return Some(PathBuf::from(program));
    }
    let name = words.find(|word| !word.starts_with('-'))?;
    which::which(name).ok()
}

async fn inspect(mut path: PathBuf, language: String, sandbox: &Sandbox) -> Interpreter {
    let print_own_path: &[&str] = match language.as_str() {
        "python" => &["-I", "-S", "-c", "import sys; print(sys.executable)"],
        "node" => &["-p", "process.execPath"],
        _ => return Interpreter { path, label: None },
    };
    // A version manager's shim needs the user's home, so it cannot run in the sandbox.
    if is_shim(&path)
        && let Some(real_path) = path_behind_shim(&path, print_own_path).await
    {
        path = real_path;
    }
    let version = version_in_sandbox(&path, sandbox).await;
    Interpreter {
        path,
        label: version.map(|version| format!("{language} {version}")),
    }
}

fn is_shim(path: &Path) -> bool {
    path.iter().any(|part| part == "shims" || part == ".volta")
}

async fn path_behind_shim(shim: &Path, print_own_path: &[&str]) -> Option<PathBuf> {
    let mut command = Command::new(shim);
    command.args(print_own_path);
    let output = run_tool(command, "").await.ok()?;
    let printed = String::from_utf8(output.stdout).ok()?;
    let path = PathBuf::from(printed.trim());
    path.is_file().then_some(path)
}

async fn version_in_sandbox(interpreter: &Path, sandbox: &Sandbox) -> Option<String> {
    let mut job = Job {
        args: vec!["--version".into()],
        ..Job::default()
    };
    job.program = mount_interpreter(sandbox, &mut job, &mut Redactor::default(), interpreter);
    let mut started = sandbox.start(&job, None).ok()?;
    let Ok(Ok(output)) = timeout(VERSION_TIMEOUT, started.process.output()).await else {
        return None;
    };
    let printed = String::from_utf8(output.stdout).ok()?;
    Some(VERSION.find(&printed)?.as_str().to_owned())
}

/// Mounts an interpreter with its libraries, puts it on the job's PATH, and returns the path to
/// run it by.
pub fn mount_interpreter(
    sandbox: &Sandbox,
    job: &mut Job,
    redactor: &mut Redactor,
    interpreter: &Path,
) -> PathBuf {
    let paths = paths_to_mount(interpreter);
    let home = std::env::home_dir();
    for path in &paths {
        match install_prefix(path) {
            Some(prefix) if Some(prefix) != home.as_deref() => {
                redactor.path(prefix, "/opt/runtime");
                mount_runtime_parts(sandbox, job, prefix);
            }
            _ => {
                sandbox.show(job, path, path);
            }
        }
    }
    let entry_point = &paths[0];
    if let Some(folder) = entry_point.parent() {
        job.path.push(folder.to_owned());
    }
    entry_point.clone()
}

fn mount_runtime_parts(sandbox: &Sandbox, job: &mut Job, prefix: &Path) {
    for part in RUNTIME_PARTS {
        let path = prefix.join(part);
        if path.exists() {
            sandbox.show(job, &path, &path);
        }
    }
}

/// The path to run the interpreter by, then each link's target up to the real file. Never empty.
///
/// A virtual environment works only when it is entered by its own link. Other links are skipped,
/// because their folders have nothing to do with the interpreter.
fn paths_to_mount(interpreter: &Path) -> Vec<PathBuf> {
    let first = interpreter.to_owned();
    let from_environment: Vec<PathBuf> =
        std::iter::successors(Some(first.clone()), |link| link_target(link))
            .take(MAX_LINK_CHAIN)
            .skip_while(|path| !is_in_virtual_environment(path))
            .collect();
    if from_environment.is_empty() {
        return vec![interpreter.canonicalize().unwrap_or(first)];
    }
    from_environment
}

fn link_target(link: &Path) -> Option<PathBuf> {
    let target = link.read_link().ok()?;
    Some(link.parent()?.join(target))
}

fn is_in_virtual_environment(executable: &Path) -> bool {
    install_prefix(executable).is_some_and(|prefix| prefix.join("pyvenv.cfg").exists())
}

/// `/usr/local` for `/usr/local/bin/node`. `None` for an executable that is not in a `bin` folder.
fn install_prefix(executable: &Path) -> Option<&Path> {
    let folder = executable.parent()?;
    if !folder.ends_with("bin") {
        return None;
    }
    folder.parent()
}
