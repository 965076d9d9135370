//! A recursive-descent JSON parser over bytes, with limits on depth and memory.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Map, Number, Value};

use super::marks::{self, MARK};

/// Stored files add a few levels, and must stay below serde_json's limit of 128.
pub const MAX_DEPTH: usize = 100;
/// A parsed message takes far more memory than its text, so that memory has its own limit.
const MAX_PARSED_BYTES: usize = 192 << 20;

// Estimates of the memory that each part takes once parsed.
const VALUE_BYTES: usize = 64;
const KEY_BYTES: usize = 64;
const ARRAY_BYTES: usize = 128;
const OBJECT_BYTES: usize = 640;

const HIGH_SURROGATES: Range<u32> = 0xd800..0xdc00;
const LOW_SURROGATES: Range<u32> = 0xdc00..0xe000;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    #[error("invalid JSON at byte {0}")]
    Syntax(usize),
    #[error("JSON nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("a message with more JSON values than fit in {} MB", MAX_PARSED_BYTES >> 20)]
    TooManyValues,
}

pub fn parse(bytes: &[u8]) -> Result<Value, WireError> {
    let mut parser = WireParser {
        bytes: strip_byte_order_mark(bytes),
        position: 0,
        memory_left: MAX_PARSED_BYTES,
    };
    let value = parser.value(0)?;
    if parser.peek_token().is_some() {
        return Err(parser.syntax_error());
    }
    Ok(value)
}

pub fn strip_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

struct WireParser<'a> {
    bytes: &'a [u8],
    position: usize,
    memory_left: usize,
}

