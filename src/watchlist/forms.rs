//! Reads the config forms of Claude, Cursor, VS Code, Windsurf, Gemini and Zed.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;

use super::{Endpoint, Entry, Program, Source, Target, Transport, Watchlist, WatchlistError};

pub(super) const CONTAINERS: [&str; 4] = ["mcpservers", "servers", "contextservers", "mcp"];
const SETTINGS: [&str; 6] = ["tier", "was", "network", "mounts", "timeout", "source"];
const MAX_NAME_BYTES: usize = 16 << 10;

type Read<T> = Result<T, WatchlistError>;

pub(super) fn read(source: &Source) -> Read<Watchlist> {
    let reader = Reader { source };
    let tree = source.tree()?;
    reader.refuse_repeated_keys(&tree)?;
    let root = reader.object(&tree, "the file")?;
    let mut watchlist = Watchlist::default();
    for container in containers(root) {
        for server in reader
            .object(&container.value, container.name.as_str())?
            .properties
            .iter()
            .filter(is_data)
        {
            watchlist.entries.push(reader.entry(server)?);
        }
    }
    if watchlist.entries.is_empty() {
        let seen: Vec<&str> = root
            .properties
            .iter()
            .map(|property| property.name.as_str())
            .collect();
        let problem = format!(
            r#"no servers found; the keys here are {seen:?}. List them under "mcpServers""#
        );
        return Err(reader.invalid(&tree, problem));
    }
    if let Some(watch) = field(root, &["watch"]) {
        let watch = reader.settings(watch, &["contact"])?;
        watchlist.contact = reader.optional_text(watch, &["contact"])?;
    }
    Ok(watchlist)
}

/// `mcpServers`, `mcp_servers` and `mcp.servers` are one key.
pub(super) fn folded(key: &str) -> String {
    key.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

fn containers<'a>(object: &'a Object<'a>) -> Vec<&'a ObjectProp<'a>> {
    let mut found = Vec::new();
    for property in &object.properties {
        match (folded(property.name.as_str()).as_str(), &property.value) {
            ("mcp", Value::Object(inner)) if !containers(inner).is_empty() => {
                found.extend(containers(inner))
            }
            (key, _) if CONTAINERS.contains(&key) => found.push(property),
            _ => {}
        }
    }
    found
}

/// Plain JSON has no comments, so people write them as `"//": "…"` or `"_comment": "…"`.
fn is_data(property: &&ObjectProp) -> bool {
    let name = property.name.as_str();
    matches!(property.value, Value::Object(_))
        || !(name.starts_with("//") || folded(name).starts_with("comment"))
}

/// The first of these keys that is present and not null.
fn field<'a>(object: &'a Object<'a>, keys: &[&str]) -> Option<&'a Value<'a>> {
    let named = |key: &&str| {
        object
            .properties
            .iter()
            .find(|property| folded(property.name.as_str()) == folded(key))
    };
    keys.iter()
        .filter_map(named)
        .map(|property| &property.value)
        .find(|value| !matches!(value, Value::NullKeyword(_)))
}

struct Reader<'s> {
    source: &'s Source,
}

