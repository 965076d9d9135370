//! Fills in the daily workflow with the repository and revision to build driftlog from.
//!
//! Both go into YAML that GitHub evaluates, so their types allow no character that is special there.

use url::Url;

const TEMPLATE: &str = include_str!("watch.yml");

/// The workflow's text. What is not given is left to the repository's variables.
pub fn text(source: Option<&GitUrl>, revision: Option<&GitRevision>) -> String {
    fill_in_source(TEMPLATE, source, revision)
}

pub fn fill_in_source(
    template: &str,
    source: Option<&GitUrl>,
    revision: Option<&GitRevision>,
) -> String {
    let mut text = template.to_owned();
    if let Some(GitUrl(url)) = source {
        text = text.replace("${{ vars.DRIFTLOG_SOURCE }}", &format!("\"{url}\""));
    }
    if let Some(GitRevision(revision)) = revision {
        text = text.replace("${{ vars.DRIFTLOG_REV }}", &format!("\"{revision}\""));
    }
    text
}

/// What the user has to set, for what [`fill_in_source`] was not given.
pub fn source_steps(
    source: Option<&GitUrl>,
    revision: Option<&GitRevision>,
) -> Option<&'static str> {
    match (source, revision) {
        (None, _) => Some(
            "Set the repository variable DRIFTLOG_SOURCE to the git URL of driftlog's source, \
             and DRIFTLOG_REV to a commit.",
        ),
        (Some(_), None) => Some(
            "Set the repository variable DRIFTLOG_REV to a commit; \
             otherwise the workflow runs the source's newest code.",
        ),
        (Some(_), Some(_)) => None,
    }
}

/// A git URL that is safe to publish.
pub struct GitUrl(String);

impl GitUrl {
    /// The error does not repeat the text, which may hold a token.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let is_public = Url::parse(text).is_ok_and(|url| is_public(&url));
        if !is_public || !is_plain(text) {
            return Err("write a public git URL, https://HOST/PATH, without a user name or token");
        }
        Ok(Self(text.to_owned()))
    }

    /// `OWNER/NAME`, for a repository on github.com.
    pub fn github_repository(&self) -> Option<&str> {
        let path = self
            .0
            .strip_prefix("https://github.com/")?
            .trim_end_matches('/');
        let repository = path.strip_suffix(".git").unwrap_or(path);
        (repository.split('/').count() == 2).then_some(repository)
    }
}

/// A tag, a branch or a commit's full id.
#[derive(Clone)]
pub struct GitRevision(String);

impl GitRevision {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn parse(text: &str) -> Result<Self, &'static str> {
        // git fetches a commit only by its full id, and reads `a:b` as a refspec.
        let is_hex = text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_short_id = is_hex && (7..40).contains(&text.len());
        if is_short_id || text.contains(':') || !is_plain(text) {
            return Err("write a tag, a branch or a commit's full id");
        }
        Ok(Self(text.to_owned()))
    }
}

fn is_public(url: &Url) -> bool {
    let has_login = !url.username().is_empty() || url.password().is_some();
    matches!(url.scheme(), "https" | "file") && !has_login
}

fn is_plain(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._~:/%+".contains(c);
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(is_allowed)
}
