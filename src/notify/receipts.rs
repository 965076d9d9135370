//! Remembers which news a webhook has been sent.
//!
//! On GitHub a receipt is a status on the commit that brought the news. That needs no right to push
//! and no issues, and neither a stranger nor a job that runs servers can write one.

use std::collections::{BTreeSet, HashSet};
use std::fs::{File, OpenOptions};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;

use super::error::{NotifyError, Result};
use super::github::{GitHub, ListPages};
use crate::activity::Activity;
use crate::news::News;

/// Earlier receipts hold this, so it may never change.
const CONTEXT_START: &str = "driftlog/webhook/";

pub enum Receipts<'a> {
    Statuses(&'a GitHub),
    File(ReceiptFile),
}

impl Receipts<'_> {
    /// Waits for any other run that uses the file, and holds it until it is dropped.
    pub fn in_file(path: &Path, is_dry_run: bool) -> Result<Self> {
        ReceiptFile::open(path, is_dry_run).map(Self::File)
    }

    /// Ids that have a receipt. Those of this news are among them, if they have one.
    pub async fn find(&self, news: &[News]) -> Result<HashSet<String>> {
        let github = match self {
            Self::Statuses(github) => github,
            Self::File(file) => return Ok(file.ids.clone()),
        };
        let commits: BTreeSet<&str> = news.iter().map(|news| news.commit.as_str()).collect();
        let mut ids = HashSet::new();
        for commit in commits {
            let url = github.repository_url(&format!("commits/{commit}/statuses"));
            let mut pages = ListPages::starting_at(url);
            while let Some(statuses) = github.next_page(&mut pages).await? {
                ids.extend(statuses.iter().filter_map(CommitStatus::receipt));
            }
        }
        Ok(ids)
    }

    /// A message that could get no receipt would be posted again by every run.
    pub async fn require_writable(&self, batch: &[&News]) -> Result<()> {
        match (self, batch) {
            (Self::Statuses(github), [first, ..]) => {
                set_status(github, first, "pending", "Not yet posted to the webhook").await
            }
            // A file is opened for writing.
            _ => Ok(()),
        }
    }

    pub async fn add(&mut self, batch: &[&News]) -> Result<()> {
        for news in batch {
            match self {
                Self::Statuses(github) => {
                    set_status(github, news, "success", "Posted to the webhook").await?;
                }
                Self::File(file) => file.add(news)?,
            }
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct CommitStatus {
    context: String,
    state: String,
}

impl CommitStatus {
    fn receipt(&self) -> Option<String> {
        let id = self.context.strip_prefix(CONTEXT_START)?;
        (self.state == "success").then(|| id.to_owned())
    }
}

async fn set_status(github: &GitHub, news: &News, state: &str, description: &str) -> Result<()> {
    let url = github.repository_url(&format!("statuses/{}", news.commit));
    let context = format!("{CONTEXT_START}{}", news.id);
    let status = json!({"state": state, "context": context, "description": description});
    github.request(&url, Some(&status)).await?;
    Ok(())
}

/// A text file with a line for each receipt: the id of the news, and its date.
pub struct ReceiptFile {
    path: PathBuf,
    /// `None` in a dry run, where the file does not exist.
    file: Option<File>,
    ids: HashSet<String>,
    /// Somebody's editor may have left the last line without its end.
    ends_within_line: bool,
}

impl ReceiptFile {
    fn open(path: &Path, is_dry_run: bool) -> Result<Self> {
        let mut options = OpenOptions::new();
        options.read(true).append(!is_dry_run).create(!is_dry_run);
        let mut text = String::new();
        let file = match options.open(path) {
            Ok(mut file) => {
                let _activity = Activity::begin("another run to finish with the receipts".into());
                let read = file.lock().and_then(|()| file.read_to_string(&mut text));
                read.map_err(|error| unusable(path, error))?;
                Some(file)
            }
            Err(error) if is_dry_run && error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(unusable(path, error)),
        };
        Ok(Self {
            path: path.to_owned(),
            file,
            ids: parse_ids(&text).map_err(|why| unusable(path, why))?,
            ends_within_line: !text.is_empty() && !text.ends_with('\n'),
        })
    }

    fn add(&mut self, news: &News) -> Result<()> {
        let Some(file) = &mut self.file else {
            return Ok(());
        };
        let start = if self.ends_within_line { "\n" } else { "" };
        let line = format!("{start}{} {}\n", news.id, news.date);
        self.ends_within_line = false;
        file.write_all(line.as_bytes())
            .and_then(|()| file.sync_data())
            .map_err(|error| unusable(&self.path, error))
    }
}

/// Refuses any other text, so that a slip in the path does not add lines to some other file.
fn parse_ids(text: &str) -> std::result::Result<HashSet<String>, String> {
    let mut ids = HashSet::new();
    for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        let Some(id) = line.split_whitespace().next() else {
            continue;
        };
        if id.len() != 16 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let number = index + 1;
            return Err(format!(
                "line {number} is no receipt. Remove it, or name a file for receipts alone"
            ));
        }
        ids.insert(id.to_owned());
    }
    Ok(ids)
}

fn unusable(path: &Path, why: impl ToString) -> NotifyError {
    NotifyError::ReceiptFile {
        path: path.to_owned(),
        why: why.to_string(),
    }
}
