//! The result of `diff`.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use super::change::{ChangeJson, coloured_grade, headline_of, write_details};
use super::review::{ReviewView, gate_sentence, terminal};
use crate::dataset::files::Versioned;
use crate::json::pretty;
use crate::review::{Difference, ServerSummary, summaries};
use crate::text::{count, label};

pub fn text(difference: &Difference, view: &ReviewView) -> String {
    let layout = view.layout(&difference.server_changes());
    let mut out = terminal::verdicts(&layout);
    if view.is_verbose {
        for (server, change) in difference.changes() {
            let grade = coloured_grade(&change.impacts(), change.severity());
            let _ = writeln!(out, "\n{grade} {}", headline_of(server, change));
            write_details(&mut out, change);
        }
    } else {
        out += &terminal::sections(&layout);
    }
    if !out.is_empty() {
        out += "\n";
    }
    write_uncompared(&mut out, "first", &difference.only_before);
    write_uncompared(&mut out, "second", &difference.only_after);
    let _ = writeln!(out, "{}.", count(difference.changes().count(), "change"));
    if let Some(sentence) = gate_sentence(&view.gate) {
        let _ = writeln!(out, "{sentence}");
    }
    out
}

fn write_uncompared(out: &mut String, side: &str, servers: &[&str]) {
    if !servers.is_empty() {
        let names: Vec<String> = servers.iter().map(|name| label(name)).collect();
        let _ = writeln!(out, "Only in the {side}: {}", names.join(", "));
    }
}

#[derive(Serialize)]
struct DifferenceJson<'a> {
    summaries: BTreeMap<&'a str, ServerSummary<'a>>,
    changes: Vec<ChangeJson<'a>>,
    only_before: &'a [&'a str],
    only_after: &'a [&'a str],
}

pub fn json(difference: &Difference) -> String {
    let changes = difference
        .changes()
        .map(|(server, change)| ChangeJson::new(server, change, None));
    pretty(&Versioned::from(DifferenceJson {
        summaries: summaries(&difference.server_changes()),
        changes: changes.collect(),
        only_before: &difference.only_before,
        only_after: &difference.only_after,
    }))
}
