//! `driftlog init`.

use std::path::PathBuf;

use serde_json::json;

use super::migrate::layout;
use super::output::{Output, OutputFormat, note};
use super::probing::ConfigOption;
use super::{BaselineOption, Context, Error, Outcome, Result};
use crate::dataset::files::BaselineLayout;
use crate::json::{FormatVersion, pretty};
use crate::scaffold::{GitRevision, GitUrl, NewGate, NewWatch, Scaffolded};

#[derive(clap::Args)]
pub struct Args {
    /// Write only a workflow that gates pull requests, for an application's own repository
    #[arg(long, conflicts_with = "from")]
    gate: bool,
    /// With --gate, the config to gate; may be repeated [default: the one that is found]
    #[arg(long, value_name = "FILE", requires = "gate")]
    config: Vec<PathBuf>,
    /// With --gate, the baseline's file [default: baseline.json]
    #[arg(long, value_name = "FILE", requires = "gate")]
    baseline: Option<PathBuf>,
    /// Take the servers from this client's config, with placeholders for its secrets; may be repeated
    #[arg(long, value_name = "CONFIG")]
    from: Vec<PathBuf>,
    /// The baseline's layout; per-server suits a list of hundreds or thousands [default: single-file]
    #[arg(long, value_parser = layout, conflicts_with = "gate")]
    layout: Option<BaselineLayout>,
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
    let source = parse_source(args.source.as_deref())?;
    let created = if args.gate {
        new_gate(context, args, source)?.create()
    } else {
        let watch = NewWatch {
            folder: context.folder.clone(),
            configs: args.from.iter().map(|path| context.input(path)).collect(),
            layout: args.layout.unwrap_or_default(),
            source,
            revision: args.rev.clone(),
        };
        watch.create(note)
    };
    let created = created.map_err(|error| Error::Usage(error.to_string()))?;
    let result = match args.format {
        OutputFormat::Text => to_text(&created),
        OutputFormat::Json => to_json(&created),
    };
    args.output.write(&result)?;
    Ok(Outcome::Fine)
}

fn new_gate(context: &Context, args: &Args, source: Option<GitUrl>) -> Result<NewGate> {
    let dataset = context.dataset(&BaselineOption {
        baseline: args.baseline.clone(),
    })?;
    let config = ConfigOption {
        config: args.config.clone(),
    };
    // A config that does not load would fail every pull request.
    config.load(context)?;
    if dataset.baseline_path.exists() && !dataset.is_standalone()? {
        note(
            "warning: this baseline is not standalone, so the gate will pass a new server, and one \
             that stops starting. `driftlog approve --no-record` makes it so",
        );
    }
    Ok(NewGate {
        folder: context.folder.clone(),
        configs: config.paths(context),
        baseline: dataset.baseline_path,
        source,
        revision: args.rev.clone(),
    })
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

fn to_text(created: &Scaffolded) -> String {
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

fn to_json(created: &Scaffolded) -> String {
    pretty(&json!({
        "format": FormatVersion,
        "written": created.written,
        "kept": created.kept,
        "next": created.next_steps,
    }))
}
