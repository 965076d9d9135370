//! Builds the nodes of a syntax tree from another language's values.

use jsonc_parser::ast::{ObjectProp, ObjectPropName, StringLit, Value};
use jsonc_parser::common::Range;

pub struct SyntaxMistake {
    /// In bytes.
    pub offset: usize,
    pub problem: String,
}

pub fn text<'a>(value: &str, range: Range) -> Value<'a> {
    Value::StringLit(string(value, range))
}

pub fn property<'a>(name: &str, range: Range, value: Value<'a>) -> ObjectProp<'a> {
    ObjectProp {
        range,
        name: ObjectPropName::String(string(name, range)),
        value,
    }
}

fn string<'a>(value: &str, range: Range) -> StringLit<'a> {
    StringLit {
        range,
        value: value.to_owned().into(),
    }
}
