//! `driftlog report`.

use std::fs;
use std::path::{Path, PathBuf};

use url::Url;

use super::analyse::HistoryOptions;
use super::output::{Output, write_file};
use super::{Context, Error, Outcome, Result, committer_if, lock_as_it_is, now};
use crate::analysis::{DatasetProfile, Filter, analyse, analyse_past, server_profiles};
use crate::report::site::{self, CHARTS_FOLDER, INDEX_PAGE, SharedFiles, SiteBuilder, SiteFile};
use crate::text::{count, inert};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write the site into [default: site, in the dataset's folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where the site will be served, which makes the feeds' links absolute
    #[arg(long, value_name = "URL", value_parser = parse_base_url)]
    base_url: Option<Url>,
    /// Commit the dataset's charts, and nothing else
    #[arg(long)]
    commit: bool,
    #[command(flatten)]
    history: HistoryOptions,
}

/// The result ends in a slash, so that a path can be appended.
fn parse_base_url(text: &str) -> std::result::Result<Url, &'static str> {
    const ADVICE: &str =
        "write the address of the site's folder, as in https://example.github.io/watch/";
    let with_slash = format!("{}/", text.trim_end_matches('/'));
    let url = Url::parse(&with_slash).map_err(|_| ADVICE)?;
    let is_web_address = matches!(url.scheme(), "http" | "https");
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    let has_more_than_a_path = url.query().is_some() || url.fragment().is_some();
    if !is_web_address || has_credentials || has_more_than_a_path {
        return Err(ADVICE);
    }
    Ok(url)
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.history.baseline)?;
    let site_folder = match &args.out {
        Some(folder) => folder.clone(),
        None => dataset.folder.join("site"),
    };
    refuse_foreign_site(&site_folder)?;
    let lock = lock_as_it_is(&dataset)?;
    let committer = committer_if(args.commit, &lock, now()?)?;

    let (committed, history) = args.history.open(context)?;
    let analysis = analyse(&history, Filter::default());
    let past = committed.past_history_beside(&history.servers)?;
    let past_analysis = analyse_past(&past, Filter::default());
    let profiles = server_profiles(&committed, (&history, &analysis), (&past, &past_analysis))?;

    // In a folder that holds the user's own files, this would hide those from git too.
    if args.out.is_none() || !has_entries(&site_folder) {
        hide_from_git(&site_folder)?;
    }
    let mut site = SiteBuilder::new(&analysis, args.base_url.as_ref());
    let mut servers = Vec::new();
    for server in profiles {
        let server = server?;
        write_files(&site_folder, &site.add_server(&server))?;
        servers.push(server.without_text());
    }
    let profile = DatasetProfile {
        analysis: &analysis,
        past: (!past.packages.is_empty()).then_some(&past_analysis),
        servers,
    };
    let SharedFiles { charts, others } = site.finish(&profile);
    write_files(&site_folder, &others)?;
    write_files(&site_folder, &charts)?;
    write_files(&dataset.folder, &charts)?;

    let mut message = format!(
        "Wrote {} for {}, and {} in {}.\n",
        display_path(&site_folder.join(INDEX_PAGE)),
        count(profile.servers.len(), "server"),
        count(charts.len(), "chart"),
        display_path(&dataset.folder.join(CHARTS_FOLDER))
    );
    if let Some(mut committer) = committer {
        committer.charts(charts.iter().map(|chart| chart.path.as_str()))?;
        if committer.made.is_empty() {
            message += "The charts are as committed.\n";
        } else {
            message += "Committed the charts.\n";
        }
    }
    Output::default().write(&message)?;
    Ok(Outcome::Fine)
}

fn refuse_foreign_site(folder: &Path) -> Result<()> {
    let index = folder.join(INDEX_PAGE);
    let page = fs::read(&index).unwrap_or_default();
    if page.is_empty() || site::is_generated_page(&page) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{} is not driftlog's, and would be overwritten. Name another folder with --out",
        index.display()
    )))
}

fn has_entries(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|entries| entries.count() > 0)
}

fn hide_from_git(folder: &Path) -> Result<()> {
    let gitignore = folder.join(".gitignore");
    if gitignore.exists() {
        return Ok(());
    }
    write_file(&gitignore, "*\n")
}

fn write_files(folder: &Path, files: &[SiteFile]) -> Result<()> {
    for file in files {
        write_file(&folder.join(&file.path), &file.text)?;
    }
    Ok(())
}

fn display_path(path: &Path) -> String {
    let without_dot = path.strip_prefix(".").unwrap_or(path);
    inert(&without_dot.display().to_string())
}
