//! Reads the config forms of Claude, Cursor, VS Code, Windsurf, Gemini and Zed.
//!
//! - This file finds the lists of servers in a config.
//! - `server` reads one server's name and its `watch` settings.
//! - `target` reads how that server is started or reached.
//! - `values` reads typed values, with errors that give the line and column.
//! - `keys` matches keys however a client spells them.

mod keys;
mod server;
mod target;
mod values;

use jsonc_parser::ast::{Object, ObjectProp, Value};

use super::{Source, Watchlist, WatchlistError};
use keys::{field, normalise, without_comments};
use server::LIST_WIDE_SETTINGS;
use values::ValueReader;

/// The keys under which clients list their servers, normalised.
const SERVER_LIST_KEYS: [&str; 4] = ["mcpservers", "servers", "contextservers", "mcp"];

pub(super) fn read(source: &Source) -> Result<Watchlist, WatchlistError> {
    let reader = ValueReader::new(source);
    let tree = source.syntax_tree()?;
    reader.refuse_repeated_keys(&tree)?;
    let root = reader.object(&tree, "the file")?;

    let mut watchlist = Watchlist::default();
    for list in server_lists(root) {
        let servers = reader.object(&list.value, list.name.as_str())?;
        for property in without_comments(servers) {
            watchlist.entries.push(server::read(reader, property)?);
        }
    }
    if watchlist.entries.is_empty() {
        return Err(reader.invalid(&tree, no_servers_message(root)));
    }

    if let Some(watch) = field(root, &["watch"]) {
        let watch = reader.watch_object(watch, &LIST_WIDE_SETTINGS)?;
        watchlist.contact = reader.optional_text(watch, &["contact"])?;
        watchlist.fail_on = reader.list_setting(watch, "fail_on")?;
    }
    Ok(watchlist)
}

pub(super) fn is_server_list_key(key: &str) -> bool {
    SERVER_LIST_KEYS.contains(&normalise(key).as_str())
}

/// `mcp` is either the list itself, or an object around it, as in `"mcp": {"servers": {…}}`.
pub(super) fn may_wrap_server_list(key: &str) -> bool {
    normalise(key) == "mcp"
}

fn server_lists<'a>(object: &'a Object<'a>) -> Vec<&'a ObjectProp<'a>> {
    let mut lists = Vec::new();
    for property in &object.properties {
        let key = property.name.as_str();
        let nested = match &property.value {
            Value::Object(inner) if may_wrap_server_list(key) => server_lists(inner),
            _ => Vec::new(),
        };
        if !nested.is_empty() {
            lists.extend(nested);
        } else if is_server_list_key(key) {
            lists.push(property);
        }
    }
    lists
}

fn no_servers_message(root: &Object) -> String {
    let keys: Vec<String> = root
        .properties
        .iter()
        .map(|property| format!("{:?}", property.name.as_str()))
        .collect();
    if keys.is_empty() {
        return r#"no servers found. List them under "mcpServers""#.to_owned();
    }
    let keys = keys.join(", ");
    format!(r#"no servers found; the keys here are {keys}. List the servers under "mcpServers""#)
}