impl Reader<'_> {
    fn invalid(&self, node: &impl Ranged, problem: impl Into<String>) -> WatchlistError {
        self.source.place(node.start()).invalid(problem)
    }

    fn refuse_repeated_keys(&self, value: &Value) -> Read<()> {
        match value {
            Value::Array(array) => array
                .elements
                .iter()
                .try_for_each(|element| self.refuse_repeated_keys(element)),
            Value::Object(object) => {
                let mut seen = HashSet::new();
                object
                    .properties
                    .iter()
                    .filter(is_data)
                    .try_for_each(|property| match property.name.as_str() {
                        key if seen.insert(key) => self.refuse_repeated_keys(&property.value),
                        key => Err(self.invalid(
                            property,
                            format!("duplicate key {key:?}. Rename or remove one"),
                        )),
                    })
            }
            _ => Ok(()),
        }
    }

    fn object<'a>(&self, value: &'a Value<'a>, what: &str) -> Read<&'a Object<'a>> {
        value
            .as_object()
            .ok_or_else(|| self.invalid(value, format!("{what} must be an object: {{…}}")))
    }

    /// Numbers are passed as written: `1.10` is a version, not 1.1.
    fn text(&self, value: &Value, what: &str) -> Read<String> {
        match value {
            Value::StringLit(text) if !text.value.contains('\0') => Ok(text.value.to_string()),
            Value::NumberLit(number) => Ok(number.value.to_owned()),
            Value::BooleanLit(flag) => Ok(flag.value.to_string()),
            _ => Err(self.invalid(
                value,
                format!("{what} must be a string without NUL, a number or a boolean"),
            )),
        }
    }

    fn optional_text(&self, object: &Object, keys: &[&str]) -> Read<Option<String>> {
        field(object, keys)
            .map(|value| self.text(value, keys[0]))
            .transpose()
    }

    fn texts(&self, object: &Object, key: &str) -> Read<Vec<String>> {
        match field(object, &[key]) {
            None => Ok(Vec::new()),
            Some(Value::Array(array)) => array
                .elements
                .iter()
                .map(|element| self.text(element, key))
                .collect(),
            Some(other) => {
                Err(self.invalid(other, format!(r#"{key} must be an array: ["…", "…"]"#)))
            }
        }
    }

    fn text_map(&self, object: &Object, keys: &[&str]) -> Read<BTreeMap<String, String>> {
        let Some(value) = field(object, keys) else {
            return Ok(BTreeMap::new());
        };
        let mut map = BTreeMap::new();
        for property in self
            .object(value, keys[0])?
            .properties
            .iter()
            .filter(is_data)
        {
            let key = property.name.as_str();
            if key.is_empty() || key.contains(['=', '\0']) {
                return Err(self.invalid(
                    property,
                    format!(r#"a name in {} is empty or holds "=""#, keys[0]),
                ));
            }
            if !matches!(property.value, Value::NullKeyword(_)) {
                map.insert(
                    key.to_owned(),
                    self.text(&property.value, &format!("{}.{key}", keys[0]))?,
                );
            }
        }
        Ok(map)
    }

    fn flag(&self, object: &Object, key: &str) -> Read<Option<bool>> {
        let Some(value) = field(object, &[key]) else {
            return Ok(None);
        };
        let flag = self.text(value, key)?.to_lowercase().parse();
        flag.map(Some)
            .map_err(|_| self.invalid(value, format!("{key} must be true or false")))
    }

    fn settings<'a>(&self, watch: &'a Value<'a>, known: &[&str]) -> Read<&'a Object<'a>> {
        let watch = self.object(watch, "watch")?;
        for property in watch.properties.iter().filter(is_data) {
            let key = property.name.as_str();
            if !known.contains(&key) {
                let nearest = known
                    .iter()
                    .min_by_key(|known| strsim::damerau_levenshtein(known, key));
                let problem = format!(
                    "unknown watch setting {key:?}. Did you mean {:?}? The settings are {}",
                    nearest.unwrap_or(&""),
                    known.join(", ")
                );
                return Err(self.invalid(property, problem));
            }
        }
        Ok(watch)
    }

    fn entry(&self, server: &ObjectProp) -> Read<Entry> {
        let name = server.name.as_str();
        if name.trim().is_empty() || name.len() > MAX_NAME_BYTES {
            return Err(self.invalid(
                server,
                format!("a server's name must have 1 to {MAX_NAME_BYTES} bytes"),
            ));
        }
        let object = self.object(&server.value, &format!("server {name:?}"))?;
        let mut entry = Entry {
            name: name.to_owned(),
            place: self.source.place(server.start()),
            target: self.target(server, object)?,
            disabled: self.flag(object, "disabled")? == Some(true)
                || self.flag(object, "enabled")? == Some(false),
            ..Entry::default()
        };
        for property in &object.properties {
            let key = property.name.as_str();
            if key == "watch" {
                self.watch(self.settings(&property.value, &SETTINGS)?, &mut entry)?;
            } else if strsim::damerau_levenshtein(&key.to_lowercase(), "watch") <= 1
                || ["tier", "was"].contains(&key)
            {
                return Err(self.invalid(
                    property,
                    format!(r#"{key:?} is not read here. Write "watch": {{…}}"#),
                ));
            }
        }
        Ok(entry)
    }

    fn watch(&self, watch: &Object, entry: &mut Entry) -> Read<()> {
        entry.tier = self.optional_text(watch, &["tier"])?;
        entry.was = self.optional_text(watch, &["was"])?;
        entry.network = self.flag(watch, "network")?.unwrap_or(false);
        entry.mounts = self.texts(watch, "mounts")?;
        if let Some(value) = field(watch, &["timeout"]) {
            let seconds = self
                .text(value, "timeout")?
                .parse()
                .ok()
                .filter(|s| *s > 0.0 && *s <= 86_400.0);
            let seconds = seconds.ok_or_else(|| {
                self.invalid(value, "timeout must be seconds, from above 0 to 86400")
            })?;
            entry.timeout = Some(Duration::from_secs_f64(seconds));
        }
        if let Some(value) = field(watch, &["source"]) {
            if self.text(value, "source")? != "registry" {
                return Err(self.invalid(value, r#"source must be "registry", or left out"#));
            }
            entry.from_registry = true;
        }
        Ok(())
    }

    fn target(&self, server: &ObjectProp, outer: &Object) -> Read<Target> {
        // Zed nests the launch fields under `command`, and several clients under `transport`.
        let nested = ["transport", "command"]
            .iter()
            .find_map(|key| field(outer, &[key])?.as_object());
        let from = |keys: &[&str]| {
            nested
                .filter(|nested| field(nested, keys).is_some())
                .unwrap_or(outer)
        };
        let text = |keys: &[&str]| match field(from(keys), keys) {
            Some(Value::Object(_)) if nested.is_some() => Ok(None),
            _ => self.optional_text(from(keys), keys),
        };

        let mut words = match field(outer, &["command"]) {
            Some(Value::Array(_)) => self.texts(outer, "command")?,
            _ => text(if nested.is_some() {
                &["command", "path"]
            } else {
                &["command"]
            })?
            .into_iter()
            .collect(),
        };
        words.retain(|word| !word.trim().is_empty());
        let url = text(&["url", "serverUrl", "httpUrl", "uri"])?;
        let kind = text(&["type", "transportType", "transport"])?;
        let transport = match kind.as_deref().map(folded).as_deref() {
            None => (words.is_empty() && url.is_some()).then_some(Transport::Http),
            Some("stdio" | "local") => None,
            Some("http" | "streamablehttp" | "streamable" | "remote") => Some(Transport::Http),
            Some("sse") => Some(Transport::Sse),
            // `sample` writes a drawn server so where it cannot be started.
            Some("nottestable") => {
                return Ok(Target::Unusable {
                    reason: text(&["reason"])?.unwrap_or_default(),
                });
            }
            Some(_) => {
                let kind = kind.unwrap_or_default();
                let reason = format!(
                    "unknown type {kind:?}; the known ones are stdio, http, streamable-http and sse"
                );
                return Ok(Target::Unusable { reason });
            }
        };
        match (transport, url) {
            (Some(transport), Some(url)) => {
                let headers = self.text_map(from(&["headers"]), &["headers"])?;
                Ok(Target::Endpoint(Endpoint {
                    transport,
                    url: url.trim().to_owned(),
                    headers,
                }))
            }
            (None, _) if !words.is_empty() => Ok(Target::Program(Program {
                command: words.remove(0).trim().to_owned(),
                args: [words, self.texts(from(&["args"]), "args")?].concat(),
                env: self.text_map(from(&["env"]), &["env", "environment"])?,
                cwd: text(&["cwd"])?,
            })),
            _ if field(outer, &["settings"]).is_some() => Ok(Target::Unusable {
                reason: "an editor extension starts this server; give its command".into(),
            }),
            (transport, _) => {
                let needed = if transport.is_some() {
                    r#"a "url""#
                } else {
                    r#"a "command", or a "url" and type http"#
                };
                Err(self.invalid(
                    server,
                    format!("server {:?} needs {needed}", server.name.as_str()),
                ))
            }
        }
    }
}
