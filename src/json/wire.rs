//! Reads JSON from a server without losing any of it.
//!
//! serde_json rejects a whole message for a lone surrogate or `1e999`, and drops a repeated key in
//! silence. Either would let a server hide a change. Here, what strict JSON cannot hold is spelled
//! with [`MARK`], a noncharacter that RFC 8785 input may not contain:
//!
//! | served | kept as |
//! |---|---|
//! | a lone surrogate, or the mark itself | mark, `u`, four hex digits |
//! | a byte that is not UTF-8 | mark, `x`, two hex digits |
//! | `1e999`, `NaN`, an integer that 64 bits would round | the string: mark, `n`, the literal |
//! | the earlier values of a repeated key | under the key, mark, `r`, a count |

use std::collections::HashMap;

use serde_json::{Map, Number, Value};

pub const MARK: char = '\u{fdd0}';
/// Stored files add a few levels, and must stay below serde_json's 128.
pub const MAX_DEPTH: usize = 100;
/// A parsed message takes far more memory than its text, so that is bounded too.
const MAX_PARSED_BYTES: usize = 192 << 20;
const VALUE_BYTES: usize = 64;
const OBJECT_BYTES: usize = 640;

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
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut parser = Parser {
        bytes,
        at: 0,
        budget: MAX_PARSED_BYTES,
    };
    let value = parser.value(0)?;
    match parser.peek() {
        None => Ok(value),
        Some(_) => Err(WireError::Syntax(parser.at)),
    }
}

/// The literal of a number that had to be kept as a string.
pub fn kept_number(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix(MARK)?.strip_prefix('n')
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    budget: usize,
}

impl Parser<'_> {
    fn peek(&mut self) -> Option<u8> {
        while matches!(self.bytes.get(self.at), Some(b' ' | b'\t' | b'\r' | b'\n')) {
            self.at += 1;
        }
        self.bytes.get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, byte: u8) -> Result<(), WireError> {
        self.eat(byte)
            .then_some(())
            .ok_or(WireError::Syntax(self.at))
    }

    fn spend(&mut self, bytes: usize) -> Result<(), WireError> {
        self.budget = self
            .budget
            .checked_sub(bytes)
            .ok_or(WireError::TooManyValues)?;
        Ok(())
    }

    fn value(&mut self, depth: usize) -> Result<Value, WireError> {
        self.spend(VALUE_BYTES)?;
        match self.peek() {
            Some(b'{' | b'[') if depth >= MAX_DEPTH => Err(WireError::TooDeep),
            Some(b'{') => self.object(depth + 1),
            Some(b'[') => self.array(depth + 1),
            Some(b'"') => self.string().map(Value::String),
            _ => self.word(),
        }
    }

    fn array(&mut self, depth: usize) -> Result<Value, WireError> {
        self.at += 1;
        self.spend(2 * VALUE_BYTES)?;
        let mut items = Vec::new();
        while !self.eat(b']') {
            if !items.is_empty() {
                self.expect(b',')?;
            }
            items.push(self.value(depth)?);
        }
        Ok(Value::Array(items))
    }

    fn object(&mut self, depth: usize) -> Result<Value, WireError> {
        self.at += 1;
        self.spend(OBJECT_BYTES)?;
        let mut members = Map::new();
        let mut repeats = HashMap::<String, usize>::new();
        while !self.eat(b'}') {
            if !members.is_empty() {
                self.expect(b',')?;
            }
            self.spend(VALUE_BYTES)?;
            let key = self.string()?;
            self.expect(b':')?;
            let value = self.value(depth)?;
            // The last value keeps the key, since that is the one most clients show a model.
            if let Some(earlier) = members.remove(&key) {
                let count = repeats.entry(key.clone()).or_default();
                *count += 1;
                members.insert(format!("{key}{MARK}r{count}"), earlier);
            }
            members.insert(key, value);
        }
        Ok(Value::Object(members))
    }

    fn string(&mut self) -> Result<String, WireError> {
        self.expect(b'"')?;
        let mut text = String::new();
        loop {
            let rest = &self.bytes[self.at..];
            let end = memchr::memchr2(b'"', b'\\', rest).ok_or(WireError::Syntax(self.at))?;
            let before = text.len();
            push_bytes(&mut text, &rest[..end]);
            self.spend(text.len() - before)?;
            self.at += end + 1;
            if rest[end] == b'"' {
                return Ok(text);
            }
            self.escape(&mut text)?;
        }
    }

    fn escape(&mut self, text: &mut String) -> Result<(), WireError> {
        let letter = self.bytes.get(self.at).copied();
        self.at += 1;
        text.push(match letter {
            Some(plain @ (b'"' | b'\\' | b'/')) => char::from(plain),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(text),
            _ => return Err(WireError::Syntax(self.at)),
        });
        Ok(())
    }

    fn unicode_escape(&mut self, text: &mut String) -> Result<(), WireError> {
        let mut code = self.hex_at(self.at).ok_or(WireError::Syntax(self.at))?;
        self.at += 4;
        if (0xd800..0xdc00).contains(&code)
            && self.bytes[self.at..].starts_with(b"\\u")
            && let Some(low @ 0xdc00..0xe000) = self.hex_at(self.at + 2)
        {
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
            self.at += 6;
        }
        match char::from_u32(code) {
            Some(c) if c != MARK => text.push(c),
            _ => text.push_str(&format!("{MARK}u{code:04x}")),
        }
        Ok(())
    }

    fn hex_at(&self, at: usize) -> Option<u32> {
        let digits = self.bytes.get(at..at + 4)?;
        digits.iter().try_fold(0, |code, &digit| {
            Some(code * 16 + char::from(digit).to_digit(16)?)
        })
    }

    fn word(&mut self) -> Result<Value, WireError> {
        let start = self.at;
        let rest = &self.bytes[start..];
        self.at += rest
            .iter()
            .take_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b))
            .count();
        match &*String::from_utf8_lossy(&self.bytes[start..self.at]) {
            "null" => Ok(Value::Null),
            "true" => Ok(Value::Bool(true)),
            "false" => Ok(Value::Bool(false)),
            literal => number(literal).ok_or(WireError::Syntax(start)),
        }
    }
}

