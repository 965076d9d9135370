//! Opens issues, and finds those that were opened before.
//!
//! An issue's first line is a marker with the ids of its news. Anybody can write such a line, so it
//! counts only in an issue of our own authors. State, title and labels do not matter.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{NotifyError, Result};
use super::github::{GitHub, ListPages, parse};
use super::http::Retries;
use crate::news::News;
use crate::text::label;

/// Issues that were opened earlier hold these, so they may never change.
const MARKER_START: &str = "<!-- driftlog news: ";
const MARKER_END: &str = " -->";
const LABEL: &str = "driftlog";
/// The author of whatever a workflow's own token writes.
const ACTIONS_BOT: &str = "github-actions[bot]";
const MAX_URL_BYTES: usize = 300;

pub fn marker(batch: &[&News]) -> String {
    let ids: Vec<&str> = batch.iter().map(|news| news.id.as_str()).collect();
    format!("{MARKER_START}{}{MARKER_END}\n\n", ids.join(" "))
}

#[derive(Deserialize)]
struct GitHubUser {
    login: String,
}

#[derive(Deserialize)]
struct GitHubIssue {
    html_url: Option<String>,
    body: Option<String>,
    user: Option<GitHubUser>,
    /// The list of issues holds pull requests too, which have this.
    pull_request: Option<Value>,
}

impl GitHubIssue {
    fn marked_ids(&self) -> Vec<&str> {
        let first_line = self.body.as_deref().and_then(|body| body.lines().next());
        let ids = first_line.and_then(|line| {
            let rest = line.trim_end().strip_prefix(MARKER_START)?;
            rest.strip_suffix(MARKER_END)
        });
        ids.unwrap_or_default().split_whitespace().collect()
    }

    /// The address is printed and posted, so it must be plainly that.
    fn url(&self) -> Option<String> {
        let url = self.html_url.as_ref()?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._:/".contains(c);
        (url.len() <= MAX_URL_BYTES && url.chars().all(is_plain)).then(|| url.clone())
    }
}

pub struct OpenedIssue {
    pub url: Option<String>,
    /// Who opened it, if the next run will not know the issue as ours.
    pub unknown_author: Option<String>,
}

pub struct IssueTracker<'a> {
    github: &'a GitHub,
    /// In lower case, since GitHub ignores the case of a login.
    authors: BTreeSet<String>,
    has_asked_for_login: bool,
}

impl<'a> IssueTracker<'a> {
    /// `other_authors` count beside the token's user and the bot of GitHub Actions.
    pub fn new(github: &'a GitHub, other_authors: &[String]) -> Self {
        let mut authors = BTreeSet::from([ACTIONS_BOT.to_owned()]);
        authors.extend(other_authors.iter().map(|login| login.to_lowercase()));
        Self {
            github,
            authors,
            has_asked_for_login: false,
        }
    }

    /// The id of each piece of this news that has an issue, with the issue's address.
    pub async fn find(&mut self, news: &[&News]) -> Result<HashMap<String, Option<String>>> {
        let mut found = HashMap::new();
        if news.is_empty() {
            return Ok(found);
        }
        self.add_own_login().await?;
        for author in &self.authors {
            let mut pages = self.issues_by(author);
            while found.len() < news.len()
                && let Some(issues) = self.github.next_page(&mut pages).await?
            {
                for issue in &issues {
                    let ids = self.news_told_in(issue, news);
                    found.extend(ids.into_iter().map(|id| (id, issue.url())));
                }
            }
        }
        Ok(found)
    }

    async fn add_own_login(&mut self) -> Result<()> {
        if self.has_asked_for_login {
            return Ok(());
        }
        match self.github.request(&self.github.url("user"), None).await {
            Ok(reply) => {
                let user: GitHubUser = parse(&reply)?;
                self.authors.insert(user.login.to_lowercase());
            }
            // The token of a workflow or an app has no user.
            Err(error) if matches!(error.status(), Some(403 | 404)) => {}
            Err(error) => return Err(error),
        }
        self.has_asked_for_login = true;
        Ok(())
    }

    /// Asking by author means that no number of strangers' issues can bury ours.
    fn issues_by(&self, author: &str) -> ListPages {
        let mut url = self.github.repository_url("issues");
        url.query_pairs_mut()
            .append_pair("creator", author)
            .append_pair("state", "all")
            .append_pair("sort", "created")
            .append_pair("direction", "desc");
        ListPages::starting_at(url)
    }

    fn news_told_in(&self, issue: &GitHubIssue, news: &[&News]) -> Vec<String> {
        let is_ours = issue.user.as_ref().is_some_and(|user| self.is_author(user));
        if !is_ours || issue.pull_request.is_some() {
            return Vec::new();
        }
        let marked = issue.marked_ids();
        let told = news
            .iter()
            .filter(|news| marked.contains(&news.id.as_str()));
        told.map(|news| news.id.clone()).collect()
    }

    fn is_author(&self, user: &GitHubUser) -> bool {
        self.authors.contains(&user.login.to_lowercase())
    }

    /// The body must start with the batch's [`marker`].
    pub async fn open(&mut self, batch: &[&News], title: &str, body: &str) -> Result<OpenedIssue> {
        let mut retries = Retries::default();
        loop {
            let error = match self.create(title, body).await {
                Ok(issue) => return Ok(self.describe(&issue)),
                Err(error) if error.is_temporary() => error,
                Err(error) => return Err(error),
            };
            // GitHub may fail after it has made the issue, so every further try looks first.
            let next_try = retries.after(error).await;
            if let Some(url) = self.find(batch).await?.into_values().next() {
                let unknown_author = None;
                return Ok(OpenedIssue {
                    url,
                    unknown_author,
                });
            }
            next_try?;
        }
    }

    async fn create(&self, title: &str, body: &str) -> Result<GitHubIssue> {
        let url = self.github.repository_url("issues");
        let labelled = json!({"title": title, "body": body, "labels": [LABEL]});
        let reply = match self.github.request_once(&url, Some(&labelled)).await {
            // Not every token that may open an issue may make a label.
            Err(error) if matches!(error.status(), Some(403 | 422)) => {
                let plain = json!({"title": title, "body": body});
                self.github.request_once(&url, Some(&plain)).await?
            }
            outcome => outcome?,
        };
        let issue: GitHubIssue = parse(&reply)?;
        if issue.html_url.is_none() {
            return Err(NotifyError::Unexpected("answered without the new issue"));
        }
        Ok(issue)
    }

    fn describe(&self, issue: &GitHubIssue) -> OpenedIssue {
        let stranger = issue.user.as_ref().filter(|user| !self.is_author(user));
        OpenedIssue {
            url: issue.url(),
            unknown_author: stranger.map(|user| label(&user.login)),
        }
    }
}
