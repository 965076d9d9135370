//! A surface's digests in every format, beside the conditions under which it was served.

use std::collections::BTreeMap;
use std::fmt::Write;

use chrono::NaiveDate;
use serde::Serialize;

use crate::capture::CaptureBlock;
use crate::json::pretty;
use crate::surface::Surface;
use crate::surface::foreign::{DigestFormat, DigestRefusal, DigestResult, agentavow_key};
use crate::surface::mask::Mask;
use crate::text::{count, inert, label};

/// The name under which driftlog's own digests are listed.
const OWN_FORMAT: &str = "driftlog";

/// What the dataset holds beside a surface.
#[derive(Serialize)]
pub struct RecordedConditions {
    pub date: NaiveDate,
    pub capture: Option<CaptureBlock>,
    /// Places that vary from one start to the next, so that no other record's digest can match.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Mask>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum DigestOrRefusal {
    Digest(String),
    Refused(DigestRefusal),
}

impl From<DigestResult> for DigestOrRefusal {
    fn from(answer: DigestResult) -> Self {
        match answer {
            Ok(digest) => Self::Digest(digest),
            Err(refusal) => Self::Refused(refusal),
        }
    }
}

type DigestsByFormat = BTreeMap<&'static str, DigestOrRefusal>;

#[derive(Serialize)]
struct ToolDigests<'a> {
    name: &'a str,
    agentavow_key: String,
    digests: DigestsByFormat,
}

/// Where an expected digest was found.
#[derive(Serialize)]
struct DigestMatch<'a> {
    format: &'static str,
    /// `None` for a digest of the whole set of tools.
    tool: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Digests<'a> {
    subject: &'a str,
    #[serde(flatten)]
    stored: Option<RecordedConditions>,
    /// The digests of all tools together.
    set: DigestsByFormat,
    tools: Vec<ToolDigests<'a>>,
    /// `None` unless a digest was expected.
    #[serde(skip_serializing_if = "Option::is_none")]
    matches: Option<Vec<DigestMatch<'a>>>,
}

impl<'a> Digests<'a> {
    /// With `only_tool`, the set's digests are left out, so that none is mistaken for that tool's.
    pub fn new(
        subject: &'a str,
        surface: &'a Surface,
        stored: Option<RecordedConditions>,
        only_tool: Option<&str>,
    ) -> Self {
        let mut set = digests_of_set(surface);
        let mut tools = digests_of_tools(surface);
        if let Some(name) = only_tool {
            tools.retain(|tool| tool.name == name);
            set.clear();
        }
        Self {
            subject,
            stored,
            set,
            tools,
            matches: None,
        }
    }

    /// Notes where the expected digest occurs, and returns whether it does.
    pub fn expect(&mut self, expected: &str) -> bool {
        let mut matches = find_matches(&self.set, None, expected);
        for tool in &self.tools {
            matches.extend(find_matches(&tool.digests, Some(tool.name), expected));
        }
        let is_found = !matches.is_empty();
        self.matches = Some(matches);
        is_found
    }

    pub fn text(&self) -> String {
        let tool_count = count(self.tools.len(), "tool");
        let mut out = format!("{}: {tool_count}", label(self.subject));
        if let Some(stored) = &self.stored {
            let _ = write!(out, ", as served on {}", stored.date);
        }
        out.push('\n');

        if !self.set.is_empty() {
            write_digests(&mut out, "all tools", &self.set);
        }
        for tool in &self.tools {
            let title = format!("tool {}", label(tool.name));
            write_digests(&mut out, &title, &tool.digests);
        }
        write_conditions(&mut out, self.stored.as_ref());

        for found in self.matches.iter().flatten() {
            let subject = found.tool.map_or("all tools".to_owned(), label);
            let _ = writeln!(out, "\nmatch: {} of {subject}", found.format);
        }
        out
    }
}

fn with_own_digest(digest: String) -> DigestsByFormat {
    DigestsByFormat::from([(OWN_FORMAT, DigestOrRefusal::Digest(digest))])
}

fn digests_of_set(surface: &Surface) -> DigestsByFormat {
    let mut digests = with_own_digest(surface.digest().to_string());
    for format in DigestFormat::ALL {
        if let Some(answer) = format.of_set(surface.tools()) {
            digests.insert(format.as_str(), answer.into());
        }
    }
    digests
}

fn digests_of_tools(surface: &Surface) -> Vec<ToolDigests<'_>> {
    let mut tools = Vec::new();
    for tool in surface.tools() {
        tools.push(ToolDigests {
            name: tool.name(),
            agentavow_key: agentavow_key(tool.name()),
            digests: with_own_digest(tool.digest().to_string()),
        });
    }
    for format in DigestFormat::ALL {
        let answers = format.of_tools(surface.tools()).unwrap_or_default();
        for (tool, answer) in tools.iter_mut().zip(answers) {
            tool.digests.insert(format.as_str(), answer.into());
        }
    }
    tools
}

fn find_matches<'a>(
    digests: &DigestsByFormat,
    tool: Option<&'a str>,
    expected: &str,
) -> Vec<DigestMatch<'a>> {
    let mut matches = Vec::new();
    for (format, value) in digests {
        if let DigestOrRefusal::Digest(digest) = value
            && is_same_digest(digest, expected)
        {
            matches.push(DigestMatch { format, tool });
        }
    }
    matches
}

/// Hex may be in either case and may lack its `sha256:`. Base64 must be exact.
fn is_same_digest(digest: &str, expected: &str) -> bool {
    match (hex_digits(digest), hex_digits(expected)) {
        (Some(digits), Some(expected_digits)) => digits.eq_ignore_ascii_case(expected_digits),
        _ => digest == expected,
    }
}

/// The text without its `sha256:`, if that has the length of a SHA-256 in hex.
fn hex_digits(text: &str) -> Option<&str> {
    let digits = text.strip_prefix("sha256:").unwrap_or(text);
    (digits.len() == 64).then_some(digits)
}

fn write_digests(out: &mut String, title: &str, digests: &DigestsByFormat) {
    let _ = writeln!(out, "\n{title}");
    for (format, value) in digests {
        let shown = match value {
            DigestOrRefusal::Digest(digest) => digest.clone(),
            DigestOrRefusal::Refused(refusal) => {
                format!("none ({}): {}", refusal.refused, inert(&refusal.reason))
            }
        };
        let _ = writeln!(out, "  {format:20} {shown}");
    }
}

/// What a reader needs to know before comparing with another record's digest.
fn write_conditions(out: &mut String, stored: Option<&RecordedConditions>) {
    match stored.and_then(|stored| stored.capture.as_ref()) {
        Some(capture) => *out += &format!("\ncapture {}", pretty(capture)),
        None => *out += "\ncapture unknown\n",
    }
    if let Some(stored) = stored
        && !stored.masks.is_empty()
    {
        let places = count(stored.masks.len(), "place");
        let _ = writeln!(
            out,
            "\nIt varies in {places}, so other records' digests of those tools will differ."
        );
    }
}
