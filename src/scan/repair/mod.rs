//! Reads what a server printed as it refused to start, and gives it placeholders for what it names.
//!
//! That text is a stranger's. It chooses only names: of variables that steer no runtime, and of arguments, which
//! go after the entry's own. Every value is made here.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::capture::Status;
use crate::text::pattern;
use crate::watchlist::credentials::{names_a_secret, redact};
use crate::watchlist::placeholder::{Shape, is_settable};
use crate::watchlist::{PLACEHOLDER, PLACEHOLDER_REFERENCE, Program, Target};

const MAX_NAMES_A_ROUND: usize = 12;
/// The only subcommands that are ever tried, the likeliest first.
const SERVING_VERBS: [&str; 6] = ["stdio", "serve", "mcp", "server", "start", "run"];

macro_rules! patterns {
    ($($name:ident = $source:literal;)*) => { $(static $name: LazyLock<Regex> = LazyLock::new(|| pattern($source));)* };
}

patterns! {
    COMPLAINT = r"(?i)missing|required|requires|not (?:set|found|provided|defined|configured|specified|valid|an? valid)|must|please|invalid|provide|specify|\bpass\b|KeyError|\bno\b|\bset\b|unset|undefined|empty|needs?\b|expected|should|malformed";
    ASIDE = r"(?i)\boptional\b|\bdefault(?:s|ing)?\b|\bwarn(?:ing)?\b|deprecat";
    VARIABLE = r#"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|(?:(?i:variables?|KeyError):? ['"`$]?|env\.)(?<after>[A-Z][A-Z0-9]{2,})\b|\b(?<before>[A-Z][A-Z0-9]{2,})['"`]? (?:env|is (?:required|not set|missing)|must be set)"#;
    NOT_A_VARIABLE = r"^(?:ERR_|MODULE_NOT_FOUND|EAI_|YOUR_|(?:MCP|API|URL|JSON|HTTP)$)";
    PYDANTIC_FIELD = r"(?m)^([A-Za-z]\w*)\n\s*Field required";
    FLAG = r"(?:^|[^\w-])(--[a-z][A-Za-z0-9_-]{0,40})";
    OPTION_ROW = r"^(?:-\w, +)?--?[a-z]";
    REQUIRED_ROW = r"(?i)[\[(]required[\])]";
    POSITIONAL = r#"(?i)missing (?:required )?argument:? ['"<]?(?<a>[a-z][\w-]*)|arguments are required: (?<b>[a-z][\w-]*(?:, [a-z][\w-]*)*)|(?:provide|specify|pass) (?:an? |the )?(?<c>[\w -]{1,40}?) as (?:an? |the )?(?:first )?(?:command[- ]line )?arg"#;
    USAGE = r"(?im)^\W*usage:?\s+(.*)";
    OPTIONAL_PART = r"\[[^\[\]]*\]";
    OPERAND = r"(?:(?<flag>--[a-z][\w-]{0,40})[ =])?<(?<name>[A-Za-z][\w -]*)>";
    COMMANDS = r"(?i)\bcommands?\b|\{\w+(?:,[\w-]+)+\}";
    COMMAND_CHOICE = r"[{<(]([\w-]+(?:[,|] ?[\w-]+)+)[}>)]";
    PREFIX = r#"(?i)(?:(?:start|begin)(?:s|n?ing)? with|prefix(?:ed)?(?: with| of|:)?)(?: the prefix)? +['"`]?([A-Za-z][A-Za-z0-9_-]{0,14}[_-]|[A-Za-z][A-Za-z0-9]{0,5}['"`])"#;
    WANTS_URL = r"(?i)\b(?:ur[li]|connection string)\b|_URL\b|(?:with|like) \W?[a-z]+://";
    WANTS_NUMBER = r"(?i)\b(?:number|integer|numeric|int|float|NaN)\b";
    WANTS_PATH = r"(?i)\b(?:directory|folder|path)\b";
    WANTS_BOOLEAN = r"(?i)\bboolean\b|true or false";
    MISSHAPEN = r"(?i)invalid|not (?:an? )?valid|must|should|expected|malformed|does not exist|not a directory";
}

