//! Finds the keys of an entry that look like launch settings, but that nothing reads.
//!
//! Any other unknown key belongs to some client, and is passed over in silence.

use jsonc_parser::ast::{Object, Value};
use strsim::damerau_levenshtein;

use super::keys::{normalise, without_comments};
use super::values::ValueReader;
use crate::watchlist::{Entry, Target};

/// Each launch field, with other names for it, normalised.
const OTHER_NAMES: [(&str, &[&str]); 5] = [
    (
        "command",
        &["cmd", "exec", "executable", "program", "binary"],
    ),
    (
        "args",
        &[
            "arg",
            "argv",
            "arguments",
            "params",
            "parameters",
            "commandargs",
        ],
    ),
    (
        "env",
        &[
            "envs",
            "envvars",
            "envkeys",
            "environmentvariables",
            "variables",
            "vars",
        ],
    ),
    (
        "cwd",
        &[
            "dir",
            "directory",
            "workdir",
            "workingdir",
            "workingdirectory",
            "pwd",
        ],
    ),
    (
        "headers",
        &[
            "header",
            "httpheaders",
            "envhttpheaders",
            "requestheaders",
            "customheaders",
            "headershelper",
            "requestoptions",
            "requestinit",
            "authorization",
            "authorizationtoken",
            "bearertoken",
            "bearertokenenvvar",
            "apikey",
            "token",
        ],
    ),
];
/// What is read from a TOML or YAML file only.
const READ_OUTSIDE_JSON: [&str; 9] = [
    "cmd",
    "envs",
    "envvars",
    "envkeys",
    "httpheaders",
    "envhttpheaders",
    "bearertokenenvvar",
    "requestoptions",
    "apikey",
];

/// `object` is the JSON that `entry` was read from.
pub fn warnings(reader: ValueReader, object: &Object, entry: &Entry) -> Vec<String> {
    let mut warnings = Vec::new();
    for property in without_comments(object) {
        let key = property.name.as_str();
        let normalised = normalise(key);
        if let Value::Object(nested) = &property.value
            && matches!(normalised.as_str(), "transport" | "command")
        {
            warnings.extend(self::warnings(reader, nested, entry));
        }
        let is_read = !reader.is_json() && READ_OUTSIDE_JSON.contains(&normalised.as_str());
        if is_read || is_blank(&property.value) {
            continue;
        }
        if let Some(advice) = advice_for(&normalised, &entry.target) {
            let place = reader.location(property);
            let name = &entry.name;
            warnings.push(format!(
                "{place}: {key:?} of server {name:?} is not read. {advice}"
            ));
        }
    }
    warnings
}

fn advice_for(key: &str, target: &Target) -> Option<String> {
    let is_program = match target {
        Target::Program(_) => true,
        Target::Endpoint(_) => false,
        Target::Unusable { .. } => return None,
    };
    match key {
        "envfile" => return Some(r#"Name the variables in "env""#.to_owned()),
        "network" | "mounts" => return Some(format!(r#"Write "watch": {{"{key}": …}}"#)),
        "headers" | "url" if is_program => {
            return Some(
                r#"It applies to an endpoint, and this entry runs a "command""#.to_owned(),
            );
        }
        _ => {}
    }
    let (field, _) = OTHER_NAMES.iter().find(|(field, names)| {
        let is_misspelt = key.len() > 3 && damerau_levenshtein(key, field) == 1;
        is_misspelt || names.contains(&key)
    })?;
    // A program takes its token from a variable.
    let field = if is_program && *field == "headers" {
        "env"
    } else {
        field
    };
    Some(format!("Use {field:?} instead"))
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::NullKeyword(_) => true,
        Value::StringLit(text) => text.value.is_empty(),
        Value::Array(array) => array.elements.is_empty(),
        Value::Object(object) => object.properties.is_empty(),
        Value::NumberLit(_) | Value::BooleanLit(_) => false,
    }
}
