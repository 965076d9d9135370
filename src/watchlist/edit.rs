//! Writes entries: as JSON, and into a watchlist whose comments and layout stay as they are.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::forms::{CONTAINERS, folded};
use super::{Entry, Source, Target, Watchlist, WatchlistError};

const BYTE_ORDER_MARK: &str = "\u{feff}";
const NEW_FILE: &str = "{\n  \"mcpServers\": {}\n}\n";
/// As READMEs write them. A JSON map would sort them.
const FIELD_ORDER: [&str; 8] = [
    "type", "command", "args", "url", "env", "headers", "cwd", "watch",
];

/// An entry as a config file spells it.
#[derive(Serialize)]
pub struct Written<'a> {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    #[serde(flatten)]
    target: &'a Target,
    #[serde(skip_serializing_if = "Map::is_empty")]
    watch: Map<String, Value>,
}

impl Entry {
    pub fn written(&self) -> Written<'_> {
        let settings = [
            ("tier", json!(self.tier)),
            ("network", json!(self.network.then_some(true))),
            (
                "mounts",
                json!(Some(&self.mounts).filter(|mounts| !mounts.is_empty())),
            ),
            (
                "timeout",
                json!(self.timeout.map(|timeout| timeout.as_secs_f64())),
            ),
            ("source", json!(self.from_registry.then_some("registry"))),
        ];
        let set = settings.into_iter().filter(|(_, value)| !value.is_null());
        Written {
            kind: matches!(self.target, Target::Unusable { .. }).then_some("not-testable"),
            target: &self.target,
            watch: set.map(|(key, value)| (key.to_owned(), value)).collect(),
        }
    }
}

/// A watchlist's file, open for adding to.
pub struct Editor {
    path: PathBuf,
    has_mark: bool,
    root: CstRootNode,
    servers: CstObject,
    pub entries: Vec<Entry>,
}

impl Editor {
    /// A file that is missing is begun. One that does not load is an error, and is never rewritten.
    pub fn open(path: &Path) -> Result<Self, WatchlistError> {
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => NEW_FILE.to_owned(),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                let start = Source::new(path, String::new()).place(0);
                return Err(start.invalid("only UTF-8 can be added to. Save the file as that"));
            }
            read => read.map_err(|source| WatchlistError::Unreadable {
                path: path.to_owned(),
                source,
            })?,
        };
        let source = Source::new(path, text.trim_start_matches(BYTE_ORDER_MARK).to_owned());
        source.tree()?;
        let no_servers = || {
            source
                .place(0)
                .invalid(r#"there is no list to add to. Write {"mcpServers": {}}"#)
        };
        let root =
            CstRootNode::parse(source.text(), &Source::dialect()).map_err(|_| no_servers())?;
        let servers = root
            .object_value()
            .and_then(|file| container(&file))
            .ok_or_else(no_servers)?;
        let entries = match Watchlist::parse(&[source]) {
            Err(_) if servers.properties().is_empty() => Vec::new(),
            parsed => parsed?.entries,
        };
        Ok(Self {
            path: path.to_owned(),
            has_mark: text.starts_with(BYTE_ORDER_MARK),
            root,
            servers,
            entries,
        })
    }

    pub fn add(&mut self, entry: Entry) {
        self.servers
            .append(&entry.name, input(json!(entry.written())));
        self.entries.push(entry);
    }

    /// The new text, once it is known to load.
    pub fn text(&self) -> Result<String, WatchlistError> {
        let text = self.root.to_string();
        Watchlist::parse(&[Source::new(&self.path, text.clone())])?;
        Ok(if self.has_mark {
            format!("{BYTE_ORDER_MARK}{text}")
        } else {
            text
        })
    }
}

/// Replaces a file whole or not at all, through a link if it is one, and with the mode that it had.
pub fn replace_file(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let usual = std::fs::Permissions::from_mode(0o666);
    let mut file = tempfile::Builder::new()
        .permissions(usual)
        .tempfile_in(folder)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}

fn container(object: &CstObject) -> Option<CstObject> {
    object.properties().into_iter().find_map(|property| {
        let (key, inner) = (folded(&property.decoded_name()?), property.object_value()?);
        let nested = container(&inner).filter(|_| key == "mcp");
        nested.or(CONTAINERS.contains(&&*key).then_some(inner))
    })
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(members) => {
            let mut members: Vec<_> = members
                .into_iter()
                .map(|(key, member)| (key, input(member)))
                .collect();
            members.sort_by_key(|(key, _)| FIELD_ORDER.iter().position(|field| field == key));
            CstInputValue::Object(members)
        }
    }
}
