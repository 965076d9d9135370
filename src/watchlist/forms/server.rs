//! Reads one server of a list: its name, whether it is disabled, and its `watch` settings.

use std::time::Duration;

use jsonc_parser::ast::{Object, ObjectProp, Value};
use strsim::damerau_levenshtein;

use super::keys::field;
use super::target;
use super::values::ValueReader;
use crate::watchlist::{Entry, WatchlistError};

const WATCH_SETTINGS: [&str; 6] = ["tier", "was", "network", "mounts", "timeout", "source"];
/// The settings of the `watch` object at the top of a file.
pub const LIST_WIDE_SETTINGS: [&str; 3] = ["contact", "fail_on", "notify_on"];
const MAX_NAME_BYTES: usize = 16 << 10;
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

pub fn read(reader: ValueReader, server: &ObjectProp) -> Result<Entry, WatchlistError> {
    let name = server.name.as_str();
    if name.trim().is_empty() || name.len() > MAX_NAME_BYTES {
        let problem = format!("a server's name must have 1 to {MAX_NAME_BYTES} bytes");
        return Err(reader.invalid(server, problem));
    }
    let object = reader.object(&server.value, &format!("server {name:?}"))?;
    let mut entry = Entry {
        name: name.to_owned(),
        place: reader.location(server),
        target: target::read(reader, server, object)?,
        disabled: is_disabled(reader, object)?,
        ..Entry::default()
    };
    for property in &object.properties {
        let key = property.name.as_str();
        if key == "watch" {
            read_watch_settings(reader, &property.value, &mut entry)?;
        } else if is_meant_for_watch(key) {
            let problem = format!(r#"{key:?} is not read here. Write "watch": {{…}}"#);
            return Err(reader.invalid(property, problem));
        }
    }
    Ok(entry)
}

fn is_disabled(reader: ValueReader, object: &Object) -> Result<bool, WatchlistError> {
    if reader.boolean(object, "disabled")? == Some(true) {
        return Ok(true);
    }
    Ok(reader.boolean(object, "enabled")? == Some(false))
}

/// Unknown keys belong to some client and are ignored. These would silently lose a setting of ours.
fn is_meant_for_watch(key: &str) -> bool {
    let is_misspelt_watch = damerau_levenshtein(&key.to_lowercase(), "watch") <= 1;
    let is_misplaced_setting = matches!(key, "tier" | "was");
    is_misspelt_watch || is_misplaced_setting
}

fn read_watch_settings(
    reader: ValueReader,
    value: &Value,
    entry: &mut Entry,
) -> Result<(), WatchlistError> {
    refuse_list_wide_settings(reader, reader.object(value, "watch")?)?;
    let watch = reader.watch_object(value, &WATCH_SETTINGS)?;
    entry.tier = reader.optional_text(watch, &["tier"])?;
    entry.was = reader.optional_text(watch, &["was"])?;
    entry.network = reader.boolean(watch, "network")?.unwrap_or(false);
    entry.mounts = reader.text_list(watch, "mounts")?;
    if let Some(timeout) = field(watch, &["timeout"]) {
        entry.timeout = Some(read_timeout(reader, timeout)?);
    }
    if let Some(source) = field(watch, &["source"]) {
        if reader.text(source, "source")? != "registry" {
            return Err(reader.invalid(source, r#"source must be "registry", or left out"#));
        }
        entry.from_registry = true;
    }
    Ok(())
}

fn refuse_list_wide_settings(reader: ValueReader, watch: &Object) -> Result<(), WatchlistError> {
    for property in &watch.properties {
        let key = property.name.as_str();
        if LIST_WIDE_SETTINGS.contains(&key) {
            let problem = format!(
                r#"watch.{key} applies to every server. Move it to the top of the file, beside the list of servers: "watch": {{"{key}": …}}"#
            );
            return Err(reader.invalid(property, problem));
        }
    }
    Ok(())
}

fn read_timeout(reader: ValueReader, value: &Value) -> Result<Duration, WatchlistError> {
    if let Ok(seconds) = reader.text(value, "timeout")?.parse::<f64>()
        && seconds > 0.0
        && seconds <= MAX_TIMEOUT_SECONDS
    {
        return Ok(Duration::from_secs_f64(seconds));
    }
    let problem =
        format!("timeout must be a number of seconds, above 0 and at most {MAX_TIMEOUT_SECONDS}");
    Err(reader.invalid(value, problem))
}
