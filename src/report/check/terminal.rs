//! `check` for a terminal.

use std::fmt::Write;

use super::wording::{background, closing_lines, notices, summary};
use crate::capture::Status;
use crate::dataset::verdict::Verdict;
use crate::report::change::{coloured_grade, headline_of, write_details};
use crate::report::review::{ReviewView, terminal};
use crate::review::ServerChanges;
use crate::text::{inert, label};

pub fn text(verdict: &Verdict, view: &ReviewView) -> String {
    let last_lines = closing_lines(verdict, view).join("\n");
    format!("{}\n{last_lines}\n", review(verdict, view))
}

/// What was seen, without the conclusion.
pub fn review(verdict: &Verdict, view: &ReviewView) -> String {
    let layout = view.layout(&ServerChanges::of_verdict(verdict));
    let mut out = format!("{}: {}\n", verdict.observed.date, summary(verdict));
    out += &terminal::verdicts(&layout);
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
    if view.is_verbose {
        write_every_change(&mut out, verdict);
    } else {
        out += &terminal::sections(&layout);
    }
    out
}

fn write_every_change(out: &mut String, verdict: &Verdict) {
    for pending in verdict.changes_and_arrivals() {
        let change = &pending.change;
        let grade = coloured_grade(&change.impacts(), change.severity());
        let headline = headline_of(&pending.server, change);
        let _ = writeln!(
            out,
            "\n{grade} {headline} ({})",
            background(verdict, pending)
        );
        write_details(out, change);
    }
}
