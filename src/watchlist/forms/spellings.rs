//! Reads the launch settings that only Codex, Goose and Continue have, as variables and headers.
//!
//! They are not read from JSON. None of these clients puts them there, and reading them would change
//! the digest of any entry that happens to have one.

use std::collections::BTreeMap;

use jsonc_parser::ast::{Object, Value};

use super::keys::field;
use super::values::ValueReader;
use crate::watchlist::WatchlistError;

type TextMap = BTreeMap<String, String>;

/// Goose's `envs`, and the variables that Goose and Codex pass on by name.
pub fn variables(reader: ValueReader, server: &Object) -> Result<TextMap, WatchlistError> {
    let mut variables = TextMap::new();
    if reader.is_json() {
        return Ok(variables);
    }
    for key in ["env_keys", "env_vars"] {
        let Some(list) = field(server, &[key]) else {
            continue;
        };
        let Value::Array(list) = list else {
            let problem = format!(r#"{key} must be an array of names: ["…", "…"]"#);
            return Err(reader.invalid(list, problem));
        };
        for element in &list.elements {
            // Codex also takes `{ name = "…", source = "…" }`.
            let named = element
                .as_object()
                .and_then(|table| field(table, &["name"]));
            let name = variable_name(reader, named.unwrap_or(element), key)?;
            variables.insert(name.clone(), reference_to(&name));
        }
    }
    variables.extend(reader.text_map(server, &["envs"])?);
    Ok(variables)
}

pub fn headers(reader: ValueReader, server: &Object) -> Result<TextMap, WatchlistError> {
    if reader.is_json() {
        return Ok(TextMap::new());
    }
    let mut headers = reader.text_map(server, &["http_headers"])?;
    if let Some(table) = field(server, &["env_http_headers"]) {
        for header in &reader.object(table, "env_http_headers")?.properties {
            let name = variable_name(reader, &header.value, "env_http_headers")?;
            headers.insert(header.name.as_str().to_owned(), reference_to(&name));
        }
    }
    let mut token = reader.optional_text(server, &["apiKey"])?;
    if let Some(value) = field(server, &["bearer_token_env_var"]) {
        token = Some(reference_to(&variable_name(
            reader,
            value,
            "bearer_token_env_var",
        )?));
    }
    if let Some(token) = token {
        headers.insert("Authorization".to_owned(), format!("Bearer {token}"));
    }
    if let Some(options) = field(server, &["requestOptions"]) {
        let options = reader.object(options, "requestOptions")?;
        headers.extend(reader.text_map(options, &["headers"])?);
    }
    Ok(headers)
}

/// People paste the secret itself where its name belongs, so the error does not repeat the value.
fn variable_name(reader: ValueReader, value: &Value, what: &str) -> Result<String, WatchlistError> {
    let name = reader.text(value, what)?;
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let looks_like_token = name.len() >= 20
        && name.contains(|c: char| c.is_ascii_lowercase())
        && name.contains(|c: char| c.is_ascii_digit());
    if name.is_empty() || !is_name || looks_like_token {
        let problem =
            format!("{what} takes the name of a variable, such as API_TOKEN, and not its value");
        return Err(reader.invalid(value, problem));
    }
    Ok(name)
}

fn reference_to(name: &str) -> String {
    format!("${{{name}}}")
}
