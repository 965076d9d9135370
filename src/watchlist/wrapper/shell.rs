//! Splits a shell line into its commands, without running anything.
//!
//! This is not a whole shell. It reads enough to tell a plain list of commands from anything else,
//! and to find every command that the line names. A variable comes out as `${NAME}`.

use std::iter::Peekable;
use std::str::Chars;

/// How deep `$(…)` is followed.
const MAX_NESTING: usize = 8;

#[derive(Default)]
pub struct ShellLine {
    /// The words of each command, including the commands inside `$(…)`.
    pub commands: Vec<Vec<String>>,
    /// Whether the line does more than run its commands in turn: it has a pipe, a condition, a
    /// background job, a substitution, an open quote, or a redirection of anything but stderr.
    pub is_compound: bool,
}

impl ShellLine {
    pub fn parse(text: &str) -> Self {
        parse_nested(text, 0)
    }
}

fn parse_nested(text: &str, depth: usize) -> ShellLine {
    let mut lexer = ShellLexer {
        rest: text.chars().peekable(),
        depth,
        line: ShellLine::default(),
        words: Vec::new(),
        word: None,
        is_redirection_target: false,
    };
    while let Some(character) = lexer.rest.next() {
        lexer.read(character);
    }
    lexer.end_command();
    lexer.line
}

struct ShellLexer<'a> {
    rest: Peekable<Chars<'a>>,
    depth: usize,
    line: ShellLine,
    /// The finished words of the current command.
    words: Vec<String>,
    /// `None` between words. A pair of quotes makes an empty word.
    word: Option<String>,
    is_redirection_target: bool,
}

impl ShellLexer<'_> {
    fn read(&mut self, character: char) {
        match character {
            ' ' | '\t' | '\r' => self.end_word(),
            '\n' | ';' => self.end_command(),
            '&' if self.skip('&') => self.end_command(),
            '&' | '|' | '(' | ')' => {
                self.line.is_compound = true;
                self.end_command();
            }
            '<' | '>' => self.read_redirection(),
            '#' if self.word.is_none() => while self.rest.next_if(|c| *c != '\n').is_some() {},
            '~' if self.word.is_none() && self.is_at_end_of_path_part() => self.push("${userHome}"),
            '\\' => self.read_escape(),
            '\'' => {
                let text = self.take_until('\'');
                self.push(&text);
            }
            '"' => self.read_double_quoted(),
            _ => self.read_expandable(character),
        }
    }

    /// Reads a character that means the same inside double quotes as outside.
    fn read_expandable(&mut self, character: char) {
        match character {
            '$' => self.read_dollar(),
            '`' => {
                let inner = self.take_until('`');
                self.add_substitution(&inner);
            }
            _ => self.word.get_or_insert_default().push(character),
        }
    }

    fn read_escape(&mut self) {
        match self.rest.next() {
            Some('\n') | None => {}
            Some(escaped) => self.word.get_or_insert_default().push(escaped),
        }
    }

    fn read_double_quoted(&mut self) {
        self.push("");
        while let Some(character) = self.rest.next() {
            match character {
                '"' => return,
                '\\' if matches!(self.rest.peek(), Some('"' | '\\' | '$' | '`' | '\n')) => {
                    self.read_escape();
                }
                _ => self.read_expandable(character),
            }
        }
        self.line.is_compound = true;
    }

    fn read_dollar(&mut self) {
        if self.skip('(') {
            let inner = self.take_enclosed('(', ')');
            self.add_substitution(&inner);
            return;
        }
        let mut name = String::new();
        if self.skip('{') {
            name = self.take_enclosed('{', '}');
        } else if let Some(position) = self.rest.next_if(|c| c.is_ascii_digit() || *c == '@') {
            name.push(position);
        } else {
            while let Some(next) = self
                .rest
                .next_if(|c| c.is_ascii_alphanumeric() || *c == '_')
            {
                name.push(next);
            }
        }
        match name.as_str() {
            "" => self.push("$"),
            "HOME" => self.push("${userHome}"),
            "PWD" => self.push("${workspaceFolder}"),
            _ => self.push(&format!("${{{name}}}")),
        }
    }

    /// Where stderr goes makes no difference to what a server lists.
    fn read_redirection(&mut self) {
        if self.word.as_deref() == Some("2") {
            self.word = None;
        } else {
            self.line.is_compound = true;
            self.end_word();
        }
        while self.rest.next_if(|c| "<>&".contains(*c)).is_some() {}
        self.is_redirection_target = true;
    }

    fn add_substitution(&mut self, inner: &str) {
        self.line.is_compound = true;
        self.push("");
        if self.depth < MAX_NESTING {
            let nested = parse_nested(inner, self.depth + 1);
            self.line.commands.extend(nested.commands);
        }
    }

    fn take_until(&mut self, close: char) -> String {
        let mut text = String::new();
        for character in self.rest.by_ref() {
            if character == close {
                return text;
            }
            text.push(character);
        }
        self.line.is_compound = true;
        text
    }

    /// The text up to the bracket that closes the one just read.
    fn take_enclosed(&mut self, open: char, close: char) -> String {
        let mut text = String::new();
        let mut open_brackets = 1;
        for character in self.rest.by_ref() {
            if character == open {
                open_brackets += 1;
            } else if character == close {
                open_brackets -= 1;
            }
            if open_brackets == 0 {
                return text;
            }
            text.push(character);
        }
        self.line.is_compound = true;
        text
    }

    fn is_at_end_of_path_part(&mut self) -> bool {
        matches!(self.rest.peek(), None | Some('/' | ' '))
    }

    fn skip(&mut self, expected: char) -> bool {
        self.rest.next_if_eq(&expected).is_some()
    }

    fn push(&mut self, text: &str) {
        self.word.get_or_insert_default().push_str(text);
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else {
            return;
        };
        if !self.is_redirection_target {
            self.words.push(word);
        }
        self.is_redirection_target = false;
    }

    fn end_command(&mut self) {
        self.end_word();
        self.is_redirection_target = false;
        if !self.words.is_empty() {
            self.line.commands.push(std::mem::take(&mut self.words));
        }
    }
}
