//! JSON Lines files of one header and then any number of records: snapshots and unfinished censuses.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::RegistryError;
use crate::text::escape_invisible;

/// One line, with its line feed.
pub fn to_line(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("stored types have string keys");
    format!("{}\n", escape_invisible(&json))
}

/// Parses the first line of `text`. `path` is for errors.
pub fn parse_header<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, RegistryError> {
    parse_line(path, 1, text.lines().next().unwrap_or_default())
}

/// Parses each line after the first.
pub fn parse_records<T: DeserializeOwned>(
    path: &Path,
    text: &str,
) -> Result<Vec<T>, RegistryError> {
    let mut records = Vec::new();
    for (index, line) in text.lines().enumerate().skip(1) {
        records.push(parse_line(path, index + 1, line)?);
    }
    Ok(records)
}

fn parse_line<T: DeserializeOwned>(
    path: &Path,
    number: usize,
    line: &str,
) -> Result<T, RegistryError> {
    serde_json::from_str(line).map_err(|error| RegistryError::Damaged {
        path: path.to_owned(),
        line: number,
        // The parser saw one line only, so its own line number would mislead.
        problem: error.to_string().replace(" at line 1 column", " at column"),
    })
}
