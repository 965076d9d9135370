//! Reads how a server is started or reached.
//!
//! The reason of an unusable target goes into its entry's digest, so those texts cannot be reworded.

use jsonc_parser::ast::{Object, ObjectProp, Value};

use super::keys::{field, normalise};
use super::spellings;
use super::values::ValueReader;
use crate::watchlist::entry::HOSTED_MARKER;
use crate::watchlist::{Endpoint, Program, Target, Transport, WatchlistError};

const URL_KEYS: [&str; 4] = ["url", "serverUrl", "httpUrl", "uri"];
const ENV_KEYS: [&str; 2] = ["env", "environment"];
const TYPE_KEYS: [&str; 3] = ["type", "transportType", "transport"];
/// Several clients nest the launch fields under `transport`, and Zed under `command`.
const NESTING_KEYS: [&str; 2] = ["transport", "command"];

/// What an entry's `type` says that it is.
enum ServerType {
    Program,
    Endpoint(Transport),
    /// What `sample draw` writes for a server that cannot be started.
    NotTestable,
    Unknown(String),
}

impl ServerType {
    fn parse(name: String) -> Self {
        match normalise(&name).as_str() {
            "stdio" | "local" => Self::Program,
            "http" | "streamablehttp" | "streamable" | "remote" => Self::Endpoint(Transport::Http),
            "sse" => Self::Endpoint(Transport::Sse),
            "nottestable" => Self::NotTestable,
            _ => Self::Unknown(name),
        }
    }
}

/// `object` is the value of `server`.
pub fn read(
    reader: ValueReader,
    server: &ObjectProp,
    object: &Object,
) -> Result<Target, WatchlistError> {
    let fields = LaunchFields::new(reader, server, object);
    let command_words = fields.command_words()?;
    let url = fields.text(&URL_KEYS)?;
    let server_type = match fields.text(&TYPE_KEYS)? {
        Some(name) => ServerType::parse(name),
        None if command_words.is_empty() && url.is_some() => ServerType::Endpoint(Transport::Http),
        None => ServerType::Program,
    };
    match server_type {
        ServerType::Program => fields.program(&command_words),
        ServerType::Endpoint(transport) => fields.endpoint(transport, url),
        ServerType::NotTestable => fields.not_testable(),
        ServerType::Unknown(name) => Ok(Target::unusable(format!(
            "unknown type {name:?}; the known ones are stdio, http, streamable-http and sse"
        ))),
    }
}

/// A server's launch fields, which may be in its own object or in one nested inside that.
struct LaunchFields<'a> {
    reader: ValueReader<'a>,
    server: &'a ObjectProp<'a>,
    outer: &'a Object<'a>,
    nested: Option<&'a Object<'a>>,
}

impl<'a> LaunchFields<'a> {
    fn new(reader: ValueReader<'a>, server: &'a ObjectProp<'a>, outer: &'a Object<'a>) -> Self {
        let nested = NESTING_KEYS
            .iter()
            .find_map(|key| field(outer, &[key])?.as_object());
        Self {
            reader,
            server,
            outer,
            nested,
        }
    }

    /// The nested object if it has one of these keys, and otherwise the outer one.
    fn object_with(&self, keys: &[&str]) -> &'a Object<'a> {
        match self.nested {
            Some(nested) if field(nested, keys).is_some() => nested,
            _ => self.outer,
        }
    }

    /// A nested `environment` counts only where the outer object has no variables.
    fn object_with_variables(&self) -> &'a Object<'a> {
        if field(self.outer, &ENV_KEYS).is_some() {
            return self.object_with(&["env"]);
        }
        self.object_with(&ENV_KEYS)
    }

    fn text(&self, keys: &[&str]) -> Result<Option<String>, WatchlistError> {
        let object = self.object_with(keys);
        // `command` or `transport` may be the nested object itself, which is no mistake.
        let is_object = matches!(field(object, keys), Some(Value::Object(_)));
        if is_object && self.nested.is_some() {
            return Ok(None);
        }
        self.reader.optional_text(object, keys)
    }

    /// The program, then any arguments that are given with it in an array. Blank words are dropped.
    fn command_words(&self) -> Result<Vec<String>, WatchlistError> {
        let mut words = Vec::new();
        if let Some(Value::Array(_)) = field(self.outer, &["command"]) {
            words = self.reader.text_list(self.outer, "command")?;
        } else if self.nested.is_some() {
            words.extend(self.text(&["command", "path"])?);
        } else {
            words.extend(self.text(&["command"])?);
        }
        if words.is_empty() && !self.reader.is_json() {
            words.extend(self.text(&["cmd"])?);
        }
        words.retain(|word| !word.trim().is_empty());
        Ok(words)
    }

    fn program(&self, command_words: &[String]) -> Result<Target, WatchlistError> {
        let Some((command, leading_args)) = command_words.split_first() else {
            return self.incomplete(r#"a "command", or a "url" and type http"#);
        };
        let mut args = leading_args.to_vec();
        args.extend(self.reader.text_list(self.object_with(&["args"]), "args")?);
        let mut env = spellings::variables(self.reader, self.outer)?;
        env.extend(
            self.reader
                .text_map(self.object_with_variables(), &ENV_KEYS)?,
        );
        Ok(Target::Program(Program {
            command: command.trim().to_owned(),
            args,
            env,
            cwd: self.text(&["cwd"])?,
        }))
    }

    fn endpoint(
        &self,
        transport: Transport,
        url: Option<String>,
    ) -> Result<Target, WatchlistError> {
        let Some(url) = url else {
            return self.incomplete(r#"a "url""#);
        };
        let mut headers = spellings::headers(self.reader, self.outer)?;
        let object = self.object_with(&["headers"]);
        headers.extend(self.reader.text_map(object, &["headers"])?);
        Ok(Target::Endpoint(Endpoint {
            transport,
            url: url.trim().to_owned(),
            headers,
        }))
    }

    fn not_testable(&self) -> Result<Target, WatchlistError> {
        let reason = self.text(&["reason"])?.unwrap_or_default();
        match reason.strip_prefix(HOSTED_MARKER) {
            Some(rest) => Ok(Target::unusable_endpoint(rest)),
            None => Ok(Target::unusable(reason)),
        }
    }

    /// An entry without what it `needs` is a mistake, unless an editor extension supplies that.
    fn incomplete(&self, needs: &str) -> Result<Target, WatchlistError> {
        if field(self.outer, &["settings"]).is_some() {
            return Ok(Target::unusable(
                "an editor extension starts this server; give its command",
            ));
        }
        if field(self.outer, &["uses"]).is_some() {
            return Ok(Target::unusable(
                "Continue's hub supplies this server; give its command",
            ));
        }
        // opencode turns off a server of another file with `enabled` alone.
        if self.outer.properties.len() == 1 && field(self.outer, &["enabled"]).is_some() {
            return Ok(Target::unusable(
                "another config file defines this server; give its command",
            ));
        }
        let name = self.server.name.as_str();
        Err(self
            .reader
            .invalid(self.server, format!("server {name:?} needs {needs}")))
    }
}
