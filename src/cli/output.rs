//! Results go to stdout or a file, and everything else to stderr.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{Error, Result};
use crate::text::inert;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Default, clap::Args)]
pub struct Output {
    /// Write the result to this file
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

/// Files that are written beside the result.
#[derive(clap::Args)]
pub struct Copies {
    /// Also write the findings to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub findings: Option<PathBuf>,
    /// Also write the definitions seen to this file
    #[arg(long, value_name = "FILE")]
    pub bundle: Option<PathBuf>,
    /// Also write the result as a web page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

impl Output {
    /// Colour reaches a terminal only.
    pub fn write(&self, result: &str) -> Result<()> {
        match self.out.as_deref().filter(|path| *path != Path::new("-")) {
            Some(path) => write_file(path, &anstream::adapter::strip_str(result).to_string()),
            None => {
                match anstream::stdout()
                    .write_all(result.as_bytes())
                    .and_then(|()| std::io::stdout().flush())
                {
                    Err(source) if source.kind() != ErrorKind::BrokenPipe => Err(Error::Write {
                        path: "stdout".into(),
                        source,
                    }),
                    _ => Ok(()),
                }
            }
        }
    }
}

pub fn write_file(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map(std::fs::create_dir_all).transpose();
    folder
        .and_then(|_| std::fs::write(path, text))
        .map_err(|source| Error::Write {
            path: path.to_owned(),
            source,
        })
}

/// One line on stderr. It may quote a server, so it is made inert.
pub fn note(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", inert(&message.to_string()));
}

/// Parses a value by the name that it has in JSON.
pub fn named<T: serde::de::DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    serde_json::from_value(text.to_lowercase().into()).map_err(|error| error.to_string())
}
