//! Reads a whole registry by cursor, a page at a time, and can go on from where it was stopped.
//!
//! Each page is appended to `SNAPSHOT.partial` as it arrives. Only a census that reached the end becomes a snapshot.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::{ACCEPT, LOCATION};
use reqwest::{Client, Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::snapshot::{Header, Row, Snapshot, line, parse_line};
use super::{RegistryError, Result, failed_to};
use crate::json::{FormatVersion, wire};
use crate::mcp::web::{cause, client_builder, retry_after};
use crate::text::{label, shorten};

const PAGE_SIZE: &str = "100";
const MAX_PAGE_BYTES: usize = 32 << 20;
/// Together these end a registry that invents pages for ever.
const MAX_PAGES: usize = 10_000;
const MAX_JOURNAL_BYTES: u64 = 512 << 20;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(600);

pub struct Census {
    pub registry: Url,
    pub contact: Option<String>,
    /// Between an answer and the next request.
    pub pause: Duration,
    /// For each page.
    pub retries: u32,
    pub restart: bool,
    pub now: DateTime<Utc>,
}

#[derive(Serialize, Deserialize)]
struct Start {
    format: FormatVersion,
    registry: String,
    started: DateTime<Utc>,
}

#[derive(Serialize, Deserialize)]
struct Page {
    rows: Vec<Row>,
    nameless: usize,
    next: Option<String>,
}

/// Why a request gave no page.
enum Miss {
    /// Worth asking again, after the wait that the registry named, if any.
    Passing(String, Option<Duration>),
    Final(String),
}

impl Census {
    /// `tell` is given a line of progress now and then.
    pub async fn take(&self, path: &Path, tell: impl Fn(String)) -> Result<Snapshot> {
        let (mut journal, start, mut pages) = self.resume(path.with_added_extension("partial"))?;
        if !pages.is_empty() {
            tell(format!(
                "going on after page {} of the census begun at {}",
                pages.len(),
                start.started
            ));
        }
        let client = client_builder(self.contact.as_deref())
            .timeout(REQUEST_TIMEOUT)
            .build();
        let client = client.map_err(|error| RegistryError::Stopped {
            page: 1,
            why: cause(&error),
        })?;
        let mut cursors: HashSet<String> =
            pages.iter().filter_map(|page| page.next.clone()).collect();
        while pages.last().is_none_or(|page| page.next.is_some()) {
            let stopped = |why: String| RegistryError::Stopped {
                page: pages.len() + 1,
                why,
            };
            if pages.len() >= MAX_PAGES
                || journal
                    .file
                    .metadata()
                    .is_ok_and(|file| file.len() > MAX_JOURNAL_BYTES)
            {
                return Err(stopped(
                    "the list is longer than any registry's, and may have no end".into(),
                ));
            }
            let cursor = pages.last().and_then(|page| page.next.as_deref());
            let page = self.page(&client, cursor, &tell).await.map_err(stopped)?;
            if page
                .next
                .as_ref()
                .is_some_and(|next| !cursors.insert(next.clone()))
            {
                return Err(stopped(
                    "its cursor leads back to a page already read".into(),
                ));
            }
            journal.append(&page)?;
            pages.push(page);
            if pages.len().is_multiple_of(50) {
                tell(format!("{} pages read", pages.len()));
            }
        }
        let header = Header {
            format: FormatVersion,
            registry: start.registry,
            started: start.started,
            finished: self.now,
            pages: pages.len(),
            nameless: pages.iter().map(|page| page.nameless).sum(),
            entries: 0,
            repeated: 0,
            deprecated: 0,
            crowded_hosts: Default::default(),
        };
        let snapshot = Snapshot::new(
            header,
            pages.into_iter().flat_map(|page| page.rows).collect(),
        );
        snapshot.write(path)?;
        std::fs::remove_file(&journal.path).map_err(failed_to("remove", &journal.path))?;
        Ok(snapshot)
    }

    fn resume(&self, path: PathBuf) -> Result<(Journal, Start, Vec<Page>)> {
        let (mut journal, text) = Journal::open(path)?;
        let mut lines = text.lines().zip(1..);
        // With no page read, there is nothing to lose by starting again.
        if !self.restart
            && text.lines().nth(1).is_some()
            && let Some(first) = lines.next()
        {
            let start: Start = parse_line(&journal.path, first)?;
            if start.registry != self.registry.as_str() {
                return Err(RegistryError::OtherCensus {
                    path: journal.path,
                    registry: start.registry,
                });
            }
            let pages = lines
                .map(|line| parse_line(&journal.path, line))
                .collect::<Result<_>>()?;
            return Ok((journal, start, pages));
        }
        let start = Start {
            format: FormatVersion,
            registry: self.registry.to_string(),
            started: self.now,
        };
        journal
            .file
            .set_len(0)
            .map_err(failed_to("write", &journal.path))?;
        journal.append(&start)?;
        Ok((journal, start, Vec::new()))
    }

    async fn page(
        &self,
        client: &Client,
        cursor: Option<&str>,
        tell: &impl Fn(String),
    ) -> std::result::Result<Page, String> {
        let mut url = self.registry.clone();
        let base = url
            .path()
            .trim_end_matches('/')
            .trim_end_matches("/v0.1/servers")
            .trim_end_matches("/v0.1");
        url.set_path(&format!("{base}/v0.1/servers"));
        let query = [("limit", PAGE_SIZE), ("version", "latest")];
        url.query_pairs_mut()
            .extend_pairs(query)
            .extend_pairs(cursor.map(|cursor| ("cursor", cursor)));

        let mut wait = if cursor.is_some() {
            self.pause
        } else {
            Duration::ZERO
        };
        let (mut backoff, mut retries) = (FIRST_BACKOFF, 0..self.retries);
        loop {
            tokio::time::sleep(wait).await;
            match request(client, url.clone()).await {
                Ok(page) => return Ok(page),
                Err(Miss::Passing(why, Some(asked))) if asked > MAX_RETRY_AFTER => {
                    return Err(format!(
                        "{why}, and it asks for a wait of {} s",
                        asked.as_secs()
                    ));
                }
                Err(Miss::Passing(why, asked)) if retries.next().is_some() => {
                    wait = asked.unwrap_or(backoff).max(self.pause);
                    backoff = (backoff * 2).min(MAX_BACKOFF);
                    tell(format!("{why}; asking again in {} s", wait.as_secs_f64()));
                }
                Err(Miss::Passing(why, _) | Miss::Final(why)) => return Err(why),
            }
        }
    }
}

async fn request(client: &Client, url: Url) -> std::result::Result<Page, Miss> {
    let response = client
        .get(url)
        .header(ACCEPT, "application/json")
        .send()
        .await
        .map_err(dropped)?;
    let status = response.status().as_u16();
    match status {
        200 => read_page(&body(response).await?),
        408 | 429 | 500.. => Err(Miss::Passing(
            format!("HTTP {status}"),
            retry_after(response.headers()),
        )),
        300..400 => {
            let to = response
                .headers()
                .get(LOCATION)
                .and_then(|to| to.to_str().ok())
                .unwrap_or_default();
            Err(Miss::Final(format!(
                "it redirects to {}; give that registry's own address",
                label(to)
            )))
        }
        _ => Err(Miss::Final(format!(
            "HTTP {status}; check --registry, or use --restart if the cursor has expired"
        ))),
    }
}

fn dropped(error: reqwest::Error) -> Miss {
    Miss::Passing(
        shorten(&cause(&error.without_url()), 200).into_owned(),
        None,
    )
}

async fn body(mut response: Response) -> std::result::Result<Vec<u8>, Miss> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(dropped)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_PAGE_BYTES {
            return Err(Miss::Final(format!(
                "it is larger than {} MB",
                MAX_PAGE_BYTES >> 20
            )));
        }
    }
    Ok(bytes)
}

