//! Compares two sets of servers, for `diff`.

use super::{OpenedFile, ReviewedChange, ServerChanges};
use crate::assess::{ToolOwners, tokens};
use crate::drift::{Change, FailOn, GateResult, compare, startup_grade};
use crate::history::sides::{SideOfComparison, VersionedSurface};
use crate::startup::{ComparedStartup, StartupChange};

pub struct Difference<'a> {
    pub servers: Vec<ComparedServer<'a>>,
    /// Servers that only one side has. They were not compared.
    pub only_before: Vec<&'a str>,
    pub only_after: Vec<&'a str>,
    /// Present where each side is one release of one server.
    pub startup: Option<&'a ComparedStartup>,
    pub startup_changes: Vec<StartupChange>,
}

pub struct ComparedServer<'a> {
    pub name: &'a str,
    before: &'a VersionedSurface,
    after: &'a VersionedSurface,
    pub changes: Vec<Change>,
}

impl<'a> Difference<'a> {
    pub fn between(before: &'a SideOfComparison, after: &'a SideOfComparison) -> Self {
        let tool_owners = ToolOwners::new(
            after
                .iter()
                .map(|(name, side)| (name.as_str(), &side.surface)),
        );
        let mut servers = Vec::new();
        for (name, old) in before {
            if let Some(new) = after.get(name) {
                let changes = compare(&old.surface, &new.surface, name, &tool_owners);
                servers.push(ComparedServer {
                    name,
                    before: old,
                    after: new,
                    changes,
                });
            }
        }
        Self {
            servers,
            only_before: missing_from(after, before),
            only_after: missing_from(before, after),
            startup: None,
            startup_changes: Vec::new(),
        }
    }

    pub fn add_startup(&mut self, startup: &'a ComparedStartup) {
        self.startup = Some(startup);
        if let [server] = &self.servers[..] {
            self.startup_changes = startup.changes(server.name);
        }
    }

    /// Each change, after its server's name.
    pub fn changes(&self) -> impl Iterator<Item = (&str, &Change)> {
        let servers = self.servers.iter();
        servers.flat_map(|server| server.changes.iter().map(|change| (server.name, change)))
    }

    pub fn apply_gate(&self, gate: &FailOn) -> GateResult {
        let mut result = GateResult::new(gate);
        for (_, change) in self.changes() {
            result.add(&change.grades());
        }
        for change in &self.startup_changes {
            result.add(startup_grade(change).as_slice());
        }
        result
    }

    pub fn server_changes(&self) -> Vec<ServerChanges<'_>> {
        self.servers
            .iter()
            .map(|server| server.as_server_changes(&self.startup_changes))
            .collect()
    }
}

impl ComparedServer<'_> {
    fn as_server_changes<'s>(&'s self, startup: &'s [StartupChange]) -> ServerChanges<'s> {
        ServerChanges {
            server: self.name,
            from_version: self.before.version.as_deref(),
            version: self.after.version.as_deref(),
            tokens_after: Some(self.after.surface.tools().iter().map(tokens).sum()),
            is_republished: false,
            opened_files: OpenedFile::among(startup, self.name, |_| false),
            changes: self.changes.iter().map(ReviewedChange::new).collect(),
        }
    }
}

fn missing_from<'a>(side: &SideOfComparison, candidates: &'a SideOfComparison) -> Vec<&'a str> {
    let names = candidates.keys().map(String::as_str);
    names.filter(|name| !side.contains_key(*name)).collect()
}
