//! A program with the changes that repair has made to it. Every change passes through here, and
//! what is not a plain name or word is refused.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::probe::TooNewSdk;
use crate::text::pattern;
use crate::watchlist::launcher::{Ecosystem, Launch, forward_variable, recognise};
use crate::watchlist::placeholder::is_settable;
use crate::watchlist::{PLACEHOLDER_REFERENCE, Program};

const MAX_NAMES_PER_FIX: usize = 12;

static PLAIN_FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^--?[A-Za-z][A-Za-z0-9_-]{0,40}$"));
static PLAIN_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,80}$"));

/// Where the names of a change come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum HintSource {
    #[default]
    #[strum(to_string = "output")]
    Output,
    #[strum(to_string = "executables")]
    Executables,
    #[strum(to_string = "server.json")]
    ServerJson,
    #[strum(to_string = "README")]
    Readme,
    #[strum(to_string = "code")]
    Code,
}

/// A value that repair may change.
#[derive(Debug, Clone, PartialEq)]
pub enum ValueSlot {
    Variable(String),
    Argument {
        /// Among the added arguments.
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

#[derive(Clone)]
struct AddedArgument {
    name: String,
    /// Whether the name is written before the value. A positional argument's is not.
    is_flag: bool,
    value: Option<String>,
}

#[derive(Clone)]
pub struct Draft {
    /// As the maintainer wrote it.
    given: Program,
    /// The words that start the package's executable, in place of its default one.
    executable: Vec<String>,
    /// By the SDK's name.
    sdk_limits: BTreeMap<&'static str, String>,
    subcommands: Vec<String>,
    arguments: Vec<AddedArgument>,
    /// Those that were added, and the entry's bare placeholders. Any other is the maintainer's.
    variables: BTreeMap<String, String>,
    /// The names of what the latest fix has added or changed.
    pub supplied: Vec<String>,
    pub source: HintSource,
}

impl Draft {
    pub fn new(given: Program) -> Self {
        let mut variables = given.env.clone();
        variables.retain(|_, value| value == PLACEHOLDER_REFERENCE);
        Self {
            given,
            executable: Vec::new(),
            sdk_limits: BTreeMap::new(),
            subcommands: Vec::new(),
            arguments: Vec::new(),
            variables,
            supplied: Vec::new(),
            source: HintSource::Output,
        }
    }

    /// A copy for one more fix.
    pub fn next(&self, source: HintSource) -> Self {
        Self {
            supplied: Vec::new(),
            source,
            ..self.clone()
        }
    }

    pub fn program(&self) -> Program {
        let mut program = self.given.clone();
        program.env.extend(self.variables.clone());
        if let Some(operand) = self.operand() {
            let words = self.launcher_words(&operand);
            program.args.splice(operand.index..=operand.index, words);
        }
        for name in self.variables.keys() {
            if !self.given.env.contains_key(name) {
                forward_variable(&program.command, &mut program.args, name);
            }
        }
        program.args.extend(self.subcommands.iter().cloned());
        for argument in &self.arguments {
            if argument.is_flag {
                program.args.push(argument.name.clone());
            }
            program.args.extend(argument.value.clone());
        }
        program
    }

    /// What takes the place of the launcher's operand.
    fn launcher_words(&self, operand: &LauncherOperand) -> Vec<String> {
        let mut words = Vec::new();
        for requirement in self.sdk_limits.values() {
            words.extend(["--with".to_owned(), requirement.clone()]);
        }
        if !self.executable.is_empty() {
            let is_npm = operand.ecosystem == Ecosystem::Npm;
            words.push(if is_npm { "--package" } else { "--from" }.to_owned());
        }
        words.push(self.given.args[operand.index].clone());
        words.extend(self.executable.iter().cloned());
        words
    }

    /// `None` unless the entry runs `npx` or `uvx` itself, whose options are known.
    fn operand(&self) -> Option<LauncherOperand> {
        if !matches!(self.given.command.as_str(), "npx" | "uvx") {
            return None;
        }
        let launch = recognise(&self.given.command, &self.given.args).ok()?;
        let Launch::Package { spec, args, .. } = launch else {
            return None;
        };
        let index = self.given.args.len().checked_sub(args.len() + 1)?;
        let options = &self.given.args[..index];
        if options.iter().any(|option| option == "--") {
            return None;
        }
        let package_options: &[&str] = match self.given.command.as_str() {
            "npx" => &["-p", "--package"],
            _ => &["--from"],
        };
        let mut option_names = options.iter().filter_map(|word| word.split('=').next());
        Some(LauncherOperand {
            ecosystem: spec.ecosystem,
            index,
            is_package: !option_names.any(|name| package_options.contains(&name)),
        })
    }

    pub fn runs_package(&self) -> bool {
        let launch = recognise(&self.given.command, &self.given.args);
        matches!(launch, Ok(Launch::Package { .. }))
    }

    pub fn limit_sdk(&mut self, sdk: &TooNewSdk) {
        let operand = self.operand();
        if operand.is_some_and(|operand| operand.ecosystem == Ecosystem::Pypi) {
            let requirement = sdk.older_requirement();
            self.supplied.push(format!("--with '{requirement}'"));
            self.sdk_limits.insert(sdk.package, requirement);
        }
    }

    /// An executable that the entry names is left alone.
    pub fn set_executable(&mut self, name: &str) {
        if self.can_choose_executable() && PLAIN_NAME.is_match(name) {
            self.executable = vec![name.to_owned()];
            self.supplied.push(name.to_owned());
        }
    }

    pub fn set_python_module(&mut self, module: &str) {
        if self.can_choose_executable() && PLAIN_NAME.is_match(module) {
            self.executable = ["python", "-m", module].map(str::to_owned).to_vec();
            self.supplied.push(self.executable.join(" "));
        }
    }

    fn can_choose_executable(&self) -> bool {
        self.executable.is_empty() && self.operand().is_some_and(|operand| operand.is_package)
    }

    pub fn slots(&self) -> Vec<ValueSlot> {
        let mut slots: Vec<ValueSlot> = Vec::new();
        slots.extend(self.variables.keys().cloned().map(ValueSlot::Variable));
        for (index, argument) in self.arguments.iter().enumerate() {
            if argument.value.is_some() {
                let name = argument.name.clone();
                slots.push(ValueSlot::Argument { index, name });
            }
        }
        slots
    }

    pub fn value(&self, slot: &ValueSlot) -> Option<&str> {
        match slot {
            ValueSlot::Variable(name) => self.variables.get(name).map(String::as_str),
            ValueSlot::Argument { index, .. } => self.arguments.get(*index)?.value.as_deref(),
        }
    }

    pub fn replace_value(&mut self, slot: &ValueSlot, new_value: &str) {
        let value = match slot {
            ValueSlot::Variable(name) => self.variables.get_mut(name),
            ValueSlot::Argument { index, .. } => self.arguments[*index].value.as_mut(),
        };
        if let Some(value) = value
            && value != new_value
        {
            *value = new_value.to_owned();
            self.supplied.push(slot.name().to_owned());
        }
    }

    fn has_room(&self) -> bool {
        self.supplied.len() < MAX_NAMES_PER_FIX
    }

    pub fn can_add_variable(&self, name: &str) -> bool {
        let is_set = self.given.env.contains_key(name) || self.variables.contains_key(name);
        is_settable(name) && !is_set
    }

    /// Here and below, the value comes from `values`.
    pub fn set_variable(&mut self, name: &str, value: String) {
        if self.can_add_variable(name) && self.has_room() {
            self.variables.insert(name.to_owned(), value);
            self.supplied.push(name.to_owned());
        }
    }

    /// Whether it has this argument, as a word or as `--flag=value`.
    pub fn has_argument(&self, name: &str) -> bool {
        let mut words = self.given.args.iter().chain(&self.subcommands);
        words.any(|word| word.split('=').next() == Some(name))
            || self.arguments.iter().any(|added| added.name == name)
    }

    pub fn has_positional_value(&self) -> bool {
        self.arguments.iter().any(|added| !added.is_flag)
    }

    pub fn add_flag(&mut self, flag: &str, value: Option<String>) {
        if PLAIN_FLAG.is_match(flag) {
            self.add_argument(AddedArgument {
                name: flag.to_owned(),
                is_flag: true,
                value,
            });
        }
    }

    pub fn add_positional(&mut self, name: &str, value: String) {
        self.add_argument(AddedArgument {
            name: name.to_owned(),
            is_flag: false,
            value: Some(value),
        });
    }

    fn add_argument(&mut self, argument: AddedArgument) {
        if !self.has_argument(&argument.name) && self.has_room() {
            self.supplied.push(argument.name.clone());
            self.arguments.push(argument);
        }
    }

    /// It goes before the arguments that were added.
    pub fn add_subcommand(&mut self, word: &str) {
        if PLAIN_NAME.is_match(word) && !self.has_argument(word) && self.has_room() {
            self.subcommands.push(word.to_owned());
            self.supplied.push(word.to_owned());
        }
    }
}

/// The first word after a launcher's options.
struct LauncherOperand {
    ecosystem: Ecosystem,
    /// In the program's arguments.
    index: usize,
    /// Otherwise it is an executable, and an option names the package.
    is_package: bool,
}
