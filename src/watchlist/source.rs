//! A config file's text, in whatever encoding an editor saved it, and its syntax tree.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use jsonc_parser::ast::Value;
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::error::{SourceLocation, WatchlistError};
use super::syntax::{ConfigLanguage, SyntaxMistake, toml, yaml};

const MAX_BYTES: u64 = 16 << 20;

pub struct Source {
    path: PathBuf,
    text: String,
    pub(super) language: ConfigLanguage,
    /// The byte offset at which each line starts.
    line_starts: Vec<usize>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, WatchlistError> {
        let bytes = read_limited(path).map_err(|source| WatchlistError::Unreadable {
            path: path.to_owned(),
            source,
        })?;
        Ok(Self::new(path, Self::decode(&bytes)))
    }

    pub fn new(path: &Path, text: String) -> Self {
        let mut line_starts = vec![0];
        line_starts.extend(text.match_indices('\n').map(|(offset, _)| offset + 1));
        Self {
            path: path.to_owned(),
            language: ConfigLanguage::of(path, &text),
            text,
            line_starts,
        }
    }

    /// Reads UTF-8 or UTF-16, with or without a byte-order mark, or else the Windows code page.
    pub fn decode(bytes: &[u8]) -> String {
        // A config starts with an ASCII character, one of whose two bytes is zero in UTF-16.
        let guess: &'static Encoding = match bytes {
            [1..=255, 0, ..] => UTF_16LE,
            [0, 1..=255, ..] => UTF_16BE,
            _ if std::str::from_utf8(bytes).is_ok() => UTF_8,
            _ => WINDOWS_1252,
        };
        // A byte-order mark overrides the guess.
        let (text, _encoding, _had_errors) = guess.decode(bytes);
        text.into_owned()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line and column of a byte offset.
    pub(super) fn location(&self, offset: usize) -> SourceLocation {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        let line_start = self.line_starts[line - 1];
        let before = self.text.get(line_start..offset).unwrap_or_default();
        SourceLocation {
            file: self.path.clone(),
            line,
            column: before.chars().count() + 1,
        }
    }

    /// Standard JSON, plus the comments and trailing commas that editors allow.
    pub fn dialect() -> ParseOptions {
        ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        }
    }

    pub(super) fn syntax_tree(&self) -> Result<Value<'_>, WatchlistError> {
        let at_its_place = |mistake| self.explain(mistake);
        let tree = match self.language {
            ConfigLanguage::Json => {
                parse_to_ast(&self.text, &CollectOptions::default(), &Self::dialect())
                    .map_err(|error| self.syntax_error(&error))?
                    .value
            }
            ConfigLanguage::Toml => Some(toml::parse(&self.text).map_err(at_its_place)?),
            ConfigLanguage::Yaml => yaml::parse(&self.text).map_err(at_its_place)?,
        };
        tree.ok_or_else(|| {
            self.location(0)
                .invalid(r#"the file is empty. Write {"mcpServers": {NAME: ENTRY}}"#)
        })
    }

    /// Names the two accidents of pasting, for which a parser's own message is no help.
    fn explain(&self, mistake: SyntaxMistake) -> WatchlistError {
        if self.text.trim_start().starts_with("```") {
            let problem = "remove the Markdown fence around the snippet";
            return self.location(0).invalid(problem);
        }
        let mut problem = mistake.problem;
        if let Some(offset) = self.text.find('\u{a0}') {
            let line = self.location(offset).line;
            problem += &format!(". Line {line} has a no-break space; replace it with a plain one");
        }
        self.location(mistake.offset).invalid(problem)
    }

    /// Suggests a fix, going by the character at which parsing stopped.
    fn syntax_error(&self, error: &ParseError) -> WatchlistError {
        let offset = error.range().start;
        let rest = self.text.get(offset..).unwrap_or_default();
        let fix = match rest.chars().next() {
            Some('<' | '=' | '>') => "Finish resolving the merge conflict",
            Some('`') => "Remove the Markdown fence around the snippet",
            Some('“' | '”' | '\'') => "Use straight double quotes",
            _ => "Fix the JSON there; comments and trailing commas are allowed",
        };
        self.location(offset)
            .invalid(format!("{}. {fix}", error.kind()))
    }
}

fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = File::open(path)?;
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        let megabytes = MAX_BYTES >> 20;
        return Err(io::Error::other(format!(
            "it is larger than {megabytes} MB"
        )));
    }
    Ok(bytes)
}
