//! Makes a watchlist from clients' configs, without their secrets or their other settings.

use std::path::PathBuf;

use super::ScaffoldError;
use crate::text::label;
use crate::watchlist::launcher::{Launch, recognise};
use crate::watchlist::{
    ListSettings, PLACEHOLDER_REFERENCE, Target, Watchlist, credentials, watchlist_json,
};

/// The gates for security and for compatibility together, as in the starter watchlist.
const RECOMMENDED_GATE: &str = "suspicious,breaking,permissions,text";

/// The new watchlist's text. `note` is told of each secret replaced, and each server that may not run.
pub fn watchlist(configs: &[PathBuf], note: &impl Fn(String)) -> Result<String, ScaffoldError> {
    let imported = Watchlist::load_with_credentials(configs)?;
    for warning in &imported.warnings {
        note(format!("warning: {warning}"));
    }
    let mut entries = Vec::new();
    for mut entry in imported.entries {
        let name = label(&entry.name);
        for field in credentials::redact(&mut entry.target) {
            note(format!(
                "{name}: the secret in {field} is replaced by {PLACEHOLDER_REFERENCE}"
            ));
        }
        let target = entry.target.unwrapped();
        if let Some(problem) = problem_with(&target) {
            note(format!("warning: {name} {problem}"));
        }
        if !matches!(target, Target::Unusable { .. }) {
            entries.push(entry);
        }
    }
    if entries.is_empty() {
        return Err(ScaffoldError::NothingToImport);
    }
    let fail_on = imported
        .fail_on
        .as_ref()
        .map_or(RECOMMENDED_GATE, |setting| &setting.text);
    let settings = ListSettings {
        contact: imported.contact.as_deref(),
        fail_on,
        notify_on: imported.notify_on.as_ref().map(|setting| &*setting.text),
    };
    Ok(watchlist_json(&entries, Some(settings)))
}

/// Why the daily workflow may not be able to probe this server, as words that follow its name.
fn problem_with(target: &Target) -> Option<String> {
    match target {
        Target::Endpoint(_) => None,
        Target::Unusable { reason, .. } => Some(format!("is left out: {reason}")),
        Target::Program(program) => match recognise(&program.command, &program.args) {
            Ok(Launch::Package { .. }) => None,
            Ok(Launch::Local { .. }) => {
                Some("runs a local program, which GitHub's runners may lack".to_owned())
            }
            Err(error) => Some(format!("cannot be tested: {error}")),
        },
    }
}
