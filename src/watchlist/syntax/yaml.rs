//! Parses YAML into the syntax tree that JSON has. Every scalar but null is text, as it was written.

use std::collections::HashMap;

use jsonc_parser::ast::{Array, NullKeyword, Object, ObjectProp, Value};
use jsonc_parser::common::Range;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use super::tree::{SyntaxMistake, property, text};

const MAX_DEPTH: usize = 64;
/// Aliases can multiply a small file without end. A value counts as its text and a little more.
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const BYTES_PER_VALUE: usize = 32;

/// `None` for a file without a document.
pub fn parse(source: &str) -> Result<Option<Value<'_>>, SyntaxMistake> {
    let mut reader = YamlReader {
        parser: Parser::new_from_str(source),
        offsets: source.char_indices().map(|(offset, _)| offset).collect(),
        end: source.len(),
        anchors: HashMap::new(),
        expanded_bytes: 0,
    };
    let mut document = None;
    loop {
        let (event, range) = reader.next_event()?;
        match event {
            Event::StreamEnd => return Ok(document),
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
            _ => match reader.value(event, range, 0)? {
                Value::NullKeyword(_) => {}
                value if document.is_none() => document = Some(value),
                _ => {
                    return Err(mistake(
                        range,
                        "a second document. Put it in a file of its own",
                    ));
                }
            },
        }
    }
}

struct Anchored<'a> {
    value: Value<'a>,
    bytes: usize,
}

struct YamlReader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The byte offset of each character, since the parser counts characters.
    offsets: Vec<usize>,
    end: usize,
    anchors: HashMap<usize, Anchored<'a>>,
    expanded_bytes: usize,
}

impl<'a> YamlReader<'a> {
    fn next_event(&mut self) -> Result<(Event<'a>, Range), SyntaxMistake> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.range_at(&span.start))),
            Some(Err(error)) => {
                let problem = format!("{}. Fix the YAML there", error.info());
                Err(mistake(self.range_at(error.marker()), &problem))
            }
            None => Ok((Event::StreamEnd, Range::new(self.end, self.end))),
        }
    }

    fn range_at(&self, marker: &Marker) -> Range {
        let offset = *self.offsets.get(marker.index()).unwrap_or(&self.end);
        Range::new(offset, offset)
    }

    /// Reads the value that starts with this event.
    fn value(
        &mut self,
        event: Event,
        range: Range,
        depth: usize,
    ) -> Result<Value<'a>, SyntaxMistake> {
        if depth > MAX_DEPTH {
            return Err(mistake(range, "the YAML is nested too deeply"));
        }
        let bytes_before = self.expanded_bytes;
        self.count(BYTES_PER_VALUE, range)?;
        let (value, anchor) = match event {
            Event::Scalar(scalar, style, anchor, _) => {
                self.count(scalar.len(), range)?;
                (scalar_value(&scalar, style, range), anchor)
            }
            Event::SequenceStart(anchor, _) => (self.sequence(range, depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(range, depth)?, anchor),
            Event::Alias(anchor) => return self.alias(anchor, range),
            _ => return Err(mistake(range, "a value is missing. Fix the YAML there")),
        };
        // The parser numbers anchors from 1.
        if anchor != 0 {
            let bytes = self.expanded_bytes - bytes_before;
            self.count(bytes, range)?;
            let value = value.clone();
            self.anchors.insert(anchor, Anchored { value, bytes });
        }
        Ok(value)
    }

    fn alias(&mut self, anchor: usize, range: Range) -> Result<Value<'a>, SyntaxMistake> {
        let Some(anchored) = self.anchors.get(&anchor) else {
            return Err(mistake(
                range,
                "an alias is inside its own anchor. Write the value out",
            ));
        };
        let value = anchored.value.clone();
        self.count(anchored.bytes, range)?;
        Ok(value)
    }

    fn count(&mut self, bytes: usize, range: Range) -> Result<(), SyntaxMistake> {
        self.expanded_bytes += bytes;
        if self.expanded_bytes > MAX_EXPANDED_BYTES {
            return Err(mistake(
                range,
                "the YAML is too large once its aliases are written out",
            ));
        }
        Ok(())
    }

    fn sequence(&mut self, range: Range, depth: usize) -> Result<Value<'a>, SyntaxMistake> {
        let mut elements = Vec::new();
        loop {
            let (event, start) = self.next_event()?;
            if event == Event::SequenceEnd {
                return Ok(Value::Array(Array { range, elements }));
            }
            elements.push(self.value(event, start, depth + 1)?);
        }
    }

    fn mapping(&mut self, range: Range, depth: usize) -> Result<Value<'a>, SyntaxMistake> {
        let mut properties = Vec::new();
        let mut merged = Vec::new();
        loop {
            let (key, key_range) = match self.next_event()? {
                (Event::MappingEnd, _) => break,
                (Event::Scalar(key, ..), key_range) => (key, key_range),
                (_, key_range) => {
                    let problem =
                        "a key must be text. Put quotes around a value that starts with a bracket";
                    return Err(mistake(key_range, problem));
                }
            };
            let (event, start) = self.next_event()?;
            let value = self.value(event, start, depth + 1)?;
            if key == "<<" {
                merged.extend(properties_to_merge(value));
            } else {
                properties.push(property(&key, key_range, value));
            }
        }
        for candidate in merged {
            let name = candidate.name.as_str();
            if !properties.iter().any(|own| own.name.as_str() == name) {
                properties.push(candidate);
            }
        }
        Ok(Value::Object(Object { range, properties }))
    }
}

fn scalar_value<'a>(scalar: &str, style: ScalarStyle, range: Range) -> Value<'a> {
    if style == ScalarStyle::Plain && matches!(scalar, "" | "~" | "null" | "Null" | "NULL") {
        return Value::NullKeyword(NullKeyword { range });
    }
    text(scalar, range)
}

/// The merge key `<<` takes a mapping, or a list of them.
fn properties_to_merge(value: Value) -> Vec<ObjectProp> {
    match value {
        Value::Object(object) => object.properties,
        Value::Array(array) => array
            .elements
            .into_iter()
            .flat_map(properties_to_merge)
            .collect(),
        _ => Vec::new(),
    }
}

fn mistake(range: Range, problem: &str) -> SyntaxMistake {
    SyntaxMistake {
        offset: range.start,
        problem: problem.to_owned(),
    }
}
