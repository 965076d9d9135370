//! Results go to stdout or a file, and everything else to stderr.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{Error, Result};
use crate::interrupt::WholeWrite;
use crate::text::inert;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum OutputFormat {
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
        match &self.out {
            Some(path) if path != Path::new("-") => {
                write_file(path, &anstream::adapter::strip_str(result).to_string())
            }
            _ => write_stdout(result),
        }
    }
}

fn write_stdout(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        // A reader such as `head` may stop early, which is no error.
        Err(source) if source.kind() != ErrorKind::BrokenPipe => Err(Error::Write {
            path: "stdout".into(),
            source,
        }),
        _ => Ok(()),
    }
}

pub fn write_file(path: &Path, text: &str) -> Result<()> {
    let cannot_write = |source| Error::Write {
        path: path.to_owned(),
        source,
    };
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(cannot_write)?;
    }
    // A pipe or a device could make the write wait for ever.
    let is_special = path.exists() && !path.is_file();
    let _whole = (!is_special).then(WholeWrite::begin);
    std::fs::write(path, text).map_err(cannot_write)
}

/// One line on stderr. It may quote a server, so it is made inert.
pub fn note(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", inert(&message.to_string()));
}

/// Parses a value by the name that it has in JSON.
pub fn named<T: serde::de::DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    serde_json::from_value(text.to_lowercase().into()).map_err(|error| error.to_string())
}
