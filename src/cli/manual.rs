//! `driftlog completions` and `driftlog man`.

use std::path::PathBuf;

use clap::Command;
use clap_complete::Shell;

use super::output::Output;
use super::{Error, Outcome, Result};

pub fn completions(mut command: Command, shell: Shell) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "driftlog", &mut script);
    Output::default().write(&String::from_utf8_lossy(&script))?;
    Ok(Outcome::Fine)
}

/// Prints the main page, or writes a page for each command into a folder.
pub fn man_pages(command: Command, folder: Option<PathBuf>) -> Result<Outcome> {
    if let Some(folder) = folder {
        let cannot_write = |source| Error::Write {
            path: folder.clone(),
            source,
        };
        std::fs::create_dir_all(&folder).map_err(cannot_write)?;
        clap_mangen::generate_to(command, &folder).map_err(cannot_write)?;
        return Ok(Outcome::Fine);
    }
    let mut page = Vec::new();
    // Writing to memory cannot fail.
    let _ = clap_mangen::Man::new(command).render(&mut page);
    Output::default().write(&String::from_utf8_lossy(&page))?;
    Ok(Outcome::Fine)
}
