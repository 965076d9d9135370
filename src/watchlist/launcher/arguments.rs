//! Reads what follows a launcher: its options, a package or executable, and the server's arguments.
//!
//! Options are allowed by name. An unknown one might change what is installed, so it makes the
//! entry untestable and is never ignored.

use std::sync::LazyLock;

use regex::Regex;

use super::Launch;
use super::ecosystem::{Ecosystem, IGNORED_FLAGS, OptionRole};
use super::error::LaunchError;
use super::spec::{PackageSpec, Requirement};
use crate::text::pattern;

/// `--python` also takes a path, which would let an entry run any program outside the sandbox.
static PYTHON_VERSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:python|cpython[@-]?)?[0-9<>=~][0-9.<>=,]*$"));

pub fn read(ecosystem: Ecosystem, words: &[String]) -> Result<Launch, LaunchError> {
    let mut options = LauncherOptions::new(ecosystem);
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            let server_args = words.map(str::to_owned).collect();
            return options.into_launch(word, server_args);
        }
        let (option, attached_value) = match word.split_once('=') {
            Some((option, value)) => (option, Some(value)),
            None => (word, None),
        };
        if option == "--" || IGNORED_FLAGS.contains(&option) {
            continue;
        }
        let Some(role) = ecosystem.option_role(option) else {
            return Err(LaunchError::UnknownOption(option.to_owned()));
        };
        let value = match attached_value {
            Some(value) => value,
            None => words.next().ok_or(LaunchError::NoPackage)?,
        };
        options.add(option, role, value)?;
    }
    Err(LaunchError::NoPackage)
}

/// The options that have been read so far.
struct LauncherOptions {
    ecosystem: Ecosystem,
    packages: Vec<Requirement>,
    extra_packages: Vec<Requirement>,
    python: Option<String>,
    passed_on: Vec<String>,
}

impl LauncherOptions {
    fn new(ecosystem: Ecosystem) -> Self {
        Self {
            ecosystem,
            packages: Vec::new(),
            extra_packages: Vec::new(),
            python: None,
            passed_on: Vec::new(),
        }
    }

    fn add(&mut self, option: &str, role: OptionRole, value: &str) -> Result<(), LaunchError> {
        match role {
            OptionRole::Package => {
                let requirement = Requirement::parse(self.ecosystem, value)?;
                self.packages.push(requirement);
            }
            OptionRole::ExtraPackages => {
                for text in split_requirements(value) {
                    let requirement = Requirement::parse(self.ecosystem, text)?;
                    self.extra_packages.push(requirement);
                }
            }
            OptionRole::PythonVersion => {
                if !PYTHON_VERSION.is_match(value) {
                    return Err(LaunchError::UnknownOption(format!("--python {value}")));
                }
                self.python = Some(value.to_owned());
            }
            OptionRole::PassedOn => self.passed_on.push(format!("{option}={value}")),
            OptionRole::Ignored => {}
        }
        Ok(())
    }

    /// `operand` is the first word after the options. It names the package, or the executable if
    /// an option has named the package.
    fn into_launch(mut self, operand: &str, args: Vec<String>) -> Result<Launch, LaunchError> {
        let main;
        let executable;
        if self.packages.is_empty() {
            main = Requirement::parse(self.ecosystem, operand)?;
            let runs_package_name = self.ecosystem.syntax().runs_package_name;
            executable = runs_package_name.then(|| main.name.clone());
        } else {
            main = self.packages.remove(0);
            executable = Some(operand.to_owned());
        }
        let spec = PackageSpec {
            ecosystem: self.ecosystem,
            main,
            others: [self.packages, self.extra_packages].concat(),
            python: self.python,
            options: self.passed_on,
            file: None,
        };
        Ok(Launch::Package {
            spec,
            executable,
            args,
            container: None,
        })
    }
}

/// In `a[x,y]>=1,<2,b`, only the last comma starts another requirement.
fn split_requirements(list: &str) -> Vec<&str> {
    let mut requirements = Vec::new();
    let mut start = 0;
    let mut in_extras = false;
    for (index, character) in list.char_indices() {
        match character {
            '[' => in_extras = true,
            ']' => in_extras = false,
            ',' if !in_extras && starts_with_name(&list[index + 1..]) => {
                requirements.push(list[start..index].trim());
                start = index + 1;
            }
            _ => {}
        }
    }
    requirements.push(list[start..].trim());
    requirements
}

fn starts_with_name(text: &str) -> bool {
    text.trim_start().starts_with(char::is_alphanumeric)
}
