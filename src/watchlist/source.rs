//! A config file's text, in whatever encoding an editor saved it, and places in it.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use jsonc_parser::ParseOptions;
use jsonc_parser::ast::Value;

use super::WatchlistError;

const MAX_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, Default)]
pub struct SourceLocation {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl SourceLocation {
    pub fn invalid(&self, problem: impl Into<String>) -> WatchlistError {
        WatchlistError::Invalid {
            place: self.clone(),
            problem: problem.into(),
        }
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, line {}, column {}",
            self.file.display(),
            self.line,
            self.column
        )
    }
}

pub struct Source {
    path: PathBuf,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, WatchlistError> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .and_then(|length| match length as u64 > MAX_BYTES {
                true => Err(std::io::Error::other(format!(
                    "it is larger than {} MB",
                    MAX_BYTES >> 20
                ))),
                false => Ok(Self::new(path, Self::decode(&bytes))),
            })
            .map_err(|source| WatchlistError::Unreadable {
                path: path.to_owned(),
                source,
            })
    }

    pub fn new(path: &Path, text: String) -> Self {
        let line_starts = std::iter::once(0)
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        Self {
            path: path.to_owned(),
            text,
            line_starts,
        }
    }

    /// UTF-8 or UTF-16, with or without a byte-order mark, or else the Windows code page.
    pub fn decode(bytes: &[u8]) -> String {
        let unmarked: &'static Encoding = match bytes {
            [1..=255, 0, ..] => UTF_16LE,
            [0, 1..=255, ..] => UTF_16BE,
            _ if std::str::from_utf8(bytes).is_ok() => UTF_8,
            _ => WINDOWS_1252,
        };
        unmarked.decode(bytes).0.into_owned()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn place(&self, offset: usize) -> SourceLocation {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        let column = self
            .text
            .get(self.line_starts[line - 1]..offset)
            .map_or(0, |before| before.chars().count());
        SourceLocation {
            file: self.path.clone(),
            line,
            column: column + 1,
        }
    }

    /// JSON with the comments and trailing commas that editors allow, and no other liberty.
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

    pub(super) fn tree(&self) -> Result<Value<'_>, WatchlistError> {
        let parsed = jsonc_parser::parse_to_ast(&self.text, &Default::default(), &Self::dialect())
            .map_err(|error| {
                let start = error.range().start;
                let mend = match self.text.get(start..).and_then(|rest| rest.chars().next()) {
                    Some('<' | '=' | '>') => "Finish resolving the merge conflict",
                    Some('`') => "Remove the Markdown fence around the snippet",
                    Some('“' | '”' | '\'') => "Use straight double quotes",
                    _ => "Mend the JSON there; comments and trailing commas are allowed",
                };
                self.place(start)
                    .invalid(format!("{}. {mend}", error.kind()))
            })?;
        parsed.value.ok_or_else(|| {
            self.place(0)
                .invalid(r#"the file is empty. Write {"mcpServers": {NAME: ENTRY}}"#)
        })
    }
}
