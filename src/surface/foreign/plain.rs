//! Undoes the encodings of `json::wire`, leaving the value that an ordinary parser would have read.

use serde_json::{Map, Value};

use super::refusal::DigestRefusal;
use crate::json::{self, wire};
use crate::surface::Digest;

const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
const NO_CANONICAL_FORM: &str = "no RFC 8785 form";

pub fn digest(value: Value) -> Result<Digest, DigestRefusal> {
    canonical(value).map(Digest::of_bytes)
}

/// The RFC 8785 form of what an ordinary parser would have read.
pub fn canonical(value: Value) -> Result<String, DigestRefusal> {
    Ok(json::canonical(&decode(value)?))
}

/// The text of a string, unless it was served as a number and only kept as a string.
pub fn as_text(value: &Value) -> Option<&str> {
    if wire::kept_number(value).is_some() {
        return None;
    }
    value.as_str()
}

/// Whether every number was served as an integer that JavaScript holds exactly.
pub fn has_only_safe_integers(value: &Value) -> bool {
    match value {
        Value::Number(number) => number
            .as_i64()
            .is_some_and(|integer| integer.unsigned_abs() <= MAX_SAFE_INTEGER),
        Value::Array(items) => items.iter().all(has_only_safe_integers),
        Value::Object(members) => members
            .iter()
            .filter(|(key, _)| !wire::is_overwritten_key(key))
            .all(|(_, member)| has_only_safe_integers(member)),
        other => wire::kept_number(other).is_none(),
    }
}

fn decode(value: Value) -> Result<Value, DigestRefusal> {
    if let Some(literal) = wire::kept_number(&value) {
        return decode_number(literal);
    }
    match value {
        Value::Number(number) => Ok(number.as_f64().into()),
        Value::String(text) => decode_string(text).map(Value::String),
        Value::Array(items) => items.into_iter().map(decode).collect(),
        Value::Object(members) => decode_object(members),
        Value::Null | Value::Bool(_) => Ok(value),
    }
}

fn decode_number(literal: &str) -> Result<Value, DigestRefusal> {
    match literal.parse::<f64>() {
        Ok(double) if double.is_finite() => Ok(double.into()),
        _ => Err(DigestRefusal::new(
            NO_CANONICAL_FORM,
            "it holds a number that no double can",
        )),
    }
}

fn decode_string(text: String) -> Result<String, DigestRefusal> {
    let reason = "it holds a lone surrogate, or bytes that are not UTF-8";
    wire::unmark(text).ok_or_else(|| DigestRefusal::new(NO_CANONICAL_FORM, reason))
}

fn decode_object(members: Map<String, Value>) -> Result<Value, DigestRefusal> {
    let mut decoded = Map::new();
    for (key, member) in members {
        // An ordinary parser keeps only the last value of a repeated key.
        if !wire::is_overwritten_key(&key) {
            decoded.insert(decode_string(key)?, decode(member)?);
        }
    }
    Ok(Value::Object(decoded))
}
