//! The result of `scan`, as text, JSON, SARIF or a page.
//!
//! `servers` has the lines about each server, and `figures` those about all of them. `json` and
//! `code_scanning` (SARIF) are for programs. `dry_run` says what a scan would do.

mod code_scanning;
mod dry_run;
mod figures;
mod json;
mod servers;

use std::fmt::Write;

use maud::html;

pub use dry_run::plan;

use super::change::coloured_severity;
use super::html::page;
use crate::assess::Severity;
use crate::scan::Scan;
use crate::scan::summary::Summary;
use servers::{describe_flag, headline, notes};

pub struct ScanReport<'a> {
    pub scan: &'a Scan,
    pub summary: Summary,
    /// Whether the text has the sample's statistics in place of each server's less severe flags.
    pub as_sample: bool,
}

impl ScanReport<'_> {
    pub fn json(&self) -> String {
        json::render(self.scan, &self.summary)
    }

    pub fn sarif(&self) -> String {
        code_scanning::render(self.scan)
    }

    pub fn text(&self) -> String {
        let mut out = String::new();
        self.write_servers(&mut out);
        let _ = writeln!(out, "\n{}", figures::overview(&self.summary));
        if self.as_sample {
            self.write_tables(&mut out);
        }
        out
    }

    fn write_servers(&self, out: &mut String) {
        let lowest_shown = if self.as_sample {
            Severity::High
        } else {
            Severity::Info
        };
        for server in &self.scan.servers {
            let _ = writeln!(out, "{}", headline(server));
            for note in notes(server) {
                let _ = writeln!(out, "  {note}");
            }
            for flag in &server.flags {
                if flag.severity >= lowest_shown {
                    let severity = coloured_severity(flag.severity);
                    let _ = writeln!(out, "  {severity} {}", describe_flag(flag));
                }
            }
        }
    }

    fn write_tables(&self, out: &mut String) {
        for table in figures::tables(&self.summary) {
            let _ = writeln!(out, "\n{}", table.title);
            for row in table.rows {
                let _ = writeln!(out, "  {:24} {}", row.name, row.value);
            }
        }
    }

    pub fn html(&self) -> String {
        let body = html! {
            p { (figures::overview(&self.summary)) }
            @for table in figures::tables(&self.summary) {
                h2 { (table.title) }
                table {
                    @for row in table.rows {
                        tr { th scope="row" { (row.name) } td { (row.value) } }
                    }
                }
            }
            h2 { "Servers" }
            @for server in &self.scan.servers {
                h3 { (headline(server)) }
                @for note in notes(server) { pre { (note) } }
                ul {
                    @for flag in &server.flags {
                        li { b { (flag.severity.as_str()) } " " (describe_flag(flag)) }
                    }
                }
            }
        };
        page("driftlog scan", body)
    }
}
