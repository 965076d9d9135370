//! Lists what the author of a definition wrote: every string and key that no standard defines.

use std::rc::Rc;

use serde_json::{Map, Value};

use super::vocabulary::is_standard;
use super::words::{is_stock_phrase, repeats_name};
use crate::assess::resolve_local_ref;
use crate::json::pointer;
use crate::surface::Kind;
use crate::surface::normal::{SCHEMA_MAP_KEYWORDS, SUBSCHEMA_KEYWORDS};
use crate::text::shorten;

/// Paths stop growing here, so that a huge key is not repeated for every text below it.
const MAX_PATH_BYTES: usize = 1_000;
const MAX_OWNER_CHARACTERS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextRole {
    /// A description, a title, a comment or an example.
    Prose,
    /// The name of a tool's parameter, or of a prompt's argument.
    Parameter,
    /// Any other name or value, such as a default, a member of an `enum` or an unknown key.
    Label,
    /// A name that generators derive from the code: a key of `$defs`, or a title with no space.
    GeneratedName,
    /// A regular expression.
    Pattern,
}

pub struct AuthoredText<'a> {
    pub text: &'a str,
    pub role: TextRole,
    /// A JSON Pointer.
    pub path: Rc<str>,
    /// The parameter that the text belongs to, as in `filter.tags`. Empty for the item itself.
    pub owner: Rc<str>,
    /// The keyword or field that holds the text.
    pub field: &'a str,
    pub is_in_output: bool,
}

pub fn authored_texts(kind: Kind, definition: &Value) -> Vec<AuthoredText<'_>> {
    let mut reader = TextReader { texts: Vec::new() };
    let top = TextPosition {
        path: "".into(),
        owner: "".into(),
        name: definition["name"].as_str().unwrap_or_default(),
        field: "description",
        schema_root: definition,
        is_in_output: false,
    };
    match definition {
        Value::Object(fields) if kind != Kind::Instructions => reader.read_item(kind, fields, &top),
        other => reader.read_data(other, TextRole::Prose, &top),
    }
    reader.texts
}

#[derive(Clone)]
struct TextPosition<'a> {
    path: Rc<str>,
    owner: Rc<str>,
    /// The name that a title here might repeat.
    name: &'a str,
    field: &'a str,
    schema_root: &'a Value,
    is_in_output: bool,
}

impl<'a> TextPosition<'a> {
    fn below(&self, step: impl std::fmt::Display) -> Self {
        let mut position = self.clone();
        let path = pointer(&self.path, step);
        if path.len() <= MAX_PATH_BYTES {
            position.path = path.into();
        }
        position
    }

    fn in_field(&self, field: &'a str) -> Self {
        Self {
            field,
            ..self.below(field)
        }
    }

    fn owned_by(mut self, name: &'a str) -> Self {
        let separator = if self.owner.is_empty() { "" } else { "." };
        let owner = format!("{}{separator}{name}", self.owner);
        self.owner = shorten(&owner, MAX_OWNER_CHARACTERS).into();
        self.name = name;
        self
    }
}

struct TextReader<'a> {
    texts: Vec<AuthoredText<'a>>,
}

impl<'a> TextReader<'a> {
    fn add(&mut self, text: &'a str, role: TextRole, position: &TextPosition<'a>) {
        let is_left_out = match role {
            TextRole::Prose => is_stock_phrase(text),
            TextRole::Parameter => false,
            _ => is_standard(text) || resolve_local_ref(position.schema_root, text).is_some(),
        };
        if !is_left_out {
            self.texts.push(AuthoredText {
                text,
                role,
                path: Rc::clone(&position.path),
                owner: Rc::clone(&position.owner),
                field: position.field,
                is_in_output: position.is_in_output,
            });
        }
    }

    fn read_item(&mut self, kind: Kind, fields: &'a Map<String, Value>, top: &TextPosition<'a>) {
        for (field, value) in fields {
            let mut position = top.in_field(field);
            match (kind, field.as_str(), value) {
                (Kind::Tool, "inputSchema" | "outputSchema", _) => {
                    position.schema_root = value;
                    position.is_in_output = field == "outputSchema";
                    self.read_schema(value, &position);
                }
                (Kind::Prompt, "arguments", Value::Array(arguments)) => {
                    for (index, argument) in arguments.iter().enumerate() {
                        self.read_prompt_argument(argument, position.below(index));
                    }
                }
                (_, "annotations", Value::Object(annotations)) => {
                    for (key, annotation) in annotations {
                        self.read_field(key, annotation, &position.in_field(key));
                    }
                }
                (_, "icons", _) => self.read_icons(value, &position),
                _ => self.read_field(field, value, &position),
            }
        }
    }

