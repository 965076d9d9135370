//! `driftlog init`.

use std::path::PathBuf;

use serde_json::json;

use super::output::{Output, OutputFormat, note};
use super::{Context, Error, Outcome, Result};
use crate::json::{FormatVersion, pretty};
use crate::scaffold::{CreatedWatch, GitRevision, GitUrl, NewWatch};

#[derive(clap::Args)]
pub struct Args {
    /// Take the servers from this client's config, with placeholders for its secrets; may be repeated
    #[arg(long, value_name = "CONFIG")]
    from: Vec<PathBuf>,
    /// The git repository that the workflow builds driftlog from [default: the repository variable DRIFTLOG_SOURCE]
    #[arg(long, value_name = "GIT_URL")]
    source: Option<String>,
    /// The tag or full commit id to build [default: the repository variable DRIFTLOG_REV, or else the newest]
    #[arg(long, value_name = "REV", value_parser = GitRevision::parse)]
    rev: Option<GitRevision>,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: OutputFormat,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let watch = NewWatch {
        folder: context.folder.clone(),
        configs: args.from.iter().map(|path| context.input(path)).collect(),
        source: parse_source(args.source.as_deref())?,
        revision: args.rev.clone(),
    };
    let created = watch
        .create(note)
        .map_err(|error| Error::Usage(error.to_string()))?;
    let result = match args.format {
        OutputFormat::Text => to_text(&created),
        OutputFormat::Json => to_json(&created),
    };
    args.output.write(&result)?;
    Ok(Outcome::Fine)
}

/// This is not left to clap, whose error would repeat a token in the URL.
fn parse_source(source: Option<&str>) -> Result<Option<GitUrl>> {
    let Some(source) = source else {
        return Ok(None);
    };
    match GitUrl::parse(source) {
        Ok(url) => Ok(Some(url)),
        Err(fix) => Err(Error::Usage(format!("--source cannot be used: {fix}"))),
    }
}

fn to_text(created: &CreatedWatch) -> String {
    let mut text = String::new();
    for file in &created.written {
        text += &format!("wrote {file}\n");
    }
    for file in &created.kept {
        text += &format!("kept {file}, which was there\n");
    }
    text += "\nNext:\n";
    for (index, step) in created.next_steps.iter().enumerate() {
        text += &format!("{}. {step}\n", index + 1);
    }
    text
}

fn to_json(created: &CreatedWatch) -> String {
    pretty(&json!({
        "format": FormatVersion,
        "written": created.written,
        "kept": created.kept,
        "next": created.next_steps,
    }))
}
