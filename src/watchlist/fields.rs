//! Lists the values of a target that may hold a variable or a secret.

use std::fmt;

use super::entry::Target;

/// Where in a target a value is. It displays as `url`, `args[1]` or `env[API_KEY]`.
pub(super) enum TargetField {
    Command,
    Argument(usize),
    Variable(String),
    WorkingDirectory,
    Url,
    Header(String),
}

impl TargetField {
    /// The name of a variable or a header. Other fields have none.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Variable(name) | Self::Header(name) => Some(name),
            Self::Command | Self::Argument(_) | Self::WorkingDirectory | Self::Url => None,
        }
    }
}

impl fmt::Display for TargetField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command => write!(f, "command"),
            Self::Argument(index) => write!(f, "args[{index}]"),
            Self::Variable(name) => write!(f, "env[{name}]"),
            Self::WorkingDirectory => write!(f, "cwd"),
            Self::Url => write!(f, "url"),
            Self::Header(name) => write!(f, "headers[{name}]"),
        }
    }
}

/// Each field with its value. Arguments come in their own order.
pub(super) fn fields_mut(target: &mut Target) -> Vec<(TargetField, &mut String)> {
    let mut fields = Vec::new();
    match target {
        Target::Program(program) => {
            fields.push((TargetField::Command, &mut program.command));
            for (index, argument) in program.args.iter_mut().enumerate() {
                fields.push((TargetField::Argument(index), argument));
            }
            for (name, value) in &mut program.env {
                fields.push((TargetField::Variable(name.clone()), value));
            }
            if let Some(cwd) = &mut program.cwd {
                fields.push((TargetField::WorkingDirectory, cwd));
            }
        }
        Target::Endpoint(endpoint) => {
            fields.push((TargetField::Url, &mut endpoint.url));
            for (name, value) in &mut endpoint.headers {
                fields.push((TargetField::Header(name.clone()), value));
            }
        }
        Target::Unusable { .. } => {}
    }
    fields
}
