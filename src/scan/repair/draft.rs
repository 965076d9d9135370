//! A copy of a program that one fix is tried on.

use std::collections::BTreeSet;

use super::values::first_value;
use crate::watchlist::Program;
use crate::watchlist::placeholder::is_settable;

/// Where a program holds a value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueSlot {
    Variable(String),
    Argument {
        /// Of the value, in the program's arguments.
        index: usize,
        /// What the server calls it.
        name: String,
    },
}

impl ValueSlot {
    pub fn name(&self) -> &str {
        match self {
            ValueSlot::Variable(name) | ValueSlot::Argument { name, .. } => name,
        }
    }
}

pub struct Draft {
    pub program: Program,
    /// The values that a repair may change.
    pub editable: BTreeSet<ValueSlot>,
    /// The names of what this fix has added or changed.
    pub supplied: Vec<String>,
}

impl Draft {
    pub fn new(program: Program, editable: BTreeSet<ValueSlot>) -> Self {
        Self {
            program,
            editable,
            supplied: Vec::new(),
        }
    }

    pub fn value(&self, slot: &ValueSlot) -> Option<&str> {
        let value = match slot {
            ValueSlot::Variable(name) => self.program.env.get(name),
            ValueSlot::Argument { index, .. } => self.program.args.get(*index),
        };
        value.map(String::as_str)
    }

    pub fn replace_value(&mut self, slot: &ValueSlot, new_value: &str) {
        let value = match slot {
            ValueSlot::Variable(name) => self.program.env.get_mut(name),
            ValueSlot::Argument { index, .. } => self.program.args.get_mut(*index),
        };
        if let Some(value) = value
            && value != new_value
        {
            *value = new_value.to_owned();
            self.supplied.push(slot.name().to_owned());
        }
    }

    pub fn can_add_variable(&self, name: &str) -> bool {
        is_settable(name) && !self.program.env.contains_key(name)
    }

    /// Here and below, `context` is the text that asked for it.
    pub fn add_variable(&mut self, name: &str, context: &str) {
        let value = first_value(name, context);
        self.program.env.insert(name.to_owned(), value);
        self.editable.insert(ValueSlot::Variable(name.to_owned()));
        self.supplied.push(name.to_owned());
    }

    /// Whether it has `--flag` or `--flag=value`.
    pub fn has_flag(&self, flag: &str) -> bool {
        let args = &self.program.args;
        args.iter().any(|arg| arg.split('=').next() == Some(flag))
    }

    pub fn add_flag(&mut self, flag: &str, context: &str) {
        match flag {
            "--stdio" => self.add_word(flag),
            "--transport" => {
                self.add_word(flag);
                self.program.args.push("stdio".to_owned());
            }
            _ => {
                self.program.args.push(flag.to_owned());
                self.add_value(flag, context);
            }
        }
    }

    /// Adds a placeholder as the last argument.
    pub fn add_value(&mut self, name: &str, context: &str) {
        self.editable.insert(ValueSlot::Argument {
            index: self.program.args.len(),
            name: name.to_owned(),
        });
        self.program.args.push(first_value(name, context));
        self.supplied.push(name.to_owned());
    }

    /// Adds a fixed word, such as a subcommand, as the last argument.
    pub fn add_word(&mut self, word: &str) {
        self.program.args.push(word.to_owned());
        self.supplied.push(word.to_owned());
    }
}
