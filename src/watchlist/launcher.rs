//! Recognises the commands that fetch a package and run it, so that driftlog can do each step itself.
//!
//! To add a launcher, give it a row in `RUNNERS`. Options are allowed by name: an unknown one might
//! change what is installed, so it makes the entry untestable and is never ignored.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::text::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    Npm,
    Pypi,
}

/// A registry package, and the versions that will do.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Requirement {
    pub name: String,
    /// Python extras with their brackets, or empty.
    pub extras: String,
    /// An npm tag or range, or Python specifiers. Empty for the latest.
    pub versions: String,
}

/// Everything that decides what is installed.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PackageSpec {
    pub ecosystem: Ecosystem,
    pub main: Requirement,
    pub others: Vec<Requirement>,
    pub python: Option<String>,
    /// The entry's choice of index and pre-releases, as the installer's own options.
    pub options: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Launch {
    /// Without `executable`, the package's manifest names it.
    Package {
        spec: PackageSpec,
        executable: Option<String>,
        args: Vec<String>,
    },
    Local {
        command: String,
        args: Vec<String>,
    },
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LaunchError {
    #[error(
        "`{0}` starts a container, which driftlog does not run; use the server's npm or PyPI package"
    )]
    Container(String),
    #[error("the launcher option `{0}` is not supported; remove it")]
    UnknownOption(String),
    #[error(
        "`{0}` is not a registry package; git, URL and folder sources run code as they install"
    )]
    NotInRegistry(String),
    #[error("the launcher is given no package")]
    NoPackage,
}

const RUNNERS: [(&[&str], Ecosystem); 12] = [
    (&["npx"], Ecosystem::Npm),
    (&["npm", "exec"], Ecosystem::Npm),
    (&["npm", "x"], Ecosystem::Npm),
    (&["pnpm", "dlx"], Ecosystem::Npm),
    (&["pnpx"], Ecosystem::Npm),
    (&["yarn", "dlx"], Ecosystem::Npm),
    (&["bunx"], Ecosystem::Npm),
    (&["bun", "x"], Ecosystem::Npm),
    (&["uvx"], Ecosystem::Pypi),
    (&["uv", "tool", "run"], Ecosystem::Pypi),
    (&["uv", "tool", "uvx"], Ecosystem::Pypi),
    (&["pipx", "run"], Ecosystem::Pypi),
];
/// Options that change nothing for a fresh, unattended install.
const HARMLESS_FLAGS: &str = "-y --yes -q --quiet -s --silent -v --verbose --bun --prefer-online --prefer-offline \
    --ignore-existing --ignore-scripts --no-fund --no-audit --no-update-notifier --refresh --reinstall -U --upgrade \
    --isolated -n --no-cache --native-tls --no-progress --no-build";
const HARMLESS_OPTIONS: &str =
    "--loglevel --cache --cache-dir --link-mode --refresh-package --color";
const INDEX_OPTIONS: &str =
    "--index --default-index --index-url --extra-index-url --prerelease --index-strategy";

static NPM_SPEC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)^(?<name>(?:@\w[\w.~-]*/)?[A-Za-z0-9][\w.~-]*)(?:@(?<versions>(?:[\w^~<>=*][\w .^~<>=|*+-]*)?))?$",
    )
});
static PYPI_SPEC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)^(?<name>[A-Za-z0-9][\w.-]*)(?<extras>\[[\w ,.-]*\])? *(?:@(?<pin>[\w.!+]+)|(?<versions>[<>=!~][\w .<>=!~,*+]*))?$",
    )
});
static PYTHON_VERSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:python|cpython[@-]?)?[0-9<>=~][0-9.<>=,]*$"));

pub fn recognise(command: &str, args: &[String]) -> Result<Launch, LaunchError> {
    let mut words = vec![command.to_owned()];
    words.extend_from_slice(args);
    // Some clients take a whole command line as the command.
    if command.contains(' ') && !command.contains('\\') && !std::path::Path::new(command).exists() {
        words.splice(
            ..1,
            shlex::split(command)
                .filter(|split| !split.is_empty())
                .unwrap_or(vec![command.into()]),
        );
    }
    if program_name(&words[0]) == "cmd"
        && let Some(run) = words
            .iter()
            .position(|word| ["/c", "/k"].contains(&&*word.to_lowercase()))
        && let Some((command, args)) = words[run + 1..].split_first()
    {
        return recognise(command, args);
    }
    let program = program_name(&words[0]);
    if ["docker", "podman", "nerdctl"].contains(&&*program) {
        return Err(LaunchError::Container(program));
    }
    for (runner, ecosystem) in RUNNERS {
        if runner[0] == program
            && words
                .get(1..runner.len())
                .is_some_and(|verbs| verbs == &runner[1..])
        {
            return package(ecosystem, &words[runner.len()..]);
        }
    }
    Ok(Launch::Local {
        command: words.remove(0),
        args: words,
    })
}

/// `C:\nodejs\npx.cmd` and `/usr/bin/npx` are both `npx`.
fn program_name(command: &str) -> String {
    let file = command
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(command)
        .to_lowercase();
    file.trim_end_matches(".cmd")
        .trim_end_matches(".exe")
        .to_owned()
}

