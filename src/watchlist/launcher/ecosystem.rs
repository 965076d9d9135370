//! The package ecosystems, and the command-line syntax of each.
//!
//! To add a launcher, give it a row in its ecosystem's `launchers`, and list its options.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumString};

use crate::text::pattern;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, EnumIter, EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Ecosystem {
    Npm,
    Pypi,
    /// Container images.
    #[strum(serialize = "oci", serialize = "docker")]
    Oci,
}

/// How one ecosystem's launchers are written.
pub(super) struct LauncherSyntax {
    /// Each is a program and its subcommands.
    launchers: &'static [&'static [&'static str]],
    /// The options that decide what is installed. Each takes a value.
    options: &'static [(&'static str, OptionRole)],
    /// Matches only a registry's packages. It has the group `name`, and may have `extras`, `pin`
    /// and `versions`. It limits the characters and no more: the installer interprets the versions.
    pub requirement: &'static LazyLock<Regex>,
    /// What the installer expects between a name and its versions.
    pub version_separator: &'static str,
    /// Whether `launcher NAME` runs the executable NAME, and not one that the manifest names.
    pub runs_package_name: bool,
}

/// What the value of a launcher's option means.
#[derive(Clone, Copy)]
pub(super) enum OptionRole {
    /// A package to install. The first word after the options is then an executable.
    Package,
    /// More packages to install, separated by commas.
    ExtraPackages,
    PythonVersion,
    /// It is given to the installer as it is.
    PassedOn,
    /// It changes nothing for a fresh, unattended install.
    Ignored,
}

static NPM: LauncherSyntax = LauncherSyntax {
    launchers: &[
        &["npx"],
        &["npm", "exec"],
        &["npm", "x"],
        &["pnpm", "dlx"],
        &["pnpx"],
        &["yarn", "dlx"],
        &["bunx"],
        &["bun", "x"],
    ],
    options: &[
        ("-p", OptionRole::Package),
        ("--package", OptionRole::Package),
        ("--registry", OptionRole::PassedOn),
    ],
    requirement: &NPM_REQUIREMENT,
    version_separator: "@",
    runs_package_name: false,
};

static PYPI: LauncherSyntax = LauncherSyntax {
    launchers: &[
        &["uvx"],
        &["uv", "tool", "run"],
        &["uv", "tool", "uvx"],
        &["pipx", "run"],
    ],
    options: &[
        ("--from", OptionRole::Package),
        ("--spec", OptionRole::Package),
        ("-w", OptionRole::ExtraPackages),
        ("--with", OptionRole::ExtraPackages),
        ("-p", OptionRole::PythonVersion),
        ("--python", OptionRole::PythonVersion),
        ("--index", OptionRole::PassedOn),
        ("--default-index", OptionRole::PassedOn),
        ("--index-url", OptionRole::PassedOn),
        ("--extra-index-url", OptionRole::PassedOn),
        ("--prerelease", OptionRole::PassedOn),
        ("--index-strategy", OptionRole::PassedOn),
    ],
    requirement: &PYPI_REQUIREMENT,
    version_separator: "",
    runs_package_name: true,
};

/// `docker run` has a syntax of its own, which `container` reads.
static OCI: LauncherSyntax = LauncherSyntax {
    launchers: &[],
    options: &[],
    requirement: &OCI_REQUIREMENT,
    version_separator: "@",
    runs_package_name: false,
};

/// `name`, `@scope/name`, `name@tag` or `name@^1.2`.
static NPM_REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)^(?<name>(?:@\w[\w.~-]*/)?[A-Za-z0-9][\w.~-]*)(?:@(?<versions>(?:[\w^~<>=*][\w .^~<>=|*+-]*)?))?$",
    )
});
/// `name`, `name[extra]`, `name>=1,<2`, or uvx's own `name@1.2`.
static PYPI_REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)^(?<name>[A-Za-z0-9][\w.-]*)(?<extras>\[[\w ,.-]*\])? *(?:@(?<pin>[\w.!+]+)|(?<versions>[<>=!~][\w .<>=!~,*+]*))?$",
    )
});

/// `name` or `host:port/name`, then `:tag`, `@tag`, `@digest` or `:tag@digest`.
static OCI_REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)^(?<name>[A-Za-z0-9][\w.-]*(?:(?::[0-9]+)?(?:/\w[\w.-]*)+)?)(?:[:@](?<versions>(?:\w[\w.-]*@)?sha256:[0-9a-f]{64}|\w[\w.-]*))?$",
    )
});

/// Options of any launcher that take no value, and change nothing for a fresh, unattended install.
pub(super) const IGNORED_FLAGS: &[&str] = &[
    "-y",
    "--yes",
    "-q",
    "--quiet",
    "-s",
    "--silent",
    "-v",
    "--verbose",
    "--bun",
    "--prefer-online",
    "--prefer-offline",
    "--ignore-existing",
    "--ignore-scripts",
    "--no-fund",
    "--no-audit",
    "--no-update-notifier",
    "--refresh",
    "--reinstall",
    "-U",
    "--upgrade",
    "--isolated",
    "-n",
    "--no-cache",
    "--native-tls",
    "--no-progress",
    "--no-build",
];
/// Like [`IGNORED_FLAGS`], but each takes a value.
const IGNORED_OPTIONS: &[&str] = &[
    "--loglevel",
    "--cache",
    "--cache-dir",
    "--link-mode",
    "--refresh-package",
    "--color",
];

impl Ecosystem {
    pub(super) fn syntax(self) -> &'static LauncherSyntax {
        match self {
            Ecosystem::Npm => &NPM,
            Ecosystem::Pypi => &PYPI,
            Ecosystem::Oci => &OCI,
        }
    }

    /// The rest of a command line that starts with one of this ecosystem's launchers.
    pub(super) fn words_after_launcher<'a>(
        self,
        program: &str,
        args: &'a [String],
    ) -> Option<&'a [String]> {
        for launcher in self.syntax().launchers {
            let subcommands = &launcher[1..];
            if launcher[0] == program
                && let Some((leading, rest)) = args.split_at_checked(subcommands.len())
                && leading == subcommands
            {
                return Some(rest);
            }
        }
        None
    }

    /// `None` for an option that driftlog does not know.
    pub(super) fn option_role(self, option: &str) -> Option<OptionRole> {
        if IGNORED_OPTIONS.contains(&option) {
            return Some(OptionRole::Ignored);
        }
        let options = self.syntax().options;
        let (_, role) = options.iter().find(|(name, _)| *name == option)?;
        Some(*role)
    }
}