    /// A client shows icons to people. Their addresses and sizes are no text, but sentences are.
    fn read_icons(&mut self, icons: &'a Value, position: &TextPosition<'a>) {
        let mut reader = TextReader { texts: Vec::new() };
        reader.read_data(icons, TextRole::Label, position);
        let is_sentence = |text: &str| !text.is_ascii() || text.contains(char::is_whitespace);
        reader.texts.retain(|found| is_sentence(found.text));
        self.texts.append(&mut reader.texts);
    }

    fn read_prompt_argument(&mut self, argument: &'a Value, position: TextPosition<'a>) {
        let (Some(fields), Some(name)) = (argument.as_object(), argument["name"].as_str()) else {
            return self.read_data(argument, TextRole::Label, &position);
        };
        let position = position.owned_by(name);
        self.add(name, TextRole::Parameter, &position);
        for (field, value) in fields.iter().filter(|(field, _)| *field != "name") {
            self.read_field(field, value, &position.in_field(field));
        }
    }

    /// A member that holds no schema.
    fn read_field(&mut self, field: &'a str, value: &'a Value, position: &TextPosition<'a>) {
        self.add(field, TextRole::Label, position);
        let is_name_again = |text| repeats_name(text, position.name);
        match field {
            "title" if value.as_str().is_some_and(is_name_again) => {}
            "description" | "title" | "$comment" | "example" | "examples" => {
                self.read_data(value, TextRole::Prose, position);
            }
            "pattern" => self.read_data(value, TextRole::Pattern, position),
            _ => self.read_data(value, TextRole::Label, position),
        }
    }

    /// Every string in a value has this role. Its keys are labels.
    fn read_data(&mut self, value: &'a Value, role: TextRole, position: &TextPosition<'a>) {
        match value {
            Value::String(text) => self.add(text, role, position),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.read_data(item, role, &position.below(index));
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    let position = position.below(key);
                    self.add(key, TextRole::Label, &position);
                    self.read_data(member, role, &position);
                }
            }
            _ => {}
        }
    }

    /// `schema` may also be an array of schemas.
    fn read_schema(&mut self, schema: &'a Value, position: &TextPosition<'a>) {
        match schema {
            Value::Object(keywords) => {
                for (keyword, value) in keywords {
                    self.read_keyword(keyword, value, &position.in_field(keyword));
                }
            }
            Value::Array(schemas) => {
                for (index, schema) in schemas.iter().enumerate() {
                    self.read_schema(schema, &position.below(index));
                }
            }
            other => self.read_data(other, TextRole::Label, position),
        }
    }

    fn read_keyword(&mut self, keyword: &'a str, value: &'a Value, position: &TextPosition<'a>) {
        match value {
            Value::Object(members) if SCHEMA_MAP_KEYWORDS.contains(&keyword) => {
                for (name, schema) in members {
                    self.read_named_schema(name, schema, position);
                }
            }
            _ if SUBSCHEMA_KEYWORDS.contains(&keyword) => self.read_schema(value, position),
            Value::String(title) if keyword == "title" && !title.contains(char::is_whitespace) => {
                if !repeats_name(title, position.name) {
                    self.add(title, TextRole::GeneratedName, position);
                }
            }
            _ => self.read_field(keyword, value, position),
        }
    }

    /// One member of `properties`, `$defs` or a similar keyword, which `map` is the position of.
    fn read_named_schema(&mut self, name: &'a str, schema: &'a Value, map: &TextPosition<'a>) {
        let role = match map.field {
            "properties" if !map.is_in_output => TextRole::Parameter,
            "$defs" | "definitions" => TextRole::GeneratedName,
            "patternProperties" => TextRole::Pattern,
            _ => TextRole::Label,
        };
        let position = map.below(name).owned_by(name);
        self.add(name, role, &position);
        self.read_schema(schema, &position);
    }
}