/// Where an entry holds a value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Variable(String),
    /// The index of the value, and what the server calls it.
    Argument(usize, String),
}

impl Slot {
    fn name(&self) -> &str {
        let (Slot::Variable(name) | Slot::Argument(_, name)) = self;
        name
    }

    fn value<'p>(&self, program: &'p mut Program) -> Option<&'p mut String> {
        match self {
            Slot::Variable(name) => program.env.get_mut(name),
            Slot::Argument(index, _) => program.args.get_mut(*index),
        }
    }
}

/// One candidate's repairs so far.
#[derive(Default)]
pub struct Repair {
    /// What may be reshaped. A value that the maintainer wrote is never touched, unless it is the bare placeholder.
    ours: BTreeSet<Slot>,
    tried: Vec<Program>,
}

impl Repair {
    /// Changes the program and returns the names of what it was given, or leaves it where there is nothing to try.
    pub fn mend(
        &mut self,
        program: &mut Program,
        status: Status,
        printed: &str,
    ) -> Option<Vec<String>> {
        use Status::*;
        if !matches!(
            status,
            NeedsCredentials | PrintedUsage | Crashed | ProtocolError | Timeout | StartedHttpServer
        ) {
            return None;
        }
        let bare = program
            .env
            .iter()
            .filter(|(_, value)| *value == PLACEHOLDER_REFERENCE);
        self.ours
            .extend(bare.map(|(name, _)| Slot::Variable(name.clone())));
        self.tried.push(program.clone());

        type Step = fn(&mut Repair, &mut Program, &Printed) -> Vec<String>;
        let steps: &[Step] = match status {
            StartedHttpServer => &[Self::select_stdio],
            _ => &[
                Self::reshape,
                Self::add_variables,
                Self::add_flags,
                Self::add_operands,
                Self::add_verb,
            ],
        };
        let printed = Printed::new(printed);
        steps.iter().find_map(|step| {
            let (mut mended, before) = (program.clone(), self.ours.clone());
            let supplied = step(self, &mut mended, &printed);
            let loads = redact(&mut Target::Program(mended.clone())).is_empty();
            if self.tried.contains(&mended) || !loads {
                self.ours = before;
                return None;
            }
            *program = mended;
            Some(supplied)
        })
    }

    fn reshape(&mut self, program: &mut Program, printed: &Printed) -> Vec<String> {
        let mut reshaped = Vec::new();
        for complaint in printed
            .complaints
            .iter()
            .filter(|line| MISSHAPEN.is_match(line))
        {
            let Some(shape) = shape_asked(complaint) else {
                continue;
            };
            let named: Vec<&Slot> = self
                .ours
                .iter()
                .filter(|slot| mentions(complaint, slot.name()))
                .collect();
            // "Invalid URL" names nothing, and is about a value that is not one yet.
            let is_meant = |slot: &&Slot| match named.is_empty() {
                true => {
                    variables(complaint).next().is_none()
                        && names_a_secret(slot.name()) == matches!(shape, Shape::Key(_))
                }
                false => named.contains(slot),
            };
            for slot in self.ours.iter().filter(is_meant) {
                let may_change =
                    |value: &&mut String| !named.is_empty() || *value == PLACEHOLDER_REFERENCE;
                if let Some(value) = slot
                    .value(program)
                    .filter(may_change)
                    .filter(|value| **value != shape.value())
                {
                    *value = shape.value();
                    reshaped.push(slot.name().to_owned());
                }
            }
        }
        reshaped
    }

    fn add_variables(&mut self, program: &mut Program, printed: &Printed) -> Vec<String> {
        let mut named = Vec::new();
        for line in &printed.complaints {
            let new = variables(line)
                .filter(|name| is_settable(name) && !program.env.contains_key(*name));
            named.extend(
                new.take(names_wanted(line))
                    .map(|name| (name.to_owned(), &**line)),
            );
        }
        let fields = PYDANTIC_FIELD
            .captures_iter(printed.text)
            .map(|found| (found[1].to_uppercase(), ""));
        let mut added = Vec::new();
        for (name, line) in named.into_iter().chain(fields) {
            if is_settable(&name)
                && !program.env.contains_key(&name)
                && added.len() < MAX_NAMES_A_ROUND
            {
                program
                    .env
                    .insert(name.clone(), first_shape(&name, line).value());
                self.ours.insert(Slot::Variable(name.clone()));
                added.push(name);
            }
        }
        added
    }

