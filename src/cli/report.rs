//! `driftlog report`.

use std::path::{Path, PathBuf};

use url::Url;

use super::analyse::HistoryOptions;
use super::output::{Output, write_file};
use super::{Context, Error, Outcome, Result, lock, now};
use crate::analysis::{Filter, analyse};
use crate::dataset::commit::Committer;
use crate::report::site::{self, CHARTS, GENERATOR, INDEX, Report};
use crate::text::{count, inert};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write the site into [default: site, in the dataset's folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where the site will be served, which makes the feeds' links absolute
    #[arg(long, value_name = "URL", value_parser = base_url)]
    base_url: Option<Url>,
    /// Commit the dataset's charts, and nothing else
    #[arg(long)]
    commit: bool,
    #[command(flatten)]
    history: HistoryOptions,
}

fn base_url(text: &str) -> std::result::Result<Url, &'static str> {
    let is_plain = |url: &Url| {
        ["http", "https"].contains(&url.scheme())
            && (url.username(), url.password(), url.query(), url.fragment())
                == ("", None, None, None)
    };
    let url = Url::parse(&format!("{}/", text.trim_end_matches('/')))
        .ok()
        .filter(is_plain);
    url.ok_or("write the address of the site's folder, as in https://example.github.io/watch/")
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.history.baseline)?;
    let folder = args
        .out
        .clone()
        .unwrap_or_else(|| dataset.folder.join("site"));
    refuse_foreign_site(&folder)?;
    let lock = lock(&dataset)?;
    let committer = if args.commit {
        Some(Committer::open(&lock, now()?)?)
    } else {
        None
    };

    let (archive, history) = args.history.open(context)?;
    let analysis = analyse(&history, Filter::default());
    let report = Report::gather(&archive, &history, &analysis)?;
    let site = site::build(&report, args.base_url.as_ref());

    // In a folder that holds the user's own files, `*` would hide those from git too.
    let is_ours = args.out.is_none()
        || !folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some());
    if is_ours && !folder.join(".gitignore").exists() {
        write_file(&folder.join(".gitignore"), "*\n")?;
    }
    site.others
        .iter()
        .chain(&site.charts)
        .try_for_each(|(file, text)| write_file(&folder.join(file), text))?;
    site.charts
        .iter()
        .try_for_each(|(file, text)| write_file(&dataset.folder.join(file), text))?;

    let shown = |path: PathBuf| {
        inert(
            &path
                .strip_prefix(".")
                .unwrap_or(&path)
                .display()
                .to_string(),
        )
    };
    let mut result = format!(
        "Wrote {} for {}, and {} in {}.\n",
        shown(folder.join(INDEX)),
        count(report.servers.len(), "server"),
        count(site.charts.len(), "chart"),
        shown(dataset.folder.join(CHARTS))
    );
    if let Some(mut committer) = committer {
        committer.charts(site.charts.iter().map(|(file, _)| file.as_str()))?;
        result += if committer.made.is_empty() {
            "The charts are as committed.\n"
        } else {
            "Committed the charts.\n"
        };
    }
    Output::default().write(&result).map(|()| Outcome::Fine)
}

fn refuse_foreign_site(folder: &Path) -> Result<()> {
    let index = folder.join(INDEX);
    match std::fs::read(&index) {
        Ok(page) if !page.is_empty() && !String::from_utf8_lossy(&page).contains(GENERATOR) => {
            Err(Error::Usage(format!(
                "{} is not driftlog's, and would be overwritten. Name another folder with --out",
                index.display()
            )))
        }
        _ => Ok(()),
    }
}
