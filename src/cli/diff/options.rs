//! The options of `diff` that give both sides their settings.

use std::collections::BTreeMap;

use crate::cli::{Error, Result};
use crate::upgrade::{SideError, StartSettings};
use crate::watchlist::{Endpoint, Program, Target, Transport, credentials};

#[derive(clap::Args)]
#[command(next_help_heading = "Settings for both sides")]
pub struct SettingOptions {
    /// Set a variable; without a value it gets a placeholder, or its real value with --pass-env
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// Give the server an argument; may be repeated
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    arg: Vec<String>,
    /// Send a header to a URL, as in 'Authorization: Bearer ${TOKEN}'
    #[arg(long, value_name = "HEADER")]
    header: Vec<String>,
}

impl SettingOptions {
    pub fn are_given(&self) -> bool {
        !self.env.is_empty() || !self.arg.is_empty() || !self.header.is_empty()
    }

    /// No error repeats a value, since it may be a secret.
    pub fn settings(&self) -> Result<StartSettings> {
        let mut env = BTreeMap::new();
        for setting in &self.env {
            let (name, value) = match setting.split_once('=') {
                Some((name, value)) => (name, value.to_owned()),
                None => (setting.as_str(), format!("${{{setting}}}")),
            };
            if name.is_empty() || name.contains(char::is_whitespace) {
                return Err(Error::Usage("write --env NAME or --env NAME=VALUE".into()));
            }
            env.insert(name.to_owned(), value);
        }
        let mut headers = BTreeMap::new();
        for header in &self.header {
            let Some((name, value)) = header.split_once(':') else {
                return Err(Error::Usage("write --header 'NAME: VALUE'".into()));
            };
            headers.insert(name.trim().to_owned(), value.trim().to_owned());
        }
        let settings = StartSettings {
            env,
            headers,
            args: self.arg.clone(),
            ..StartSettings::default()
        };
        refuse_credentials(&settings)?;
        Ok(settings)
    }
}

fn refuse_credentials(settings: &StartSettings) -> Result<()> {
    let program = Target::Program(Program {
        args: settings.args.clone(),
        env: settings.env.clone(),
        ..Program::default()
    });
    let endpoint = Target::Endpoint(Endpoint {
        transport: Transport::Http,
        url: String::new(),
        headers: settings.headers.clone(),
    });
    for (target, options) in [(program, "--env or --arg"), (endpoint, "--header")] {
        if !credentials::find(&target).is_empty() {
            return Err(SideError::Credential(options.to_owned()).into());
        }
    }
    Ok(())
}
