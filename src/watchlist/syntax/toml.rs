//! Parses TOML into the syntax tree that JSON has.

use ::toml::de::{DeTable, DeValue};
use jsonc_parser::ast::{Array, Object, Value};
use jsonc_parser::common::Range;

use super::tree::{SyntaxMistake, property, text};

pub fn parse(source: &str) -> Result<Value<'_>, SyntaxMistake> {
    match DeTable::parse(source) {
        Ok(table) => Ok(convert_table(source, table.get_ref(), Range::new(0, 0))),
        Err(error) => Err(SyntaxMistake {
            offset: error.span().map_or(0, |span| span.start),
            problem: format!("{}. Fix the TOML there", error.message().trim_end()),
        }),
    }
}

fn convert_table<'a>(source: &str, table: &DeTable, range: Range) -> Value<'a> {
    let mut properties = Vec::new();
    for (key, value) in table {
        let value = convert(source, value.get_ref(), to_range(value.span()));
        properties.push(property(key.get_ref(), to_range(key.span()), value));
    }
    properties.sort_by_key(|property| property.range.start);
    Value::Object(Object { range, properties })
}

fn convert<'a>(source: &str, value: &DeValue, range: Range) -> Value<'a> {
    match value {
        DeValue::Table(table) => convert_table(source, table, range),
        DeValue::Array(items) => {
            let elements = items
                .iter()
                .map(|item| convert(source, item.get_ref(), to_range(item.span())))
                .collect();
            Value::Array(Array { range, elements })
        }
        DeValue::String(string) => text(string, range),
        // A number keeps its spelling, since `1.10` may be a version.
        _ => text(
            source.get(range.start..range.end).unwrap_or_default(),
            range,
        ),
    }
}

fn to_range(span: std::ops::Range<usize>) -> Range {
    Range::new(span.start, span.end)
}
