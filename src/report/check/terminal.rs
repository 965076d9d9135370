//! `check` for a terminal.

use std::fmt::Write;

use super::wording::{background, conclusion, notices, summary};
use crate::capture::Status;
use crate::dataset::verdict::Verdict;
use crate::report::change::{coloured_severity, headline_of, write_details};
use crate::text::{inert, label};

pub fn text(verdict: &Verdict) -> String {
    let mut out = format!("{}: {}\n", verdict.observed.date, summary(verdict));
    for (name, observation) in &verdict.observed.run.servers {
        let status = observation.fetch_status;
        if status != Status::Ok {
            let detail = observation.fetch_detail.as_deref().unwrap_or_default();
            let _ = writeln!(out, "  {status} {}: {}", label(name), inert(detail));
        }
    }
    for line in notices(verdict) {
        let _ = writeln!(out, "  {line}");
    }
    for pending in &verdict.changes {
        let severity = coloured_severity(pending.change.severity());
        let headline = headline_of(&pending.server, &pending.change);
        let background = background(verdict, pending);
        let _ = writeln!(out, "\n{severity} {headline} ({background})");
        write_details(&mut out, &pending.change);
    }
    let _ = writeln!(out, "\n{}", conclusion(verdict));
    out
}
