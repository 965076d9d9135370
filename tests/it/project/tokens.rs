//! Splits Rust source into tokens, and finds the paths among them.

use std::sync::LazyLock;

use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"//[^\n]*|/\*.*?\*/";
    let raw_string = r####"b?r(?:###".*?"###|##".*?"##|#".*?"#|"[^"]*")"####;
    let string = r#""(?:\\.|[^"\\])*""#;
    let character = r"'(?:\\.[^']*|[^'\\])'";
    let skipped = [comment, raw_string, string, character].join("|");
    Regex::new(&format!(r"(?s){skipped}|(?<token>\w+|::|\S)")).unwrap()
});

/// The words and punctuation of some source, without its comments, strings and characters.
pub fn tokenise(source: &str) -> Vec<String> {
    TOKEN
        .captures_iter(source)
        .filter_map(|found| found.name("token"))
        .map(|token| token.as_str().to_owned())
        .collect()
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// Splits a module's tokens into its items. An item ends with a `;` or a `}` outside all brackets.
pub fn items(tokens: &[String]) -> Vec<&[String]> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        match token.as_str() {
            "{" | "(" | "[" => depth += 1,
            "}" | ")" | "]" => depth -= 1,
            _ => {}
        }
        if depth == 0 && (token == ";" || token == "}") {
            items.push(&tokens[start..=index]);
            start = index + 1;
        }
    }
    items
}

/// A path as it is written, such as `super::files::Day`.
pub struct WrittenPath {
    pub segments: Vec<String>,
    /// The name that a `use` gives it. `None` for a path that is written inline.
    pub imported_as: Option<String>,
}

/// Every path in a `use`, with its groups spelled out, and every inline path of two or more segments.
pub fn paths(tokens: &[String]) -> Vec<WrittenPath> {
    let mut reader = PathReader {
        rest: tokens,
        is_import: false,
        found: Vec::new(),
    };
    while let [first, rest @ ..] = reader.rest {
        reader.is_import = first == "use";
        let starts_path = is_word(first) && rest.first().is_some_and(|next| next == "::");
        if !starts_path {
            reader.rest = rest;
        }
        if starts_path || reader.is_import {
            reader.read_tree(Vec::new());
        }
    }
    reader.found
}

struct PathReader<'a> {
    rest: &'a [String],
    is_import: bool,
    found: Vec<WrittenPath>,
}

impl PathReader<'_> {
    /// Reads `a::b`, `a::b as c` or `a::{…}`, which goes on from these segments.
    fn read_tree(&mut self, mut segments: Vec<String>) {
        while let Some(word) = self.take_if(is_word) {
            segments.push(word);
            if !self.skip("::") {
                break;
            }
        }
        if self.is_import && self.skip("{") {
            self.read_group(&segments);
            return;
        }
        self.skip("*");
        if segments.len() > 1 && segments.last().unwrap() == "self" {
            segments.pop();
        }
        let imported_as = if !self.is_import {
            None
        } else if self.skip("as") {
            self.take_if(is_word)
        } else {
            segments.last().cloned()
        };
        self.found.push(WrittenPath {
            segments,
            imported_as,
        });
    }

    /// Reads the rest of `{a, b::c}`.
    fn read_group(&mut self, prefix: &[String]) {
        while !self.skip("}") {
            self.read_tree(prefix.to_vec());
            if !self.skip(",") {
                self.skip("}");
                return;
            }
        }
    }

    fn skip(&mut self, expected: &str) -> bool {
        self.take_if(|token| token == expected).is_some()
    }

    fn take_if(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        let (first, rest) = self.rest.split_first()?;
        if !is_wanted(first) {
            return None;
        }
        self.rest = rest;
        Some(first.clone())
    }
}
