//! The settings that one side of a comparison can pass on to the other.

use std::collections::BTreeMap;

use crate::package::normalise_pypi_name;
use crate::watchlist::launcher::{
    Ecosystem, Launch, PackageSpec, Requirement, forward_variable, recognise,
};
use crate::watchlist::{Program, Target};

#[derive(Clone, Default, PartialEq)]
pub struct StartSettings {
    pub env: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    /// The server's own arguments.
    pub args: Vec<String>,
    /// The launcher's options, such as `--with` or `--registry`. They hold only for `package`.
    pub launcher_options: Vec<String>,
    /// The words that start another executable than the default. They hold only for `package`.
    pub executable: Vec<String>,
    pub package: Option<(Ecosystem, String)>,
}

impl StartSettings {
    /// An endpoint's headers are left out, since they are not meant for another address.
    pub fn of_target(target: &Target) -> Self {
        let Target::Program(program) = target.unwrapped() else {
            return Self::default();
        };
        let mut settings = Self {
            env: program.env.clone(),
            ..Self::default()
        };
        let Ok(Launch::Package {
            spec,
            executable,
            mut args,
            ..
        }) = recognise(&program.command, &program.args)
        else {
            return settings;
        };
        let is_default =
            |name: &String| spec.ecosystem == Ecosystem::Pypi && *name == spec.main.name;
        settings
            .executable
            .extend(executable.filter(|name| !is_default(name)));
        if settings.executable == ["python"] && args.len() >= 2 && args[0] == "-m" {
            settings.executable.extend(args.drain(..2));
        }
        settings.args = args;
        settings.launcher_options = launcher_options(&spec);
        settings.package = Some(package_key(spec.ecosystem, &spec.main.name));
        settings
    }

    /// These settings, with the user's own on top.
    pub fn with(mut self, given: &Self) -> Self {
        self.env.extend(given.env.clone());
        self.headers.extend(given.headers.clone());
        if !contains_run(&self.args, &given.args) {
            self.args.extend(given.args.iter().cloned());
        }
        self
    }

    pub fn only_variables(&self) -> Self {
        Self {
            env: self.env.clone(),
            ..Self::default()
        }
    }

    /// Whether a server is given the same by both.
    pub fn supplies_the_same_as(&self, other: &Self) -> bool {
        let without_package = |settings: &Self| Self {
            package: None,
            ..settings.clone()
        };
        without_package(self) == without_package(other)
    }

    /// A program that starts a package with these settings.
    pub fn package_program(&self, ecosystem: Ecosystem, requirement: &str) -> Program {
        let mut program = Program::of_package(ecosystem, requirement);
        let package = Requirement::parse(ecosystem, requirement)
            .ok()
            .map(|parsed| package_key(ecosystem, &parsed.name));
        if package == self.package && ecosystem != Ecosystem::Oci {
            let operand = program.args.pop();
            program.args.extend(self.launcher_options.iter().cloned());
            if !self.executable.is_empty() {
                let is_npm = ecosystem == Ecosystem::Npm;
                let option = if is_npm { "--package" } else { "--from" };
                program.args.push(option.to_owned());
            }
            program.args.extend(operand);
            program.args.extend(self.executable.iter().cloned());
        }
        program.args.extend(self.args.iter().cloned());
        self.add_variables(&mut program);
        program
    }

    /// Adds what a program lacks of the variables and arguments.
    pub fn add_to(&self, program: &mut Program) {
        let own_args = Self::of_target(&Target::Program(program.clone())).args;
        let further_args = self.args.strip_prefix(&own_args[..]).unwrap_or(&self.args);
        if !contains_run(&program.args, further_args) {
            program.args.extend(further_args.iter().cloned());
        }
        self.add_variables(program);
    }

    fn add_variables(&self, program: &mut Program) {
        for (name, value) in &self.env {
            program.env.insert(name.clone(), value.clone());
            forward_variable(&program.command, &mut program.args, name);
        }
    }
}

fn package_key(ecosystem: Ecosystem, name: &str) -> (Ecosystem, String) {
    match ecosystem {
        Ecosystem::Pypi => (ecosystem, normalise_pypi_name(name)),
        Ecosystem::Npm | Ecosystem::Oci => (ecosystem, name.to_owned()),
    }
}

fn launcher_options(spec: &PackageSpec) -> Vec<String> {
    let mut options = spec.options.clone();
    if let Some(python) = &spec.python {
        options.push(format!("--python={python}"));
    }
    if spec.ecosystem == Ecosystem::Pypi {
        for requirement in spec.requirements().iter().skip(1) {
            options.push(format!("--with={requirement}"));
        }
    }
    options
}

/// Whether `run` stands in `words`, unbroken. An empty one does.
fn contains_run(words: &[String], run: &[String]) -> bool {
    run.is_empty() || words.windows(run.len()).any(|window| window == run)
}