    fn add_flags(&mut self, program: &mut Program, printed: &Printed) -> Vec<String> {
        let marked = printed
            .text
            .lines()
            .filter(|line| REQUIRED_ROW.is_match(line));
        let mut added = Vec::new();
        for line in printed.complaints.iter().map(String::as_str).chain(marked) {
            let flags = FLAG.captures_iter(line).map(|found| found[1].to_owned());
            let is_new = |flag: &String| {
                !["--help", "--version"].contains(&&**flag) && !has_flag(program, flag)
            };
            let mut new: Vec<String> = flags
                .filter(is_new)
                .take(names_wanted(line).min(MAX_NAMES_A_ROUND - added.len()))
                .collect();
            new.dedup();
            added.extend(
                new.iter()
                    .map(|flag| self.add_argument(program, Some(flag), flag, line)),
            );
        }
        added
    }

    fn add_operands(&mut self, program: &mut Program, printed: &Printed) -> Vec<String> {
        let mut wanted: Vec<(Option<String>, String)> = Vec::new();
        if let Some(found) = POSITIONAL.captures(printed.text) {
            let names = found
                .iter()
                .skip(1)
                .flatten()
                .flat_map(|names| names.as_str().split(", "));
            wanted.extend(names.map(|name| (None, name.to_owned())));
        } else if let Some(usage) = USAGE.captures(printed.text) {
            let required = OPTIONAL_PART.replace_all(&usage[1], "");
            let operand = |found: regex::Captures| {
                (
                    found.name("flag").map(|flag| flag.as_str().to_owned()),
                    found["name"].to_owned(),
                )
            };
            wanted.extend(OPERAND.captures_iter(&required).map(operand));
        }
        wanted.retain(|(flag, name)| {
            let is_given = self.ours.iter().any(|slot| slot.name() == name)
                || flag.as_ref().is_some_and(|flag| has_flag(program, flag));
            !is_given
                && !["command", "subcommand", "cmd", "options"].contains(&&*name.to_lowercase())
        });
        wanted.truncate(MAX_NAMES_A_ROUND);
        wanted
            .iter()
            .map(|(flag, name)| self.add_argument(program, flag.as_deref(), name, printed.text))
            .collect()
    }

    fn add_argument(
        &mut self,
        program: &mut Program,
        flag: Option<&str>,
        name: &str,
        context: &str,
    ) -> String {
        let name = flag.unwrap_or(name);
        program.args.extend(flag.map(str::to_owned));
        match name {
            "--stdio" => {}
            "--transport" => program.args.push("stdio".into()),
            _ => {
                self.ours
                    .insert(Slot::Argument(program.args.len(), name.to_owned()));
                program.args.push(first_shape(name, context).value());
            }
        }
        name.to_owned()
    }

    /// A program that only lists its commands wants the one that serves.
    fn add_verb(&mut self, program: &mut Program, printed: &Printed) -> Vec<String> {
        let rows = printed
            .text
            .lines()
            .filter(|row| row.starts_with([' ', '\t']));
        let mut offered: Vec<&str> = rows
            .filter_map(|row| row.split_whitespace().next())
            .collect();
        let choices = COMMAND_CHOICE
            .captures_iter(printed.text)
            .filter_map(|found| found.get(1));
        offered.extend(choices.flat_map(|choice| choice.as_str().split([',', '|', ' '])));
        let is_new =
            |verb: &&str| offered.contains(verb) && !program.args.iter().any(|arg| arg == verb);
        let verb = SERVING_VERBS
            .into_iter()
            .find(is_new)
            .filter(|_| COMMANDS.is_match(printed.text));
        program.args.extend(verb.map(str::to_owned));
        verb.into_iter().map(str::to_owned).collect()
    }

