//! The values of `format` that validators know.

use std::collections::HashMap;
use std::sync::LazyLock;

use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::{Map, Value, json};

/// Each format with valid strings: a usual one first, then some that a narrower pattern may refuse.
const SAMPLES: [(&str, &[&str]); 19] = [
    ("date", &["2025-01-15"]),
    (
        "date-time",
        &["2025-01-15T09:30:00Z", "2025-01-15T09:30:00+02:00"],
    ),
    ("duration", &["P1D", "PT30M"]),
    ("email", &["user@example.com", "user=tag@example.com"]),
    ("hostname", &["example.com", "localhost"]),
    ("idn-email", &["user@example.com"]),
    ("idn-hostname", &["example.com"]),
    ("ipv4", &["192.0.2.1"]),
    ("ipv6", &["2001:db8::1"]),
    ("iri", &["https://example.com/"]),
    ("iri-reference", &["https://example.com/"]),
    ("json-pointer", &["/items/0"]),
    ("regex", &["^example"]),
    ("relative-json-pointer", &["0/items"]),
    ("time", &["09:30:00Z", "09:30:00+02:00"]),
    (
        "uri",
        &[
            "https://example.com/",
            "http://example.com/",
            "ftp://example.com/",
        ],
    ),
    ("uri-reference", &["https://example.com/", "/docs"]),
    ("uri-template", &["https://example.com/{id}"]),
    (
        "uuid",
        &[
            "123e4567-e89b-42d3-a456-426614174000",
            "12345678-1234-0234-1234-123456789012",
        ],
    ),
];

/// Some of the validator's checks take time that grows faster than the string.
const MAX_CHECKED_BYTES: usize = 4_096;

/// A compiled schema for each format.
struct FormatCheckers {
    schemas: Schemas,
    by_format: HashMap<&'static str, SchemaIndex>,
}

static CHECKERS: LazyLock<Option<FormatCheckers>> = LazyLock::new(compile_checkers);

fn compile_checkers() -> Option<FormatCheckers> {
    let mut definitions = Map::new();
    for (format, _) in SAMPLES {
        definitions.insert(format.to_owned(), json!({"format": format}));
    }
    let mut compiler = Compiler::new();
    compiler.enable_format_assertions();
    let document = json!({"$defs": definitions});
    compiler.add_resource("urn:formats", document).ok()?;

    let mut schemas = Schemas::new();
    let mut by_format = HashMap::new();
    for (format, _) in SAMPLES {
        let location = format!("urn:formats#/$defs/{format}");
        by_format.insert(format, compiler.compile(&location, &mut schemas).ok()?);
    }
    Some(FormatCheckers { schemas, by_format })
}

/// Any other format, such as `int32` or `path`, is only a hint.
pub fn is_standard_format(format: &Value) -> bool {
    SAMPLES.iter().any(|(name, _)| format == name)
}

pub fn format_samples(format: &str) -> &'static [&'static str] {
    let entry = SAMPLES.iter().find(|(name, _)| *name == format);
    entry.map_or(&[], |(_, samples)| samples)
}

/// Whether a validator that asserts formats accepts the string. `None` means that this cannot be told.
pub fn has_format(format: &str, value: &Value) -> Option<bool> {
    if value.as_str()?.len() > MAX_CHECKED_BYTES {
        return None;
    }
    let checkers = CHECKERS.as_ref()?;
    let schema = *checkers.by_format.get(format)?;
    Some(checkers.schemas.validate(value, schema).is_ok())
}
