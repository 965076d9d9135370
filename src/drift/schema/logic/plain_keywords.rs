//! Translates the keywords that hold no subschema, such as `type`, `minimum` and `pattern`.

use serde_json::Value;

use super::formats::is_standard_format;
use super::term::{NumberBound, Term, TermId, Terms, ValueKind};
use crate::drift::schema::dialect::set_members;

/// `None` if the keyword's value is malformed.
pub fn plain_keyword<'a>(
    terms: &mut Terms<'a>,
    keyword: &str,
    value: &'a Value,
    holder: &'a Value,
) -> Option<TermId> {
    let term = match keyword {
        "type" => Term::Kinds(kinds_of_type(value)?),
        "enum" | "const" => return Some(terms.listed(set_members(keyword, value).to_vec())),
        "default" if !value.is_null() => Term::Suggested(vec![value]),
        "examples" if value.is_array() => {
            Term::Suggested(set_members(keyword, value).iter().take(5).collect())
        }
        "minimum" | "exclusiveMinimum" => bound(value, keyword, holder, true)?,
        "maximum" | "exclusiveMaximum" => bound(value, keyword, holder, false)?,
        "multipleOf" if value.as_f64()? <= 0.0 => return None,
        "multipleOf" => Term::MultipleOf(value.as_number()?.clone()),
        "minLength" => Term::MinSize(ValueKind::String, as_size(value)?),
        "maxLength" => Term::MaxSize(ValueKind::String, as_size(value)?),
        "minItems" => Term::MinSize(ValueKind::Array, as_size(value)?),
        "maxItems" => Term::MaxSize(ValueKind::Array, as_size(value)?),
        "minProperties" => Term::MinSize(ValueKind::Object, as_size(value)?),
        "maxProperties" => Term::MaxSize(ValueKind::Object, as_size(value)?),
        "uniqueItems" if value.as_bool()? => Term::UniqueItems,
        "pattern" => Term::Pattern(value.as_str()?),
        "format" if is_standard_format(value) => Term::Format(value.as_str()?),
        _ => return Some(Terms::ANYTHING),
    };
    Some(terms.add(term))
}

fn kinds_of_type(value: &Value) -> Option<Vec<ValueKind>> {
    let mut kinds = Vec::new();
    for name in set_members("type", value) {
        match name.as_str()? {
            "string" => kinds.push(ValueKind::String),
            "integer" => kinds.push(ValueKind::Integer),
            "number" => kinds.extend([ValueKind::Integer, ValueKind::Fraction]),
            "boolean" => kinds.push(ValueKind::Boolean),
            "object" => kinds.push(ValueKind::Object),
            "array" => kinds.push(ValueKind::Array),
            "null" => kinds.push(ValueKind::Null),
            _ => return None,
        }
    }
    kinds.sort();
    kinds.dedup();
    Some(kinds)
}

/// In draft 4, `exclusiveMinimum` is a boolean that modifies `minimum`.
fn bound<'a>(value: &Value, keyword: &str, holder: &Value, is_lower: bool) -> Option<Term<'a>> {
    let (inclusive, exclusive) = if is_lower {
        ("minimum", "exclusiveMinimum")
    } else {
        ("maximum", "exclusiveMaximum")
    };
    let is_modifier = keyword == exclusive && value.is_boolean();
    let limit = if is_modifier {
        &holder[inclusive]
    } else {
        value
    };
    Some(Term::Bound(NumberBound {
        limit: limit.as_number()?.clone(),
        is_lower,
        is_exclusive: keyword == exclusive || holder[exclusive] == true,
    }))
}

/// The conversion saturates, and no value is that large.
fn as_size(value: &Value) -> Option<usize> {
    let size = value.as_f64()?;
    (size >= 0.0 && size.fract() == 0.0).then_some(size as usize)
}