/// A reply that is not plainly a page must not read as the end of the list.
fn read_page(bytes: &[u8]) -> std::result::Result<Page, Miss> {
    let not_a_page =
        |why: &dyn std::fmt::Display| Miss::Final(format!("it is not a list of servers: {why}"));
    let page = wire::parse(bytes).map_err(|error| not_a_page(&error))?;
    let listed = match page.get("servers") {
        Some(Value::Array(listed)) => &listed[..],
        // Go writes an empty list so.
        Some(Value::Null) => &[],
        _ => return Err(not_a_page(&r#"it has no "servers""#)),
    };
    let next = match &page["metadata"]["nextCursor"] {
        Value::Null => None,
        Value::String(cursor) => Some(cursor.clone()).filter(|cursor| !cursor.is_empty()),
        _ => return Err(not_a_page(&"its nextCursor is not text")),
    };
    let rows: Vec<Row> = listed.iter().filter_map(Row::read).collect();
    Ok(Page {
        nameless: listed.len() - rows.len(),
        rows,
        next,
    })
}

struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// Also gives its whole lines. Half a line, left by a run that was killed, is cut off.
    fn open(path: PathBuf) -> Result<(Self, String)> {
        path.parent()
            .map(std::fs::create_dir_all)
            .transpose()
            .map_err(failed_to("write", &path))?;
        let opened = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path);
        let mut file = opened.map_err(failed_to("write", &path))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(RegistryError::Busy(path));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)
            .map_err(failed_to("read", &path))?;
        bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1));
        file.set_len(bytes.len() as u64)
            .map_err(failed_to("write", &path))?;
        Ok((
            Self { path, file },
            String::from_utf8_lossy(&bytes).into_owned(),
        ))
    }

    fn append(&mut self, value: &impl Serialize) -> Result<()> {
        self.file
            .write_all(line(value).as_bytes())
            .map_err(failed_to("write", &self.path))
    }
}
