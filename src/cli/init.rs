//! `driftlog init`.

use std::path::PathBuf;

use serde_json::json;

use super::output::{Format, Output, note, write_file};
use super::{Context, Error, Outcome, Result};
use crate::json::{self, pretty};
use crate::scaffold;
use crate::text::label;
use crate::watchlist::launcher::{Launch, recognise};
use crate::watchlist::{PLACEHOLDER_REFERENCE, Source, Target, Watchlist, credentials};

const WATCHLIST: &str = "servers.json";
const WORKFLOW: &str = ".github/workflows/watch.yml";

#[derive(clap::Args)]
pub struct Args {
    /// Take the servers from this client's config, with placeholders for its secrets; may be repeated
    #[arg(long, value_name = "CONFIG")]
    from: Vec<PathBuf>,
    /// The git repository that the workflow builds driftlog from [default: the repository variable DRIFTLOG_SOURCE]
    #[arg(long, value_name = "GIT_URL")]
    source: Option<String>,
    /// The tag or full commit id to build [default: the repository variable DRIFTLOG_REV, or else the newest]
    #[arg(long, value_name = "REV", value_parser = scaffold::revision)]
    rev: Option<String>,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: Format,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    // Not left to clap, whose error would repeat a token in the URL.
    let source = args.source.as_deref().map(scaffold::source).transpose();
    let source = source.map_err(|mend| Error::Usage(format!("--source cannot be used: {mend}")))?;
    let exists = |file: &str| context.folder.join(file).symlink_metadata().is_ok();
    let asked_for = [
        (WATCHLIST, !args.from.is_empty()),
        (WORKFLOW, source.is_some() || args.rev.is_some()),
    ];
    if let Some((file, _)) = asked_for
        .iter()
        .find(|(file, asked)| *asked && exists(file))
    {
        return Err(Error::Usage(format!(
            "{file} exists, and init replaces nothing. Remove it first, or edit it"
        )));
    }

    let watchlist = if args.from.is_empty() {
        scaffold::STARTER_WATCHLIST.to_owned()
    } else {
        import(context, &args.from)?
    };
    let files = [
        (WATCHLIST, watchlist),
        (
            WORKFLOW,
            scaffold::workflow(source.as_deref(), args.rev.as_deref()),
        ),
        ("README.md", scaffold::README.to_owned()),
    ];
    let (mut written, mut kept) = (Vec::new(), Vec::new());
    for (file, text) in files {
        if exists(file) {
            kept.push(file);
        } else {
            write_file(&context.folder.join(file), &text)?;
            written.push(file);
        }
    }

    let steps = [
        (
            !args.from.is_empty(),
            "Read servers.json: a secret that looks like an ordinary value is still in it.",
        ),
        (
            !exists(".git"),
            "Run `git init` in this folder: GitHub finds a workflow only at a repository's root.",
        ),
        (true, "Commit these files, and push them to GitHub."),
        (
            source.is_none() && written.contains(&WORKFLOW),
            "Set the repository variable DRIFTLOG_SOURCE to the git URL of driftlog's source, and DRIFTLOG_REV to a commit.",
        ),
        (
            source.is_some() && args.rev.is_none(),
            "Set the repository variable DRIFTLOG_REV to a commit; otherwise the watch runs the source's newest code.",
        ),
        (true, "Set Settings > Pages > Source to \"GitHub Actions\"."),
        (
            true,
            "Start the first day with Actions > watch > Run workflow, or wait for 05:17 UTC.",
        ),
    ];
    let next: Vec<&str> = steps
        .into_iter()
        .filter_map(|(applies, step)| applies.then_some(step))
        .collect();
    args.output.write(&match args.format {
        Format::Json => pretty(
            &json!({"format": json::FormatVersion, "written": written, "kept": kept, "next": next}),
        ),
        Format::Text => (written.iter().map(|file| format!("wrote {file}\n")))
            .chain(
                kept.iter()
                    .map(|file| format!("kept {file}, which was there\n")),
            )
            .chain(["\nNext:\n".to_owned()])
            .chain(
                next.iter()
                    .zip(1..)
                    .map(|(step, number)| format!("{number}. {step}\n")),
            )
            .collect(),
    })?;
    Ok(Outcome::Fine)
}

fn import(context: &Context, configs: &[PathBuf]) -> Result<String> {
    let sources = configs
        .iter()
        .map(|path| Source::read(&context.input(path)));
    let mut watchlist = Watchlist::parse(&sources.collect::<std::result::Result<Vec<_>, _>>()?)?;
    watchlist.entries.retain_mut(|entry| {
        let name = label(&entry.name);
        for field in credentials::redact(&mut entry.target) {
            note(format_args!(
                "{name}: the secret in {field} is replaced by {PLACEHOLDER_REFERENCE}"
            ));
        }
        match &entry.target {
            Target::Unusable { reason } => {
                note(format_args!("warning: {name} is left out: {reason}"))
            }
            Target::Program(program) => match recognise(&program.command, &program.args) {
                Ok(Launch::Local { .. }) => note(format_args!(
                    "warning: {name} runs a local program, which GitHub's runners may lack"
                )),
                Err(why) => note(format_args!("warning: {name} cannot be tested: {why}")),
                Ok(Launch::Package { .. }) => {}
            },
            Target::Endpoint(_) => {}
        }
        !matches!(entry.target, Target::Unusable { .. })
    });
    if watchlist.entries.is_empty() {
        return Err(Error::Usage(
            "no server there can be watched. Name another config, or leave --from out".into(),
        ));
    }
    Ok(scaffold::watchlist(&watchlist))
}
