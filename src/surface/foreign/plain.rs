//! Undoes what `json::wire` kept, leaving the value that the other records' parsers would have read.

use serde_json::{Map, Value};

use super::{Refusal, refuse};
use crate::json::wire::{MARK, kept_number};
use crate::surface::Digest;

const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
const NO_FORM: &str = "no RFC 8785 form";

pub fn digest(value: Value) -> Result<Digest, Refusal> {
    canonical(value).map(Digest::of_bytes)
}

pub fn canonical(value: Value) -> Result<String, Refusal> {
    Ok(crate::json::canonical(&plain(value)?))
}

/// A string that was served as one.
pub fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|_| kept_number(value).is_none())
}

pub fn has_only_safe_integers(value: &Value) -> bool {
    match value {
        Value::Number(number) => number
            .as_i64()
            .is_some_and(|whole| whole.unsigned_abs() <= MAX_SAFE_INTEGER),
        Value::Array(items) => items.iter().all(has_only_safe_integers),
        Value::Object(members) => members
            .iter()
            .all(|(key, member)| is_overwritten(key) || has_only_safe_integers(member)),
        other => kept_number(other).is_none(),
    }
}

/// Of a repeated key's values, other parsers keep the last.
fn is_overwritten(key: &str) -> bool {
    key.split(MARK).skip(1).any(|kept| kept.starts_with('r'))
}

fn plain(value: Value) -> Result<Value, Refusal> {
    if let Some(literal) = kept_number(&value) {
        return match literal
            .parse::<f64>()
            .ok()
            .filter(|double| double.is_finite())
        {
            Some(double) => Ok(double.into()),
            None => refuse(NO_FORM, "it holds a number that no double can"),
        };
    }
    Ok(match value {
        Value::Number(number) => number.as_f64().into(),
        Value::String(text) => unmarked(text)?.into(),
        Value::Array(items) => items
            .into_iter()
            .map(plain)
            .collect::<Result<Vec<_>, _>>()?
            .into(),
        Value::Object(members) => (members.into_iter().filter(|(key, _)| !is_overwritten(key)))
            .map(|(key, member)| Ok((unmarked(key)?, plain(member)?)))
            .collect::<Result<Map<_, _>, _>>()?
            .into(),
        other => other,
    })
}

fn unmarked(text: String) -> Result<String, Refusal> {
    if !text.contains(MARK) {
        return Ok(text);
    }
    let escaped_mark = format!("{MARK}u{:04x}", u32::from(MARK));
    match text
        .split(&escaped_mark)
        .any(|between| between.contains(MARK))
    {
        true => refuse(
            NO_FORM,
            "it holds a lone surrogate, or bytes that are not UTF-8",
        ),
        false => Ok(text.replace(&escaped_mark, MARK.encode_utf8(&mut [0; 4]))),
    }
}
