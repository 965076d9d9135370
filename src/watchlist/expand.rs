//! Fills in `${VAR}`: with its value from `--pass-env`, or else its default, or else the placeholder.
//! A client's path variable, such as `${workspaceFolder}`, becomes a path inside the sandbox.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::json;

use super::entry::Target;
use super::fields::{TargetField, fields_mut};
use crate::surface::Digest;
use crate::text::pattern;

/// What a server is given in place of a secret.
pub const PLACEHOLDER: &str = "not-a-real-key-0000000000";
/// How a watchlist asks for [`PLACEHOLDER`].
pub const PLACEHOLDER_REFERENCE: &str = "${WATCH_PLACEHOLDER}";

/// The path at which a server finds its entry's folder. Real machines do not use this path, so it
/// never covers a file that is mounted at its own path.
pub const SERVERS_WORKSPACE: &str = "/srv/probe";
/// The path of a server's own, empty home folder.
pub const SERVERS_HOME: &str = "/home/probe";

/// The names that clients have for the folder of a project, a plugin or an extension.
const WORKSPACE_VARIABLES: [&str; 11] = [
    "workspaceFolder",
    "workspaceRoot",
    "workspacePath",
    "cwd",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_PLUGIN_ROOT",
    "CURSOR_PLUGIN_ROOT",
    "PLUGIN_ROOT",
    "GEMINI_PROJECT_DIR",
    "extensionPath",
    "__dirname",
];

/// opencode's `{env:NAME}` and Continue's `${{ secrets.NAME }}`.
static FOREIGN_REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\$?\{env:(?<env>\w+)\}|\$\{\{ *(?:secrets|inputs|env)\.(?<secret>[\w./-]+) *\}\}")
});
/// `${NAME}`, `${env:NAME}` or `${NAME:-default}`. A default may hold references, one level deep.
pub(super) static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\$\{(?:env:)?(?<name>[^{}]+?)(?::-(?<default>(?:[^{}]|\{[^{}]*\})*))?\}")
});
/// `$NAME` as the last word of a value, which Gemini also reads.
pub(super) static BARE_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?<space>^|\s)\$(?<name>[A-Z][A-Z0-9_]+)$"));

/// The real values that the user chose to pass, by name.
#[derive(Default, Clone)]
pub struct Variables(pub BTreeMap<String, String>);

impl Variables {
    /// Returns the target as it is started, without its wrappers, and the names of the real values in it.
    pub fn expand_target(&self, target: &Target) -> (Target, BTreeSet<String>) {
        // Wrappers come off first, so that no shell syntax is read in a passed value.
        let (expanded, used) = self.expand_fields(target.unwrapped());
        // A variable may have supplied a wrapper, as in `${SHELL:-bash}`.
        (expanded.unwrapped(), used)
    }

    fn expand_fields(&self, mut expanded: Target) -> (Target, BTreeSet<String>) {
        let mut used = BTreeSet::new();
        for (field, value) in fields_mut(&mut expanded) {
            // In an argument, `$NAME` may be meant for a shell, so it is left alone there.
            if matches!(field, TargetField::Variable(_) | TargetField::Header(_)) {
                *value = add_braces(value);
            }
            *value = self.expand(&with_usual_references(value), &mut used);
        }
        (expanded, used)
    }

    /// Fills in each reference, and adds the names of the real values to `used`.
    /// A reference inside a real value is left as it is.
    pub fn expand(&self, text: &str, used: &mut BTreeSet<String>) -> String {
        let mut expanded = String::new();
        let mut copied_to = 0;
        for reference in REFERENCE.captures_iter(text) {
            let range = reference.get_match().range();
            expanded.push_str(&text[copied_to..range.start]);
            let starts_path = text[range.end..].starts_with('/');
            expanded.push_str(&self.value_of(&reference, starts_path, used));
            copied_to = range.end;
        }
        expanded.push_str(&text[copied_to..]);
        expanded
    }

    fn value_of(
        &self,
        reference: &Captures,
        starts_path: bool,
        used: &mut BTreeSet<String>,
    ) -> String {
        let name = &reference["name"];
        if let Some(value) = self.0.get(name)
            && !value.is_empty()
        {
            used.insert(name.to_owned());
            return value.clone();
        }
        match reference.name("default") {
            Some(default) => self.expand(default.as_str(), used),
            None => path_of(name, starts_path).unwrap_or(PLACEHOLDER).to_owned(),
        }
    }
}

impl Target {
    /// The digest of what is started, without any real value. `None` for a target that is started
    /// as it is written, with only its plain `${NAME}` references filled in.
    pub fn rewritten_digest(&self) -> Option<Digest> {
        let no_values = Variables::default();
        let (started, _) = no_values.expand_target(self);
        let (with_wrappers, _) = no_values.expand_fields(self.clone());
        let mut as_written = self.clone();
        let fields = fields_mut(&mut as_written);
        let has_clients_variable = fields
            .iter()
            .any(|(_, value)| names_clients_variable(value));
        let is_rewritten = has_clients_variable || started != with_wrappers;
        is_rewritten.then(|| Digest::of_json(&json!(started)))
    }
}

/// Whether the text has a path variable, or a reference in another client's syntax.
fn names_clients_variable(text: &str) -> bool {
    let text = add_braces(text);
    let has_path_variable = REFERENCE.captures_iter(&text).any(|reference| {
        let starts_path = text[reference.get_match().end()..].starts_with('/');
        let default = reference.name("default").map(|found| found.as_str());
        match default {
            Some(default) => names_clients_variable(default),
            None => path_of(&reference["name"], starts_path).is_some(),
        }
    });
    // `${env:NAME}` matches both patterns, and is a plain reference.
    let mut foreign = FOREIGN_REFERENCE.find_iter(&text);
    has_path_variable || foreign.any(|found| !found.as_str().starts_with("${env:"))
}

/// What a path variable stands for. No path of this machine is among these.
fn path_of(name: &str, starts_path: bool) -> Option<&'static str> {
    // VS Code writes `${workspaceFolder:NAME}` where a window has several.
    let name = name.split(':').next().unwrap_or(name);
    match name {
        _ if WORKSPACE_VARIABLES.contains(&name) => Some(SERVERS_WORKSPACE),
        "userHome" | "CLAUDE_PLUGIN_DATA" => Some(SERVERS_HOME),
        "/" | "pathSeparator" => Some("/"),
        "workspaceFolderBasename" => Some("probe"),
        // These are variables of the real environment, which is not read.
        "PWD" if starts_path => Some(SERVERS_WORKSPACE),
        "HOME" | "USERPROFILE" if starts_path => Some(SERVERS_HOME),
        _ => None,
    }
}

/// Whether the text has a variable that stands for the entry's folder.
pub(super) fn names_workspace(text: &str) -> bool {
    REFERENCE
        .captures_iter(text)
        .any(|found| path_of(&found["name"], true) == Some(SERVERS_WORKSPACE))
}

/// Rewrites other clients' references as `${NAME}`.
pub(super) fn with_usual_references(value: &str) -> String {
    FOREIGN_REFERENCE
        .replace_all(value, "$${${env}${secret}}")
        .into_owned()
}

/// Rewrites `$NAME` as `${NAME}`.
fn add_braces(value: &str) -> String {
    let braced = |found: &Captures| format!("{}${{{}}}", &found["space"], &found["name"]);
    BARE_REFERENCE.replace(value, braced).into_owned()
}
