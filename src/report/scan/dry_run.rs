//! What `scan --dry-run` prints.

use crate::text::{inert, label};
use crate::watchlist::{Entry, Program, Target};

/// One line for each entry. Variables are not expanded, so that no passed value shows.
pub fn plan(entries: &[&Entry]) -> String {
    let mut out = String::new();
    for entry in entries {
        let mut line = format!("{}: {}", label(&entry.name), action(entry));
        let grants = grants(entry);
        if !grants.is_empty() {
            line += &format!(", with {}", grants.join(", "));
        }
        out += &inert(&line);
        out += "\n";
    }
    out
}

fn action(entry: &Entry) -> String {
    if entry.disabled {
        return "disabled".to_owned();
    }
    match &entry.target.unwrapped() {
        Target::Program(program) => format!("start {}", command_line(program)),
        Target::Endpoint(endpoint) => format!("contact {}", endpoint.url),
        Target::Unusable { reason, .. } => format!("not testable: {reason}"),
    }
}

fn command_line(program: &Program) -> String {
    let mut words = vec![program.command.as_str()];
    words.extend(program.args.iter().map(String::as_str));
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words).unwrap_or_default()
}

/// What the server would be given: its variables or headers, the network, and mounts.
fn grants(entry: &Entry) -> Vec<String> {
    let mut grants = Vec::from_iter(entry.target.unwrapped().supplied_names());
    if entry.network {
        grants.push("the network".to_owned());
    }
    for mount in &entry.mounts {
        grants.push(format!("mount {mount}"));
    }
    grants
}
