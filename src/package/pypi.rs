//! PyPI packages, by uv, from wheels only: building anything else runs its code.

use std::sync::LazyLock;

use regex::Regex;
use tokio::process::Command;

use super::{Locked, Order, Resolution};
use crate::capture::{Dependencies, Failure, Package, Status};
use crate::text::{pattern, shorten};
use crate::watchlist::launcher::Ecosystem;

static PIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([A-Za-z0-9][A-Za-z0-9._-]*)==([^ ;]+)"));
static SEPARATORS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[-_.]+"));
static PLACES: LazyLock<Regex> = LazyLock::new(|| pattern(r"[a-z]+://[^ )`]+|/[^ )`]+/[^ )`]+"));

/// The name by which PyPI knows a package.
pub fn normalised(name: &str) -> String {
    SEPARATORS
        .replace_all(&name.to_lowercase(), "-")
        .into_owned()
}

pub async fn resolve(order: &Order<'_>) -> Result<Locked, Failure> {
    let mut command = uv(
        order,
        "pip compile - --no-build --generate-hashes --no-header --no-annotate",
    );
    command
        .arg("--python")
        .arg(&order.runtime.path)
        .args(&order.spec.options);
    command.args(
        order
            .as_of
            .map(|time| format!("--exclude-newer={}", time.to_rfc3339())),
    );
    let lock = finish(order, command, &order.spec.requirements().join("\n")).await?;

    let name = normalised(&order.spec.main.name);
    let (mut main, mut others) = (None, Vec::new());
    for line in lock
        .replace("\\\n", " ")
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
    {
        let foreign = || {
            Failure::new(
                Status::InstallFailed,
                "it depends on a git, URL or folder source",
            )
        };
        let pin = PIN.captures(line).ok_or_else(foreign)?;
        if normalised(&pin[1]) == name {
            let hashes: Vec<&str> = line
                .split_whitespace()
                .filter_map(|word| word.strip_prefix("--hash="))
                .collect();
            main = Some((pin[2].to_owned(), hashes.join(" ")));
        } else {
            others.push((pin[1].to_owned(), pin[2].to_owned()));
        }
    }
    let (version, integrity) =
        main.ok_or_else(|| Failure::new(Status::InstallFailed, "uv's resolution leaves it out"))?;
    let installer = order.installer.label();
    let resolution = Resolution {
        package: Package {
            ecosystem: Ecosystem::Pypi,
            name,
            version,
            integrity,
            installer,
            deprecated: None,
        },
        dependencies: Dependencies::of(others),
        executable: None,
        skipped_scripts: Vec::new(),
        engines: None,
    };
    Ok(Locked { resolution, lock })
}

/// Once this returns, the environment's interpreter runs any `.pth` file of the package's, so it must
/// never be started outside the sandbox again. That rules out uv's own bytecode compiling.
pub async fn install(order: &Order<'_>, lock: &str) -> Result<(), Failure> {
    let files = order.files();
    let mut create = uv(order, "venv --relocatable --no-project");
    create.arg("--python").arg(&order.runtime.path).arg(&files);
    finish(order, create, "").await?;
    let mut fill = uv(
        order,
        "pip install -r - --no-build --no-deps --no-compile-bytecode --link-mode=hardlink",
    );
    fill.arg("--python").arg(&files).args(&order.spec.options);
    finish(order, fill, lock).await?;

    // A read-only install cannot keep its own bytecode, and without any a server starts three times slower.
    let mut compile = Command::new(&order.runtime.path);
    compile
        .args(["-I", "-S", "-m", "compileall", "-qq"])
        .arg(files.join("lib"));
    let _ = order.run(compile, "").await;
    Ok(())
}

fn uv(order: &Order<'_>, words: &str) -> Command {
    let mut command = Command::new(&order.installer.path);
    command
        .args(words.split(' '))
        .args(["--color=never", "--no-progress"])
        .current_dir(order.staged);
    command
        .arg("--cache-dir")
        .arg(order.scratch.join("uv"))
        .env("UV_NO_WRAP", "1");
    command
}

async fn finish(order: &Order<'_>, command: Command, input: &str) -> Result<String, Failure> {
    let output = order.run(command, input).await?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let text = String::from_utf8_lossy(&output.stderr)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let (name, main) = (
        normalised(&order.spec.main.name),
        order.spec.main.spelled(Ecosystem::Pypi),
    );
    let says = |phrases: &[&str]| {
        phrases
            .iter()
            .any(|phrase| text.contains(&phrase.replace("NAME", &name)))
    };
    // uv's words, less the user's paths and index.
    let reason = text
        .split_once("Because ")
        .map_or(&*text, |(_, reason)| reason);
    let reason = shorten(&PLACES.replace_all(reason, "…"), 240).into_owned();
    Err(
        if says(&[
            "Because NAME was not found",
            "no version of NAME=",
            "no versions of NAME ",
            "Because only NAME<",
        ]) && !says(&["depends on"])
        {
            Failure::new(Status::PackageMissing, format!("PyPI has no {main}"))
        } else if says(&["requires Python", "does not satisfy Python"]) {
            Failure::new(
                Status::RuntimeTooOld,
                format!(
                    "it needs a newer Python than {}; add --python to its args",
                    order.runtime.version
                ),
            )
        } else if says(&["no usable wheels", "building from source is disabled"]) {
            Failure::new(
                Status::NeedsInstallScript,
                format!("it has to be built from source: {reason}"),
            )
        } else if says(&["No solution found"]) {
            Failure::new(
                Status::InstallFailed,
                format!("uv found no solution: {reason}"),
            )
        } else {
            Failure::transient(Status::InstallFailed, format!("uv failed: {reason}"))
        },
    )
}
