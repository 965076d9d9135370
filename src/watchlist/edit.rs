//! Adds entries to a watchlist's file, and keeps its comments and layout as they are.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::forms::{is_server_list_key, may_wrap_server_list};
use super::syntax::ConfigLanguage;
pub use super::write::EntryJson;
use super::{Entry, Source, SourceLocation, Watchlist, WatchlistError};
use crate::interrupt::WholeWrite;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const NEW_FILE: &str = "{\n  \"mcpServers\": {}\n}\n";
/// The order in which READMEs write an entry's fields. A JSON map would sort them.
const FIELD_ORDER: [&str; 8] = [
    "type", "command", "args", "url", "env", "headers", "cwd", "watch",
];

/// A watchlist's file, open for adding to.
pub struct WatchlistEditor {
    path: PathBuf,
    has_byte_order_mark: bool,
    root: CstRootNode,
    /// The object within `root` that new entries go into.
    servers: CstObject,
    pub entries: Vec<Entry>,
}

impl WatchlistEditor {
    /// A missing file opens as an empty watchlist. One that does not load is an error.
    pub fn open(path: &Path) -> Result<Self, WatchlistError> {
        let text = read_or_start(path)?;
        let source = Source::new(path, text.trim_start_matches(BYTE_ORDER_MARK).to_owned());
        refuse_other_languages(path, &source)?;
        // This reports a syntax error with its location and a suggested fix.
        source.syntax_tree()?;

        let no_list = || {
            start_of(path)
                .invalid(r#"there is no list of servers to add to. Write {"mcpServers": {}}"#)
        };
        let root = CstRootNode::parse(source.text(), &Source::dialect()).map_err(|_| no_list())?;
        let file = root.object_value().ok_or_else(no_list)?;
        let servers = first_server_list(&file).ok_or_else(no_list)?;

        let entries = match Watchlist::parse(&[source]) {
            Ok(watchlist) => watchlist.entries,
            // A watchlist without servers does not load, but it can be added to.
            Err(_) if servers.properties().is_empty() => Vec::new(),
            Err(error) => return Err(error),
        };
        Ok(Self {
            path: path.to_owned(),
            has_byte_order_mark: text.starts_with(BYTE_ORDER_MARK),
            root,
            servers,
            entries,
        })
    }

    pub fn add(&mut self, entry: Entry) {
        let value = to_syntax(json!(entry.written()));
        self.servers.append(&entry.name, value);
        self.entries.push(entry);
    }

    /// The file's new text, or an error if that would not load.
    pub fn text(&self) -> Result<String, WatchlistError> {
        let mut text = self.root.to_string();
        Watchlist::parse(&[Source::new(&self.path, text.clone())])?;
        if self.has_byte_order_mark {
            text.insert_str(0, BYTE_ORDER_MARK);
        }
        Ok(text)
    }
}

/// A TOML or YAML file is never written to, and none is made with JSON in it.
fn refuse_other_languages(path: &Path, source: &Source) -> Result<(), WatchlistError> {
    let language = match ConfigLanguage::from_name(path) {
        Some(language) if !path.exists() => language,
        _ => source.language,
    };
    if language == ConfigLanguage::Json {
        return Ok(());
    }
    Err(start_of(path).invalid(format!(
        "driftlog adds only to JSON files, and this one is {language}. Add to a JSON file, and give both with --config"
    )))
}

fn read_or_start(path: &Path) -> Result<String, WatchlistError> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(text),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(NEW_FILE.to_owned()),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(start_of(path).invalid("driftlog adds only to UTF-8 files. Save this one as UTF-8"))
        }
        Err(source) => Err(WatchlistError::Unreadable {
            path: path.to_owned(),
            source,
        }),
    }
}

fn start_of(path: &Path) -> SourceLocation {
    SourceLocation {
        file: path.to_owned(),
        line: 1,
        column: 1,
    }
}

fn first_server_list(object: &CstObject) -> Option<CstObject> {
    for property in object.properties() {
        let Some(key) = property.decoded_name() else {
            continue;
        };
        let Some(inner) = property.object_value() else {
            continue;
        };
        if may_wrap_server_list(&key)
            && let Some(nested) = first_server_list(&inner)
        {
            return Some(nested);
        }
        if is_server_list_key(&key) {
            return Some(inner);
        }
    }
    None
}

/// Converts JSON to what the syntax tree takes, with fields in [`FIELD_ORDER`].
fn to_syntax(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(to_syntax).collect()),
        Value::Object(members) => {
            let mut members: Vec<_> = members
                .into_iter()
                .map(|(key, member)| (key, to_syntax(member)))
                .collect();
            members.sort_by_key(|(key, _)| FIELD_ORDER.iter().position(|field| field == key));
            CstInputValue::Object(members)
        }
    }
}

/// Replaces a file whole or not at all. It follows a symbolic link, and keeps the file's permissions.
pub fn replace_file(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;

    let _whole = WholeWrite::begin();
    // A temporary file is private by default. This mode leaves it to the umask, as for any new file.
    let mut temporary = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    if let Ok(old) = path.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.write_all(content.as_ref())?;
    temporary.as_file().sync_all()?;
    temporary.persist(&path).map_err(|failure| failure.error)?;
    Ok(())
}
