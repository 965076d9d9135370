//! What a package says about how to start it.
//!
//! `readme` and `server_json` each find examples of a start, in the form that `example` defines.

mod example;
mod readme;
mod server_json;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

pub use example::LaunchExample;

use super::complaints::variables_in;
use crate::package::{Installed, PackageContents};
use crate::text::pattern;

const MAX_EXAMPLES: usize = 40;
const MAX_VARIABLES: usize = 500;

/// How JavaScript and Python read a variable. The group is its name.
static READS_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?-u)(?:env\.|(?:env\[|environ\[|environ\.get\(|getenv\()\s*["'])([A-Z][A-Z0-9_]{2,})"#,
    )
});

/// Empty for a program that is not a package.
#[derive(Default)]
pub struct PackageHints {
    pub(super) package_name: String,
    pub(super) readme: String,
    /// The likeliest server first.
    pub(super) executables: Vec<String>,
    /// The one that the launcher runs if the entry names none.
    pub(super) default_executable: Option<String>,
    pub(super) runnable_modules: Vec<String>,
    pub(super) examples: Vec<LaunchExample>,
    pub(super) readme_variables: Vec<String>,
    pub(super) code_variables: Vec<String>,
}

impl PackageHints {
    pub fn of(installed: &Installed) -> Self {
        let resolution = installed.resolution();
        let contents = PackageContents::read(installed.files(), &resolution.package);
        let mut hints = Self::of_contents(&resolution.package.name, contents);
        if resolution.executable.is_some() {
            hints.default_executable = resolution.executable.clone();
        }
        hints
    }

    pub(super) fn of_contents(package_name: &str, contents: PackageContents) -> Self {
        let mut examples = server_json::examples(&contents.server_json, package_name);
        examples.extend(readme::examples(&contents, package_name));
        examples.retain(LaunchExample::starts_stdio_server);
        examples.truncate(MAX_EXAMPLES);

        let mut executables = contents.executables;
        executables.sort_by_cached_key(|name| Reverse(likelihood(name, &examples)));
        let reads = contents
            .code
            .iter()
            .flat_map(|code| READS_VARIABLE.captures_iter(code));
        let read_names = reads.filter_map(|found| found.get(1));
        Self {
            package_name: package_name.to_owned(),
            executables,
            default_executable: Some(package_name.to_owned()),
            runnable_modules: contents.runnable_modules,
            examples,
            readme_variables: distinct(variables_in(&contents.readme)),
            code_variables: distinct(read_names.map(|name| name.as_str())),
            readme: contents.readme,
        }
    }
}

/// Sorts higher the likelier it is that this executable is the server.
fn likelihood(name: &str, examples: &[LaunchExample]) -> [bool; 4] {
    let mut shown = examples.iter().map(|example| example.executable.as_deref());
    [
        shown.any(|executable| executable == Some(name)),
        name.contains("stdio"),
        name.contains("mcp"),
        name.contains("server"),
    ]
}

/// In the order of their first mention.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let mut distinct = Vec::new();
    for name in names {
        if distinct.len() < MAX_VARIABLES && seen.insert(name) {
            distinct.push(name.to_owned());
        }
    }
    distinct
}
