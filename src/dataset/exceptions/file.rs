//! Reads `exceptions.json`: a list, either bare or under the key `exceptions`.
//!
//! The file is written by hand, and a key that was ignored would make an exception wider than its
//! author meant. So every mistake is an error. They are raised from serde's visitors, because the
//! parser then adds the line and the column. Comments and trailing commas are allowed.

use std::collections::HashSet;
use std::fmt;

use chrono::NaiveDate;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use strsim::damerau_levenshtein;
use strum::{Display, EnumString, IntoEnumIterator, VariantNames};

use crate::dataset::files::{self, Damage};
use crate::drift::rules::{self, RULES};
use crate::drift::{Exception, Impact};
use crate::text::label;
use crate::watchlist::Source;

/// How many edits a misspelling may be from the word that is suggested for it.
const MAX_TYPOS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Key {
    Rule,
    Impact,
    Server,
    Tool,
    Reason,
    Added,
    Expires,
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Exception>, Damage> {
    let list: ExceptionList = files::parse(&as_plain_json(&Source::decode(bytes)))?;
    Ok(list.0)
}

/// Writes spaces over comments and trailing commas, so that every mistake keeps its place.
fn as_plain_json(text: &str) -> Vec<u8> {
    let mut plain = text.as_bytes().to_vec();
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut last_comma = None;
    // What the scanner cannot read is left for the parser to report.
    while let Ok(Some(token)) = scanner.scan() {
        let start = scanner.token_start();
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => {
                let comment = &mut plain[start..scanner.token_end()];
                for byte in comment.iter_mut().filter(|byte| **byte != b'\n') {
                    *byte = b' ';
                }
            }
            Token::Comma => last_comma = Some(start),
            Token::CloseBrace | Token::CloseBracket => {
                if let Some(comma) = last_comma.take() {
                    plain[comma] = b' ';
                }
            }
            _ => last_comma = None,
        }
    }
    plain
}

/// The known word that `written` is probably a misspelling of.
pub fn nearest<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    let distance = |word: &&str| damerau_levenshtein(&word.to_lowercase(), &written);
    known
        .min_by_key(distance)
        .filter(|word| distance(word) <= MAX_TYPOS)
}

struct ExceptionList(Vec<Exception>);

impl<'de> Deserialize<'de> for ExceptionList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ListVisitor)
    }
}

struct ListVisitor;

impl<'de> Visitor<'de> for ListVisitor {
    type Value = ExceptionList;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of exceptions, in square brackets")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<ExceptionList, A::Error> {
        let mut exceptions = Vec::new();
        while let Some(WrittenException(exception)) = items.next_element()? {
            exceptions.push(exception);
        }
        Ok(ExceptionList(exceptions))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<ExceptionList, A::Error> {
        let mut list = None;
        while let Some(key) = members.next_key::<String>()? {
            if key == "$schema" {
                members.next_value::<IgnoredAny>()?;
            } else if key == "exceptions" && list.is_none() {
                list = Some(members.next_value()?);
            } else {
                return Err(A::Error::custom(format!(
                    "write one list of exceptions, in square brackets, in place of the key \"{}\"",
                    label(&key)
                )));
            }
        }
        list.ok_or_else(|| A::Error::custom("write a list of exceptions, in square brackets"))
    }
}

struct WrittenException(Exception);

impl<'de> Deserialize<'de> for WrittenException {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ExceptionVisitor)
    }
}

struct ExceptionVisitor;

impl<'de> Visitor<'de> for ExceptionVisitor {
    type Value = WrittenException;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an exception, in curly brackets")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<WrittenException, A::Error> {
        let mut exception = Exception::default();
        let mut seen = HashSet::new();
        while let Some(written) = members.next_key::<String>()? {
            let key = parse_key(&written).map_err(A::Error::custom)?;
            if !seen.insert(key) {
                let problem = format!("write a second exception in place of the second `{key}`");
                return Err(A::Error::custom(problem));
            }
            let value: Value = members.next_value()?;
            set(&mut exception, key, value).map_err(A::Error::custom)?;
        }
        Ok(WrittenException(exception))
    }
}

fn parse_key(written: &str) -> Result<Key, String> {
    if let Ok(key) = written.parse() {
        return Ok(key);
    }
    let advice = match nearest(written, Key::VARIANTS.iter().copied()) {
        Some(key) => format!("did you mean \"{key}\"?"),
        None => format!("the keys are {}", Key::VARIANTS.join(", ")),
    };
    Err(format!("unknown key \"{}\" ({advice})", label(written)))
}

fn set(exception: &mut Exception, key: Key, value: Value) -> Result<(), String> {
    let text = match value {
        Value::String(text) => text,
        Value::Array(_) => {
            return Err(format!(
                "`{key}` takes one string: write an exception for each item of the list"
            ));
        }
        _ => return Err(format!("`{key}` must be a string, in double quotes")),
    };
    match key {
        Key::Rule => exception.rule = checked_rule(text)?,
        Key::Impact => exception.impact = Some(parse_impact(&text)?),
        Key::Server => exception.server = checked_name(key, text)?,
        Key::Tool => exception.tool = Some(checked_name(key, text)?),
        Key::Reason => exception.reason = text,
        // It is for the file's readers, and has no effect.
        Key::Added => drop(checked_date(key, text)?),
        Key::Expires => exception.expires = Some(checked_date(key, text)?),
    }
    Ok(())
}

pub fn checked_rule(text: String) -> Result<String, String> {
    if text == Exception::WILDCARD || rules::rule(&text).is_some() {
        return Ok(text);
    }
    let advice = if text.parse::<Impact>().is_ok() {
        "it is an impact, so write it under the key \"impact\"".to_owned()
    } else if let Some(name) = nearest(&text, RULES.iter().map(|rule| rule.name)) {
        format!("did you mean \"{name}\"?")
    } else {
        "write an id such as DRIFT-003, a name such as description-changed, or *".to_owned()
    };
    Err(format!("unknown rule \"{}\" ({advice})", label(&text)))
}

fn parse_impact(text: &str) -> Result<Impact, String> {
    if let Ok(impact) = text.parse() {
        return Ok(impact);
    }
    let names: Vec<&str> = Impact::iter().map(<&str>::from).collect();
    Err(format!(
        "unknown impact \"{}\" (write one of {})",
        label(text),
        names.join(", ")
    ))
}

fn checked_name(key: Key, text: String) -> Result<String, String> {
    if text.is_empty() {
        return Err(format!("`{key}` is empty (write a name, or * for any)"));
    }
    Ok(text)
}

fn checked_date(key: Key, text: String) -> Result<String, String> {
    // The parser alone would read 27-03-31 as a date in the year 27.
    let has_full_year = text.find('-') == Some(4);
    if has_full_year && text.parse::<NaiveDate>().is_ok() {
        return Ok(text);
    }
    Err(format!(
        "\"{}\" is not a date (write `{key}` as YYYY-MM-DD)",
        label(&text)
    ))
}