impl WireParser<'_> {
    fn syntax_error(&self) -> WireError {
        WireError::Syntax(self.position)
    }

    /// Skips whitespace, and returns the next byte without consuming it.
    fn peek_token(&mut self) -> Option<u8> {
        while matches!(
            self.bytes.get(self.position),
            Some(b' ' | b'\t' | b'\r' | b'\n')
        ) {
            self.position += 1;
        }
        self.bytes.get(self.position).copied()
    }

    /// Consumes the token if it comes next, and says whether it did.
    fn accept(&mut self, token: u8) -> bool {
        let is_next = self.peek_token() == Some(token);
        if is_next {
            self.position += 1;
        }
        is_next
    }

    fn expect(&mut self, token: u8) -> Result<(), WireError> {
        if self.accept(token) {
            Ok(())
        } else {
            Err(self.syntax_error())
        }
    }

    fn charge_memory(&mut self, bytes: usize) -> Result<(), WireError> {
        if bytes > self.memory_left {
            return Err(WireError::TooManyValues);
        }
        self.memory_left -= bytes;
        Ok(())
    }

    fn value(&mut self, depth: usize) -> Result<Value, WireError> {
        self.charge_memory(VALUE_BYTES)?;
        match self.peek_token() {
            Some(b'{' | b'[') if depth >= MAX_DEPTH => Err(WireError::TooDeep),
            Some(b'{') => self.object(depth + 1),
            Some(b'[') => self.array(depth + 1),
            Some(b'"') => self.string().map(Value::String),
            _ => self.literal(),
        }
    }

    fn array(&mut self, depth: usize) -> Result<Value, WireError> {
        self.expect(b'[')?;
        self.charge_memory(ARRAY_BYTES)?;
        let mut items = Vec::new();
        while !self.accept(b']') {
            if !items.is_empty() {
                self.expect(b',')?;
            }
            items.push(self.value(depth)?);
        }
        Ok(Value::Array(items))
    }

    fn object(&mut self, depth: usize) -> Result<Value, WireError> {
        self.expect(b'{')?;
        self.charge_memory(OBJECT_BYTES)?;
        let mut members = Map::new();
        let mut repeats_by_key = HashMap::<String, usize>::new();
        while !self.accept(b'}') {
            if !members.is_empty() {
                self.expect(b',')?;
            }
            self.charge_memory(KEY_BYTES)?;
            let key = self.string()?;
            self.expect(b':')?;
            let value = self.value(depth)?;
            // The last value keeps the key, since that is the one that most clients show a model.
            if let Some(earlier_value) = members.remove(&key) {
                let repeats = repeats_by_key.entry(key.clone()).or_default();
                *repeats += 1;
                members.insert(marks::overwritten_key(&key, *repeats), earlier_value);
            }
            members.insert(key, value);
        }
        Ok(Value::Object(members))
    }

    fn string(&mut self) -> Result<String, WireError> {
        self.expect(b'"')?;
        let mut text = String::new();
        loop {
            // Copy everything up to the closing quote or the next escape.
            let rest = &self.bytes[self.position..];
            let Some(end) = memchr::memchr2(b'"', b'\\', rest) else {
                return Err(self.syntax_error());
            };
            let length_before = text.len();
            marks::push_encoded(&mut text, &rest[..end]);
            self.charge_memory(text.len() - length_before)?;
            self.position += end + 1;
            if rest[end] == b'"' {
                return Ok(text);
            }
            self.escape(&mut text)?;
        }
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, text: &mut String) -> Result<(), WireError> {
        let letter = self.bytes.get(self.position).copied();
        self.position += 1;
        let character = match letter {
            Some(itself @ (b'"' | b'\\' | b'/')) => char::from(itself),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(text),
            _ => return Err(self.syntax_error()),
        };
        text.push(character);
        Ok(())
    }

    /// Reads what follows `\u`, and a second escape too if the two are a surrogate pair.
    fn unicode_escape(&mut self, text: &mut String) -> Result<(), WireError> {
        let Some(mut code) = self.four_hex_digits_at(self.position) else {
            return Err(self.syntax_error());
        };
        self.position += "XXXX".len();
        if HIGH_SURROGATES.contains(&code)
            && let Some(low) = self.peek_low_surrogate()
        {
            code = 0x10000 + ((code - HIGH_SURROGATES.start) << 10) + (low - LOW_SURROGATES.start);
            self.position += "\\uXXXX".len();
        }
        match char::from_u32(code) {
            Some(character) if character != MARK => text.push(character),
            _ => text.push_str(&marks::encode_code_point(code)),
        }
        Ok(())
    }

    fn peek_low_surrogate(&self) -> Option<u32> {
        if !self.bytes[self.position..].starts_with(b"\\u") {
            return None;
        }
        self.four_hex_digits_at(self.position + 2)
            .filter(|code| LOW_SURROGATES.contains(code))
    }

    fn four_hex_digits_at(&self, start: usize) -> Option<u32> {
        let mut code = 0;
        for &digit in self.bytes.get(start..start + 4)? {
            code = code * 16 + char::from(digit).to_digit(16)?;
        }
        Some(code)
    }

    /// Reads `null`, `true`, `false` or a number.
    fn literal(&mut self) -> Result<Value, WireError> {
        let start = self.position;
        let length = self.bytes[start..]
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
            .count();
        self.position += length;
        match &*String::from_utf8_lossy(&self.bytes[start..self.position]) {
            "null" => Ok(Value::Null),
            "true" => Ok(Value::Bool(true)),
            "false" => Ok(Value::Bool(false)),
            other => parse_number(other).ok_or(WireError::Syntax(start)),
        }
    }
}

fn parse_number(literal: &str) -> Option<Value> {
    // Python's json module writes these unless told not to.
    if matches!(literal, "NaN" | "Infinity" | "-Infinity") {
        return Some(marks::encode_number(literal));
    }
    let unsigned = literal.strip_prefix('-').unwrap_or(literal);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let is_integer = unsigned.bytes().all(|byte| byte.is_ascii_digit());
    if is_integer
        && let Ok(integer) = literal.parse()
        && let Some(fits_in_64_bits) = Number::from_i128(integer)
    {
        return Some(fits_in_64_bits.into());
    }

    let double: f64 = literal.parse().ok()?;
    let loses_digits = is_integer && double.to_string() != literal;
    match Number::from_f64(double) {
        Some(finite) if !loses_digits => Some(finite.into()),
        _ => Some(marks::encode_number(literal)),
    }
}