fn push_bytes(text: &mut String, bytes: &[u8]) {
    for chunk in bytes.utf8_chunks() {
        match chunk.valid() {
            valid if valid.contains(MARK) => text.push_str(&valid.replace(MARK, "\u{fdd0}ufdd0")),
            valid => text.push_str(valid),
        }
        for byte in chunk.invalid() {
            text.push_str(&format!("{MARK}x{byte:02x}"));
        }
    }
}

fn number(literal: &str) -> Option<Value> {
    let kept = || Value::String(format!("{MARK}n{literal}"));
    // Python's json module writes these unless told not to.
    if matches!(literal, "NaN" | "Infinity" | "-Infinity") {
        return Some(kept());
    }
    let digits = literal.strip_prefix('-').unwrap_or(literal);
    if !digits.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let is_integer = digits.bytes().all(|byte| byte.is_ascii_digit());
    if is_integer && let Some(exact) = literal.parse().ok().and_then(Number::from_i128) {
        return Some(exact.into());
    }
    let double: f64 = literal.parse().ok()?;
    match Number::from_f64(double) {
        Some(number) if !is_integer || double.to_string() == literal => Some(number.into()),
        _ => Some(kept()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::random_json;

    #[test]
    fn what_strict_json_cannot_hold_is_kept() {
        let cases: [(&[u8], Value); 7] = [
            (br#""a\ud83d b""#, json!("a\u{fdd0}ud83d b")),
            (br#""\ud83e\udd80\ufdd0""#, json!("🦀\u{fdd0}ufdd0")),
            (b"\"\xff\"", json!("\u{fdd0}xff")),
            (b"[1e999,NaN]", json!(["\u{fdd0}n1e999", "\u{fdd0}nNaN"])),
            (
                b"100000000000000000001",
                json!("\u{fdd0}n100000000000000000001"),
            ),
            (
                b"[18446744073709551615,100000000000000000000,-0]",
                json!([u64::MAX, 1e20, 0]),
            ),
            (
                br#"{"a":1,"a":2,"a":3}"#,
                json!({"a": 3, "a\u{fdd0}r1": 1, "a\u{fdd0}r2": 2}),
            ),
        ];
        for (served, kept) in cases {
            assert_eq!(parse(served), Ok(kept));
        }
    }

    #[test]
    fn broken_json_is_refused() {
        for text in [
            "",
            "[1,]",
            "{,}",
            r#"{"a":1,}"#,
            "[1 2]",
            r#""\u12""#,
            r#""\"#,
            "1 1",
            "-",
            "inf",
            "[",
            "+1",
        ] {
            assert!(
                matches!(parse(text.as_bytes()), Err(WireError::Syntax(_))),
                "{text}"
            );
        }
    }

    #[test]
    fn limits_are_enforced() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(parse(nested(MAX_DEPTH).as_bytes()).is_ok());
        assert_eq!(
            parse(nested(MAX_DEPTH + 1).as_bytes()),
            Err(WireError::TooDeep)
        );
        assert_eq!(
            parse(format!("[{}{{}}]", "{},".repeat(400_000)).as_bytes()),
            Err(WireError::TooManyValues)
        );
    }

    #[test]
    fn agrees_with_serde_json_and_survives_damage() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let value = random_json(&mut rng, 4);
            let mut bytes = crate::json::pretty(&value).into_bytes();
            assert_eq!(parse(&bytes).as_ref(), Ok(&value));

            let at = rng.usize(..bytes.len());
            bytes[at] = rng.u8(..);
            if let Ok(damaged) = parse(&bytes) {
                assert_eq!(
                    serde_json::from_str::<Value>(&crate::json::pretty(&damaged)).unwrap(),
                    damaged
                );
            }
        }
    }
}