    fn select_stdio(&mut self, program: &mut Program, printed: &Printed) -> Vec<String> {
        let is_offered = |flag: &&str| printed.text.contains(flag) && !has_flag(program, flag);
        let flag = ["--stdio", "--transport"].into_iter().find(is_offered);
        flag.into_iter()
            .map(|flag| self.add_argument(program, Some(flag), flag, ""))
            .collect()
    }
}

struct Printed<'a> {
    text: &'a str,
    /// The lines that ask for something, leaving out a usage text's rows and mere warnings.
    complaints: Vec<String>,
}

impl<'a> Printed<'a> {
    fn new(text: &'a str) -> Self {
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let (mut complaints, mut is_listing, mut in_usage) = (Vec::new(), false, false);
        for (at, (line, untrimmed)) in lines.iter().zip(text.lines()).enumerate() {
            in_usage |= USAGE.is_match(line);
            // A name may stand on a line of its own, in a list under its complaint or above it.
            let unmarked = line.trim_start_matches(['-', '*', '•', ' ', '"', '\'']);
            let is_item = variables(line)
                .next()
                .is_some_and(|name| unmarked.starts_with(name));
            let next = lines
                .get(at + 1)
                .filter(|next| is_item && !line.contains(' ') && COMPLAINT.is_match(next));
            let is_row = in_usage && !is_listing && untrimmed.starts_with([' ', '\t']);
            let is_help =
                is_row || OPTION_ROW.is_match(line) && line.contains("  ") || USAGE.is_match(line);
            is_listing = !is_help
                && (COMPLAINT.is_match(line) || is_listing && (is_item || line.is_empty()));
            if (is_listing || next.is_some()) && !ASIDE.is_match(line) {
                complaints.push(format!("{line} {}", next.unwrap_or(&"")).replace(PLACEHOLDER, ""));
            }
        }
        Self { text, complaints }
    }
}

fn variables(line: &str) -> impl Iterator<Item = &str> {
    let names = VARIABLE
        .captures_iter(line)
        .filter_map(|found| found.iter().flatten().last());
    names
        .map(|name| name.as_str())
        .filter(|name| !NOT_A_VARIABLE.is_match(name))
}

/// Of alternatives, one is tried a round: a server may refuse to have two.
fn names_wanted(complaint: &str) -> usize {
    if complaint.contains(" or ") {
        1
    } else {
        MAX_NAMES_A_ROUND
    }
}

fn mentions(line: &str, name: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    line.split(|c| !is_part(c))
        .any(|word| word.eq_ignore_ascii_case(name))
}

fn has_flag(program: &Program, flag: &str) -> bool {
    program
        .args
        .iter()
        .any(|arg| arg.split('=').next() == Some(flag))
}

fn first_shape(name: &str, context: &str) -> Shape {
    match Shape::of_name(name, context) {
        Shape::Key(_) if names_a_secret(name) => Shape::Key(prefix(context).unwrap_or_default()),
        shape => shape,
    }
}

fn prefix(line: &str) -> Option<String> {
    Some(
        PREFIX.captures(line)?[1]
            .trim_end_matches(['\'', '"', '`'])
            .to_owned(),
    )
    .filter(|prefix| !prefix.starts_with("http"))
}

fn shape_asked(complaint: &str) -> Option<Shape> {
    // A variable called `…_URL` is not a request for one.
    let words = VARIABLE.replace_all(complaint, |found: &regex::Captures| {
        if found[0].starts_with("ERR_") {
            found[0].to_owned()
        } else {
            String::new()
        }
    });
    let shapes = [
        (&WANTS_URL, Shape::url(complaint)),
        (&WANTS_NUMBER, Shape::Number),
        (&WANTS_BOOLEAN, Shape::Boolean),
        (&WANTS_PATH, Shape::Path),
    ];
    let by_word = || {
        shapes
            .into_iter()
            .find(|(words_for, _)| words_for.is_match(&words))
            .map(|(_, shape)| shape)
    };
    prefix(complaint).map(Shape::Key).or_else(by_word)
}

#[cfg(test)]
mod tests;
