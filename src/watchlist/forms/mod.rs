//! Reads the config forms of Claude, Cursor, VS Code, Windsurf, Gemini, Zed, opencode, Codex, Goose
//! and Continue.
//!
//! - This file finds the lists of servers in a config, and `projects` names those of Claude Code's
//!   projects.
//! - `server` reads one server's name and its `watch` settings.
//! - `target` reads how that server is started or reached, with `spellings` for TOML and YAML.
//! - `unread` warns of a launch setting that is not read.
//! - `values` reads typed values, with errors that give the line and column.
//! - `keys` matches keys however a client spells them.

mod keys;
mod projects;
mod server;
mod spellings;
mod target;
mod unread;
mod values;

use std::path::Path;

use jsonc_parser::ast::{Object, ObjectProp, ObjectPropName, Value};

use super::{Entry, Source, Watchlist, WatchlistError};
use keys::{field, is_null, normalise, without_comments};
use server::LIST_WIDE_SETTINGS;
use values::ValueReader;

/// The keys under which clients list their servers, normalised.
const SERVER_LIST_KEYS: [&str; 4] = ["mcpservers", "servers", "contextservers", "mcp"];
/// The types of Goose's extensions that are part of Goose, and no servers.
const GOOSE_OWN_TYPES: [&str; 3] = ["builtin", "platform", "frontend"];

pub(super) fn read(source: &Source) -> Result<Watchlist, WatchlistError> {
    let reader = ValueReader::new(source);
    let tree = source.syntax_tree()?;
    reader.refuse_repeated_keys(&tree)?;
    let root = reader.object(&tree, "the file")?;

    let mut watchlist = Watchlist::default();
    let mut lists = server_lists(root);
    if !reader.is_json() {
        let is_goose_list = |property: &&ObjectProp| property.name.as_str() == "extensions";
        lists.extend(root.properties.iter().filter(is_goose_list));
    }
    watchlist.entries = read_lists(reader, &lists, &mut watchlist.warnings)?;
    read_projects(reader, root, &mut watchlist)?;
    if watchlist.entries.is_empty() {
        return Err(reader.invalid(&tree, no_servers_message(root)));
    }

    if let Some(watch) = field(root, &["watch"]) {
        let watch = reader.watch_object(watch, &LIST_WIDE_SETTINGS)?;
        watchlist.contact = reader.optional_text(watch, &["contact"])?;
        watchlist.fail_on = reader.list_setting(watch, "fail_on")?;
        watchlist.notify_on = reader.list_setting(watch, "notify_on")?;
    }
    Ok(watchlist)
}

/// Whether a config has a list of servers with something in it, well-formed or not.
pub(super) fn lists_servers(tree: &Value) -> bool {
    let Value::Object(root) = tree else {
        return false;
    };
    server_lists(root).iter().any(|list| match &list.value {
        Value::Object(servers) => without_comments(servers).next().is_some(),
        Value::Array(servers) => !servers.elements.is_empty(),
        _ => false,
    })
}

fn read_lists(
    reader: ValueReader,
    lists: &[&ObjectProp],
    warnings: &mut Vec<String>,
) -> Result<Vec<Entry>, WatchlistError> {
    let mut entries = Vec::new();
    for list in lists {
        for property in named_servers(reader, list)? {
            if is_part_of_goose(reader, &property.value) {
                continue;
            }
            let entry = server::read(reader, &property)?;
            if let Value::Object(object) = &property.value {
                warnings.extend(unread::warnings(reader, object, &entry));
            }
            entries.push(entry);
        }
    }
    Ok(entries)
}

/// A list is an object with a key for each server, or an array of servers that each have a `name`.
fn named_servers<'a>(
    reader: ValueReader,
    list: &'a ObjectProp<'a>,
) -> Result<Vec<ObjectProp<'a>>, WatchlistError> {
    if is_null(&list.value) && !reader.is_json() {
        return Ok(Vec::new());
    }
    let Value::Array(array) = &list.value else {
        let servers = reader.object(&list.value, list.name.as_str())?;
        return Ok(without_comments(servers).cloned().collect());
    };
    let mut servers = Vec::new();
    for element in &array.elements {
        let name = element
            .as_object()
            .and_then(|object| field(object, &["name", "uses"]));
        let Some(Value::StringLit(name)) = name else {
            let problem = r#"a server in an array must be an object with a "name""#;
            return Err(reader.invalid(element, problem));
        };
        servers.push(ObjectProp {
            range: name.range,
            name: ObjectPropName::String(name.clone()),
            value: element.clone(),
        });
    }
    Ok(servers)
}

fn is_part_of_goose(reader: ValueReader, server: &Value) -> bool {
    let server_type = server
        .as_object()
        .and_then(|object| field(object, &["type"]));
    match server_type {
        Some(Value::StringLit(name)) => {
            !reader.is_json() && GOOSE_OWN_TYPES.contains(&&*name.value)
        }
        _ => false,
    }
}

fn read_projects(
    reader: ValueReader,
    root: &Object,
    watchlist: &mut Watchlist,
) -> Result<(), WatchlistError> {
    let Some(Value::Object(by_path)) = field(root, &["projects"]) else {
        return Ok(());
    };
    for project in &by_path.properties {
        let Value::Object(settings) = &project.value else {
            continue;
        };
        let disabled = reader.text_list(settings, "disabledMcpServers")?;
        let folder = Path::new(project.name.as_str());
        for mut entry in read_lists(reader, &server_lists(settings), &mut watchlist.warnings)? {
            entry.disabled |= disabled.contains(&entry.name);
            projects::add(&mut watchlist.entries, entry, folder);
        }
    }
    Ok(())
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
    if let Some(list) = server_lists(root).first() {
        let key = list.name.as_str();
        return format!("no servers found. Add one under {key:?}");
    }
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
