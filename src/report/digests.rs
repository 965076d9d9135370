//! A surface's digests in every format, beside the conditions under which it was served.

use std::collections::BTreeMap;
use std::fmt::Write;

use chrono::NaiveDate;
use serde::Serialize;

use crate::capture::CaptureBlock;
use crate::json::pretty;
use crate::surface::Surface;
use crate::surface::foreign::{Answer, DigestFormat, Refusal, agentavow_key};
use crate::surface::mask::Mask;
use crate::text::{count, inert, label};

const OWN: &str = "driftlog";

/// What the dataset holds beside a surface.
#[derive(Serialize)]
pub struct Stored {
    pub date: NaiveDate,
    pub capture: Option<CaptureBlock>,
    /// Places that vary from one start to the next, so that no other record's digest can match.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Mask>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Cell {
    Digest(String),
    Refused(Refusal),
}

impl From<Answer> for Cell {
    fn from(answer: Answer) -> Self {
        answer.map_or_else(Self::Refused, Self::Digest)
    }
}

type Cells = BTreeMap<&'static str, Cell>;

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    agentavow_key: String,
    digests: Cells,
}

#[derive(Serialize)]
struct Match<'a> {
    format: &'static str,
    /// None for the whole set.
    tool: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Digests<'a> {
    subject: &'a str,
    #[serde(flatten)]
    stored: Option<Stored>,
    set: Cells,
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    matches: Option<Vec<Match<'a>>>,
}

impl<'a> Digests<'a> {
    /// With `only`, the set's digests are left out, so that none of them can pass for that tool's.
    pub fn new(
        subject: &'a str,
        surface: &'a Surface,
        stored: Option<Stored>,
        only: Option<&str>,
    ) -> Self {
        let mut set = Cells::from([(OWN, Cell::Digest(surface.digest().to_string()))]);
        let mut tools: Vec<Tool> = (surface.tools().iter())
            .map(|tool| Tool {
                name: tool.name(),
                agentavow_key: agentavow_key(tool.name()),
                digests: Cells::from([(OWN, Cell::Digest(tool.digest().to_string()))]),
            })
            .collect();
        for format in DigestFormat::ALL {
            set.extend(
                format
                    .of_set(surface.tools())
                    .map(|answer| (format.as_str(), answer.into())),
            );
            for (tool, answer) in tools
                .iter_mut()
                .zip(format.of_tools(surface.tools()).unwrap_or_default())
            {
                tool.digests.insert(format.as_str(), answer.into());
            }
        }
        if let Some(name) = only {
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

    fn rows(&self) -> impl Iterator<Item = (Option<&'a str>, &Cells)> {
        std::iter::once((None, &self.set)).chain(
            self.tools
                .iter()
                .map(|tool| (Some(tool.name), &tool.digests)),
        )
    }

    /// Notes where this digest occurs, and returns whether it does.
    pub fn expect(&mut self, expected: &str) -> bool {
        let mut matches = Vec::new();
        for (tool, cells) in self.rows() {
            let equal = cells
                .iter()
                .filter(|(_, cell)| matches!(cell, Cell::Digest(one) if same(one, expected)));
            matches.extend(equal.map(|(format, _)| Match { format, tool }));
        }
        !self.matches.insert(matches).is_empty()
    }

    pub fn text(&self) -> String {
        let mut out = format!(
            "{}: {}",
            label(self.subject),
            count(self.tools.len(), "tool")
        );
        if let Some(stored) = &self.stored {
            let _ = write!(out, ", as served on {}", stored.date);
        }
        out.push('\n');
        for (tool, cells) in self.rows().filter(|(_, cells)| !cells.is_empty()) {
            let _ = writeln!(
                out,
                "\n{}",
                tool.map_or("all tools".into(), |name| format!("tool {}", label(name)))
            );
            for (format, cell) in cells {
                let _ = match cell {
                    Cell::Digest(digest) => writeln!(out, "  {format:20} {digest}"),
                    Cell::Refused(why) => {
                        writeln!(
                            out,
                            "  {format:20} none ({}): {}",
                            why.refused,
                            inert(&why.reason)
                        )
                    }
                };
            }
        }
        out += &match self
            .stored
            .as_ref()
            .and_then(|stored| stored.capture.as_ref())
        {
            Some(capture) => format!("\ncapture {}", pretty(capture)),
            None => "\ncapture unknown\n".to_owned(),
        };
        if let Some(stored) = self
            .stored
            .as_ref()
            .filter(|stored| !stored.masks.is_empty())
        {
            let places = count(stored.masks.len(), "place");
            let _ = writeln!(
                out,
                "\nIt varies in {places}, so other records' digests of those tools will differ."
            );
        }
        for Match { format, tool } in self.matches.iter().flatten() {
            let _ = writeln!(
                out,
                "\nmatch: {format} of {}",
                tool.map_or("all tools".into(), label)
            );
        }
        out
    }
}

/// Hex may be in either case and may lack its `sha256:`. Base64 must be exact.
fn same(digest: &str, expected: &str) -> bool {
    fn hex(text: &str) -> Option<&str> {
        let digits = text.strip_prefix("sha256:").unwrap_or(text);
        (digits.len() == 64).then_some(digits)
    }
    digest == expected
        || hex(digest)
            .zip(hex(expected))
            .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
}