fn package(ecosystem: Ecosystem, words: &[String]) -> Result<Launch, LaunchError> {
    let listed = |list: &str, option: &str| list.split_whitespace().any(|known| known == option);
    let (mut named, mut with, mut python, mut options) = (Vec::new(), Vec::new(), None, Vec::new());
    let mut words = words.iter().map(String::as_str);
    let first = loop {
        let word = words.next().ok_or(LaunchError::NoPackage)?;
        if !word.starts_with('-') {
            break word;
        }
        let (option, attached) = word
            .split_once('=')
            .map_or((word, None), |(option, value)| (option, Some(value)));
        if option == "--" || listed(HARMLESS_FLAGS, option) {
            continue;
        }
        let mut value = || {
            attached
                .or_else(|| words.next())
                .ok_or(LaunchError::NoPackage)
        };
        match (ecosystem, option) {
            (Ecosystem::Npm, "-p" | "--package") | (Ecosystem::Pypi, "--from" | "--spec") => {
                named.push(Requirement::parse(ecosystem, value()?)?);
            }
            (Ecosystem::Pypi, "-w" | "--with") => {
                for one in split_requirements(value()?) {
                    with.push(Requirement::parse(ecosystem, one)?);
                }
            }
            (Ecosystem::Pypi, "-p" | "--python") => match value()? {
                version if PYTHON_VERSION.is_match(version) => python = Some(version.to_owned()),
                path => return Err(LaunchError::UnknownOption(format!("--python {path}"))),
            },
            (Ecosystem::Npm, "--registry") => options.push(format!("{option}={}", value()?)),
            (Ecosystem::Pypi, _) if listed(INDEX_OPTIONS, option) => {
                options.push(format!("{option}={}", value()?))
            }
            _ if listed(HARMLESS_OPTIONS, option) => drop(value()?),
            _ => return Err(LaunchError::UnknownOption(option.to_owned())),
        }
    };
    let (main, executable) = if named.is_empty() {
        let main = Requirement::parse(ecosystem, first)?;
        // uvx never guesses: the executable is named as the package was typed.
        let executable = (ecosystem == Ecosystem::Pypi).then(|| main.name.clone());
        (main, executable)
    } else {
        (named.remove(0), Some(first.to_owned()))
    };
    let spec = PackageSpec {
        ecosystem,
        main,
        others: [named, with].concat(),
        python,
        options,
    };
    Ok(Launch::Package {
        spec,
        executable,
        args: words.map(str::to_owned).collect(),
    })
}

/// In `a[x,y]>=1,<2,b`, only the last comma starts another requirement.
fn split_requirements(list: &str) -> Vec<&str> {
    let (mut parts, mut start, mut in_extras) = (Vec::new(), 0, false);
    for (at, c) in list.char_indices() {
        in_extras = (in_extras || c == '[') && c != ']';
        if c == ','
            && !in_extras
            && list[at + 1..]
                .trim_start()
                .starts_with(char::is_alphanumeric)
        {
            parts.push(list[start..at].trim());
            start = at + 1;
        }
    }
    parts.push(list[start..].trim());
    parts
}

impl Requirement {
    pub fn parse(ecosystem: Ecosystem, text: &str) -> Result<Self, LaunchError> {
        let shape = if ecosystem == Ecosystem::Npm {
            &NPM_SPEC
        } else {
            &PYPI_SPEC
        };
        let is_file = [".tgz", ".tar", ".tar.gz", ".whl", ".zip"]
            .iter()
            .any(|end| text.to_lowercase().ends_with(end));
        let found = shape
            .captures(text)
            .filter(|_| !is_file)
            .ok_or_else(|| LaunchError::NotInRegistry(text.into()))?;
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        let versions = match (part("pin"), part("versions")) {
            ("latest", _) | (_, "latest") => String::new(),
            ("", versions) => versions.to_owned(),
            (pin, _) => format!("=={pin}"),
        };
        Ok(Self {
            name: part("name").to_owned(),
            extras: part("extras").to_owned(),
            versions,
        })
    }

    /// As the ecosystem's installer takes it.
    pub fn spelled(&self, ecosystem: Ecosystem) -> String {
        match ecosystem {
            Ecosystem::Npm if self.versions.is_empty() => self.name.clone(),
            Ecosystem::Npm => format!("{}@{}", self.name, self.versions),
            Ecosystem::Pypi => format!("{}{}{}", self.name, self.extras, self.versions),
        }
    }
}

impl PackageSpec {
    pub fn requirements(&self) -> Vec<String> {
        std::iter::once(&self.main)
            .chain(&self.others)
            .map(|one| one.spelled(self.ecosystem))
            .collect()
    }

    /// The same, with the main package at exactly this version. The version may be a registry's text.
    pub fn pinned(&self, version: &str) -> Result<Self, LaunchError> {
        let exact = format!("{}{}@{version}", self.main.name, self.main.extras);
        Ok(Self {
            main: Requirement::parse(self.ecosystem, &exact)?,
            ..self.clone()
        })
    }
}
