//! Has a real validator, `boon`, confirm a witness.
//!
//! The validator never sees a server's schema itself. It gets a copy in draft 2020-12 that has only
//! the parts that the witness reaches, with every `$ref` inlined. So it has nothing to load and no
//! cycle to follow, and the size of the copy bounds its work.
//!
//! The copy follows the letter of the schema's own draft: `format` and `nullable` are left out, and
//! so are keywords from other drafts. The solver reads all of those as their authors meant them. A
//! witness must hold under both readings.

use std::collections::HashSet;

use boon::{Compiler, InstanceToken, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::{Map, Value, json};

use super::dialect::set_members;
use super::logic::{PatternCache, to_rust_syntax};
use crate::assess::resolve_local_ref;
use crate::drift::budget::{WorkBudget, json_size};
use crate::json::wire::MARK;

const MAX_COPY_DEPTH: usize = 40;
const MAX_COPY_BYTES: usize = 200_000;
const MAX_COPY_PATTERNS: usize = 32;
/// The most for the number of subschemas in a copy times the size of the witness.
const MAX_VALIDATION_WORK: usize = 2_000_000;

/// Keywords that hold no subschema, and mean the same in every draft.
const PLAIN_KEYWORDS: [&str; 11] = [
    "enum",
    "maxContains",
    "maxItems",
    "maxLength",
    "maxProperties",
    "minContains",
    "minItems",
    "minLength",
    "minProperties",
    "multipleOf",
    "uniqueItems",
];

pub enum Validation {
    Accepted,
    /// With the names of the members that lead to the refused part.
    Refused(Vec<String>),
}

/// `None` means that the schema is malformed, or too large to check.
pub fn validate<'a>(
    schema: &'a Value,
    value: &Value,
    patterns: &mut PatternCache<'a>,
) -> Option<Validation> {
    let mut names = HashSet::new();
    let levels = survey(value, &mut names)?;
    let mut copier = SchemaCopier {
        root: schema,
        draft: SchemaDraft::of(schema),
        names,
        patterns,
        pattern_count: 0,
        depth: 0,
        budget: WorkBudget::of(MAX_COPY_BYTES),
        subschemas_left: MAX_VALIDATION_WORK / json_size(value).max(1_000),
    };
    let copy = copier.schema(schema, levels)?;
    if copier.pattern_count > MAX_COPY_PATTERNS || copier.budget.is_exhausted() {
        return None;
    }

    let mut compiler = Compiler::new();
    // The default loader reads files. This one knows no scheme at all.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.add_resource("urn:schema", copy).ok()?;
    let mut schemas = Schemas::new();
    let compiled = compiler.compile("urn:schema", &mut schemas).ok()?;
    Some(match schemas.validate(value, compiled) {
        Ok(()) => Validation::Accepted,
        Err(error) => Validation::Refused(refused_names(&error)),
    })
}

/// Gathers the names of all members, and returns how many levels the value has. `None` means that
/// it holds a marked string, which stands for something that plain JSON cannot express.
fn survey<'v>(value: &'v Value, names: &mut HashSet<&'v str>) -> Option<usize> {
    let children: Vec<&Value> = match value {
        Value::String(text) if text.contains(MARK) => return None,
        Value::Object(members) if members.keys().any(|name| name.contains(MARK)) => return None,
        Value::Object(members) => {
            names.extend(members.keys().map(String::as_str));
            members.values().collect()
        }
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    };
    let mut levels_below = 0;
    for child in children {
        levels_below = levels_below.max(survey(child, names)?);
    }
    Some(levels_below + 1)
}

