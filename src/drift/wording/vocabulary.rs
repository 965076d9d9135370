//! The words that JSON Schema and MCP define. An author chooses among them, and does not write them.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::surface::normal::{SCHEMA_MAP_KEYWORDS, SUBSCHEMA_KEYWORDS};

const OTHER_SCHEMA_KEYWORDS: &str = "\
    $anchor $comment $dynamicAnchor $dynamicRef $id $ref $schema const contentEncoding \
    contentMediaType default dependentRequired deprecated description discriminator enum example \
    examples exclusiveMaximum exclusiveMinimum format mapping maxContains maxItems maxLength \
    maxProperties maximum minContains minItems minLength minProperties minimum multipleOf \
    nullable pattern propertyName readOnly required title type uniqueItems writeOnly";

const TYPES_AND_FORMATS: &str = "\
    array boolean integer null number object string base64 base64url binary byte date date-time \
    double duration email float hostname idn-email idn-hostname int32 int64 ipv4 ipv6 iri \
    iri-reference json-pointer regex relative-json-pointer time uint uint32 uint64 uri \
    uri-reference uri-template url uuid";

const MCP_WORDS: &str = "\
    _meta annotations arguments audience destructiveHint execution forbidden icons idempotentHint \
    inputSchema mimeType name openWorldHint optional outputSchema priority readOnlyHint \
    taskSupport uriTemplate";

const DIALECTS: [&str; 5] = [
    "draft-04",
    "draft-06",
    "draft-07",
    "draft/2019-09",
    "draft/2020-12",
];

static VOCABULARY: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let mut words = HashSet::from(SUBSCHEMA_KEYWORDS);
    words.extend(SCHEMA_MAP_KEYWORDS);
    for list in [OTHER_SCHEMA_KEYWORDS, TYPES_AND_FORMATS, MCP_WORDS] {
        words.extend(list.split_whitespace());
    }
    words
});

/// The words that generators add to a name, as in `read_fileArguments`.
const GENERATOR_WORDS: [&str; 12] = [
    "args",
    "arguments",
    "dict",
    "input",
    "model",
    "output",
    "parameters",
    "params",
    "request",
    "response",
    "result",
    "schema",
];

pub fn is_standard(text: &str) -> bool {
    VOCABULARY.contains(text) || is_dialect(text)
}

pub fn is_generator_word(word: &str) -> bool {
    GENERATOR_WORDS.contains(&word.trim_end_matches(|c: char| c.is_ascii_digit()))
}

fn is_dialect(text: &str) -> bool {
    let without_scheme = text
        .strip_prefix("https://")
        .or(text.strip_prefix("http://"));
    let Some(path) = without_scheme.and_then(|rest| rest.strip_prefix("json-schema.org/")) else {
        return false;
    };
    let dialect = path.trim_end_matches('#').strip_suffix("/schema");
    dialect.is_some_and(|dialect| DIALECTS.contains(&dialect))
}
