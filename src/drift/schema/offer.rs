//! Which values a schema accepted without ever offering them. Refusing those is `stricter`, not
//! `breaking`, because no sensible call has them.

use serde_json::Value;

use super::dialect::set_members;
use super::flat::FlatSchema;
use super::logic::is_standard_format;
use crate::assess::identifier_words;

/// Patterns that only ask for a string that is not blank.
const NOT_BLANK_PATTERNS: [&str; 4] = [r"\S", r"\S+", r".*\S.*", ".+"];

/// Units that can be split, so that a "number of" them need not be whole.
const DIVISIBLE_UNITS: [&str; 9] = [
    "seconds",
    "milliseconds",
    "ms",
    "minutes",
    "hours",
    "days",
    "degrees",
    "percent",
    "units",
];

/// Things of which there is always a whole number.
const COUNTED_THINGS: [&str; 10] = [
    "results",
    "lines",
    "items",
    "entries",
    "pages",
    "rows",
    "records",
    "characters",
    "tokens",
    "files",
];

/// Whether a new limit on the input `name` refuses only values that `old` never offered.
pub fn limit_refuses_nothing_offered(
    keyword: &str,
    limit: &Value,
    old: &FlatSchema,
    name: &str,
) -> bool {
    let shown = shown_values(old);
    match keyword {
        "minLength" => *limit == 1 && !shown.iter().any(|value| *value == ""),
        "minItems" => *limit == 1 && !shown.iter().any(|value| is_empty_list(value)),
        "pattern" => {
            let only_refuses_blanks = NOT_BLANK_PATTERNS.iter().any(|pattern| limit == pattern);
            let shows_blank = shown.iter().any(|value| is_blank(value));
            let is_first_pattern = old.get("pattern").is_empty();
            is_first_pattern && (names_format(old) || only_refuses_blanks) && !shows_blank
        }
        "minimum" | "exclusiveMinimum" => {
            let Some(limit) = limit.as_f64() else {
                return false;
            };
            let had_bound =
                !old.get("minimum").is_empty() || !old.get("exclusiveMinimum").is_empty();
            let shows_refused = shown
                .iter()
                .filter_map(|value| value.as_f64())
                .any(|number| number < limit || (number == limit && keyword == "exclusiveMinimum"));
            !had_bound && !shows_refused && is_natural_minimum(keyword, limit, old, name)
        }
        _ => false,
    }
}

pub fn names_format(schema: &FlatSchema) -> bool {
    let mut formats = schema.get("format").iter();
    formats.any(|format| is_standard_format(format.value))
}

/// Whether the schema's own words say that it counts something, so that a fraction makes no sense.
pub fn is_count(schema: &FlatSchema) -> bool {
    let text = identifier_words(&description(schema));
    let words: Vec<&str> = text.split(' ').collect();
    let has_any = |list: &[&str]| words.iter().any(|word| list.contains(word));
    let says_how_many = text.contains("number of") || words.contains(&"n");
    let counts_things = says_how_many && has_any(&COUNTED_THINGS) && !has_any(&DIVISIBLE_UNITS);

    let mut numbers = shown_values(schema).into_iter().filter_map(Value::as_f64);
    let shows_fraction = numbers.any(|number| number.fract() != 0.0);
    (counts_things || text.contains("page number")) && !shows_fraction
}

/// Whether the bound only says what goes without saying: a count is not negative, a width is positive.
fn is_natural_minimum(keyword: &str, limit: f64, old: &FlatSchema, name: &str) -> bool {
    let text = description(old).to_lowercase();
    let gives_special_values = ["-1", "negative"].iter().any(|word| text.contains(word));
    if gives_special_values {
        return false;
    }
    let is_extent = matches!(name, "width" | "height");
    let starts_at_one = text.contains("starts at 1") || text.contains("1-based");
    let mentions_zero = identifier_words(&text)
        .split(' ')
        .any(|word| word == "0" || word == "zero");
    match keyword {
        "minimum" if limit == 0.0 => is_extent || is_count(old),
        "minimum" if limit == 1.0 => starts_at_one && !mentions_zero,
        _ => limit == 0.0 && (is_extent || starts_at_one) && !mentions_zero,
    }
}

fn description(schema: &FlatSchema) -> String {
    let texts = schema.get("description").iter();
    let texts: Vec<&str> = texts.filter_map(|node| node.value.as_str()).collect();
    texts.join(" ")
}

/// The values that the schema itself shows, which are certainly on offer.
fn shown_values<'a>(schema: &FlatSchema<'a>) -> Vec<&'a Value> {
    let mut values = Vec::new();
    for keyword in ["default", "const"] {
        values.extend(schema.get(keyword).iter().map(|node| node.value));
    }
    for keyword in ["examples", "enum"] {
        for node in schema.get(keyword) {
            values.extend(set_members(keyword, node.value));
        }
    }
    values
}

fn is_empty_list(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
}

fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
}