/// The place of the first error that has no single cause.
fn refused_names(mut error: &ValidationError) -> Vec<String> {
    while let [only] = &error.causes[..] {
        error = only;
    }
    let mut names = Vec::new();
    for token in &error.instance_location.tokens {
        if let InstanceToken::Prop(name) = token {
            names.push(name.to_string());
        }
    }
    names
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum SchemaDraft {
    Four,
    Six,
    Seven,
    Of2019,
    Of2020,
}

impl SchemaDraft {
    /// MCP's default is draft 2020-12.
    fn of(schema: &Value) -> Self {
        let declared = schema["$schema"].as_str().unwrap_or_default();
        let drafts = [
            ("draft-04", Self::Four),
            ("draft-06", Self::Six),
            ("draft-07", Self::Seven),
            ("2019-09", Self::Of2019),
        ];
        let found = drafts.iter().find(|(name, _)| declared.contains(name));
        found.map_or(Self::Of2020, |(_, draft)| *draft)
    }

    fn knows(self, keyword: &str) -> bool {
        match keyword {
            "const" | "contains" | "propertyNames" => self >= Self::Six,
            "if" | "then" | "else" => self >= Self::Seven,
            "dependentRequired"
            | "dependentSchemas"
            | "minContains"
            | "maxContains"
            | "unevaluatedItems"
            | "unevaluatedProperties" => self >= Self::Of2019,
            "prefixItems" => self >= Self::Of2020,
            "dependencies" => self < Self::Of2019,
            _ => true,
        }
    }
}

/// Each method takes the number of `levels` that the witness has from there down, and returns `None`
/// if no faithful copy can be made.
struct SchemaCopier<'a, 'w> {
    root: &'a Value,
    draft: SchemaDraft,
    /// The names of all members of the witness, at any level.
    names: HashSet<&'w str>,
    patterns: &'w mut PatternCache<'a>,
    pattern_count: usize,
    depth: usize,
    budget: WorkBudget,
    subschemas_left: usize,
}

impl<'a> SchemaCopier<'a, '_> {
    fn schema(&mut self, schema: &'a Value, levels: usize) -> Option<Value> {
        if levels == 0 || schema.is_boolean() {
            return Some(Value::Bool(schema != false));
        }
        let keywords = schema.as_object()?;
        self.subschemas_left = self.subschemas_left.checked_sub(1)?;
        if self.depth >= MAX_COPY_DEPTH || !self.budget.try_spend(keywords.len()) {
            return None;
        }
        let ignores_siblings = self.draft < SchemaDraft::Of2019 && keywords.contains_key("$ref");

        self.depth += 1;
        let mut copy = Map::new();
        for (keyword, value) in keywords {
            if self.draft.knows(keyword) && (keyword == "$ref" || !ignores_siblings) {
                self.keyword(keyword, value, schema, levels, &mut copy)?;
            }
        }
        self.depth -= 1;
        Some(Value::Object(copy))
    }

    fn keyword(
        &mut self,
        keyword: &str,
        value: &'a Value,
        holder: &Value,
        levels: usize,
        copy: &mut Map<String, Value>,
    ) -> Option<()> {
        let copied = match keyword {
            "$ref" | "allOf" => {
                let parts = self.merged_parts(keyword, value, levels)?;
                let all = copy.entry("allOf").or_insert(json!([]));
                all.as_array_mut()?.extend(parts);
                return Some(());
            }
            "$dynamicRef" | "$recursiveRef" => return None,
            "anyOf" | "oneOf" => self.list(value, levels)?.into(),
            "not" | "if" | "then" | "else" => self.schema(value, levels)?,
            "items" | "prefixItems" if value == &json!([]) => return Some(()),
            "items" | "prefixItems" if value.is_array() => self.list(value, levels - 1)?.into(),
            "additionalItems" if !holder["items"].is_array() => return Some(()),
            "items"
            | "additionalItems"
            | "unevaluatedItems"
            | "contains"
            | "propertyNames"
            | "additionalProperties"
            | "unevaluatedProperties" => self.schema(value, levels - 1)?,
            "properties" => self.named_schemas(value, levels - 1)?,
            "dependencies" | "dependentSchemas" | "dependentRequired" => {
                self.named_schemas(value, levels)?
            }
            "patternProperties" => self.pattern_schemas(value, levels - 1)?,
            "pattern" => match self.pattern(value.as_str()?) {
                Some(pattern) => pattern.into(),
                // The solver has shown that the outcome does not depend on this pattern.
                None => return Some(()),
            },
            _ => {
                if let Some((name, plain)) = plain_keyword(keyword, value, holder) {
                    copy.insert(name.to_owned(), plain);
                    self.budget.spend(json_size(value));
                }
                return Some(());
            }
        };
        let name = match keyword {
            "items" if value.is_array() => "prefixItems",
            "additionalItems" => "items",
            _ => keyword,
        };
        copy.insert(name.to_owned(), copied);
        Some(())
    }

    fn merged_parts(
        &mut self,
        keyword: &str,
        value: &'a Value,
        levels: usize,
    ) -> Option<Vec<Value>> {
        if keyword == "allOf" {
            return self.list(value, levels);
        }
        let target = resolve_local_ref(self.root, value.as_str()?)?;
        Some(vec![self.schema(target.value, levels)?])
    }

    fn list(&mut self, schemas: &'a Value, levels: usize) -> Option<Vec<Value>> {
        let mut copies = Vec::new();
        for schema in schemas.as_array()? {
            if !self.budget.try_spend(8) {
                return None;
            }
            copies.push(self.schema(schema, levels)?);
        }
        Some(copies)
    }

    /// Copies the entries for the names that the witness has. A list of names is copied as it is.
    fn named_schemas(&mut self, map: &'a Value, levels: usize) -> Option<Value> {
        let mut copies = Map::new();
        for (name, entry) in map.as_object().into_iter().flatten() {
            self.budget.spend(1);
            if !self.names.contains(name.as_str()) {
                continue;
            }
            let copy = if entry.is_array() {
                self.budget.spend(json_size(entry));
                entry.clone()
            } else {
                self.schema(entry, levels)?
            };
            copies.insert(name.clone(), copy);
        }
        Some(copies.into())
    }

    fn pattern_schemas(&mut self, map: &'a Value, levels: usize) -> Option<Value> {
        let mut copies = Map::new();
        if levels > 0 {
            for (pattern, schema) in map.as_object().into_iter().flatten() {
                copies.insert(self.pattern(pattern)?, self.schema(schema, levels)?);
            }
        }
        Some(copies.into())
    }

    /// A pattern is passed on only if it is known to compile to something small.
    fn pattern(&mut self, pattern: &'a str) -> Option<String> {
        self.patterns.start(pattern)?;
        self.pattern_count += 1;
        Some(to_rust_syntax(pattern))
    }
}

/// The name and value in draft 2020-12 of a keyword with no subschema, if it is an assertion.
fn plain_keyword<'k>(keyword: &'k str, value: &Value, holder: &Value) -> Option<(&'k str, Value)> {
    let name = match keyword {
        "minimum" if holder["exclusiveMinimum"] == true => "exclusiveMinimum",
        "maximum" if holder["exclusiveMaximum"] == true => "exclusiveMaximum",
        "exclusiveMinimum" | "exclusiveMaximum" if value.is_boolean() => return None,
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "const" => keyword,
        "required" if value.is_null() => return None,
        // Repeats are common in real schemas, and the validator would refuse them.
        "required" | "type" => {
            let mut members = set_members(keyword, value).to_vec();
            members.dedup();
            return Some((keyword, members.into()));
        }
        _ if PLAIN_KEYWORDS.contains(&keyword) => keyword,
        _ => return None,
    };
    Some((name, value.clone()))
}
