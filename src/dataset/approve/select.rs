//! Works out which servers and items a request names.

use std::collections::{BTreeMap, BTreeSet};

use super::latest::LatestObservation;
use super::pattern::{is_pattern, matching};
use super::request::{ApprovalRequest, ApproveError};
use crate::dataset::files::Baseline;
use crate::surface::Item;
use crate::text::label;
use crate::toolprint;

/// How much of one server is approved.
#[derive(PartialEq)]
pub enum Scope {
    WholeServer,
    Items(BTreeSet<String>),
}

pub fn select(
    request: &ApprovalRequest,
    latest: &BTreeMap<String, LatestObservation>,
    baseline: &Baseline,
) -> Result<BTreeMap<String, Scope>, ApproveError> {
    let mut selector = Selector {
        request,
        latest,
        baseline,
        selection: BTreeMap::new(),
    };
    let mut named_servers = Vec::new();
    for written in &request.servers {
        named_servers.extend(selector.read_argument(written)?);
    }
    let mut servers = named_servers.clone();
    if servers.is_empty() {
        servers = latest.keys().map(String::as_str).collect();
        servers.retain(|name| request.allows(name));
    }

    if request.is_for_every_server() {
        selector.add_servers(&servers);
    } else if request.tools.is_empty() {
        selector.add_servers(&named_servers);
    }
    for written in &request.tools {
        selector.read_tool(written, &servers)?;
    }
    let selection = selector.selection;
    if let Some(name) = selection.keys().find(|name| !request.allows(name)) {
        return Err(ApproveError::LeftOut(name.clone()));
    }
    Ok(selection)
}

struct Selector<'a> {
    request: &'a ApprovalRequest,
    latest: &'a BTreeMap<String, LatestObservation>,
    baseline: &'a Baseline,
    selection: BTreeMap<String, Scope>,
}

impl<'a> Selector<'a> {
    /// Returns the servers that the argument names. One that names items selects them instead.
    fn read_argument(&mut self, written: &'a str) -> Result<Vec<&'a str>, ApproveError> {
        let unknown_server = match self.answering_server(written) {
            Ok(server) => return Ok(vec![server]),
            Err(error @ ApproveError::NoAnswer(_)) => return Err(error),
            Err(error) => error,
        };
        let items = self.items_named(written, &[]);
        if !items.is_empty() {
            self.add_items(&items);
            return Ok(Vec::new());
        }
        if !is_pattern(written) {
            return Err(unknown_server);
        }
        if self.add_matches(written, &[]) {
            return Ok(Vec::new());
        }
        let servers = self.servers_matching(written);
        if servers.is_empty() {
            return Err(self.no_match(written));
        }
        Ok(servers)
    }

    /// A bare name, or a pattern of one, is looked for in `servers`.
    fn read_tool(&mut self, written: &'a str, servers: &[&'a str]) -> Result<(), ApproveError> {
        let items = self.items_named(written, servers);
        match self.answering_server(written) {
            // Beside a named server, a tool's name wins over another server of that name.
            Ok(server) if self.request.servers.is_empty() || items.is_empty() => {
                self.add_servers(&[server]);
            }
            Err(error @ ApproveError::NoAnswer(_)) => return Err(error),
            _ if !items.is_empty() => self.add_items(&items),
            _ if !is_pattern(written) => return Err(ApproveError::UnknownTool(written.into())),
            _ => {
                if !self.add_matches(written, servers) {
                    return Err(self.no_match(written));
                }
            }
        }
        Ok(())
    }

    fn add_servers(&mut self, servers: &[&str]) {
        for server in servers {
            self.selection
                .insert(server.to_string(), Scope::WholeServer);
        }
    }

    fn add_items(&mut self, items: &[(&str, &str)]) {
        for (server, item) in items {
            let scope = self
                .selection
                .entry(server.to_string())
                .or_insert(Scope::Items(BTreeSet::new()));
            if let Scope::Items(names) = scope {
                names.insert(item.to_string());
            }
        }
    }

    /// Selects what a pattern stands for, and returns whether that is anything.
    fn add_matches(&mut self, written: &'a str, servers: &[&'a str]) -> bool {
        let mut whole_servers = Vec::new();
        let mut item_patterns = Vec::new();
        for (at, _) in written.match_indices('/') {
            let item_pattern = &written[at + 1..];
            for server in self.servers_matching(&written[..at]) {
                if item_pattern == "*" {
                    whole_servers.push(server);
                } else {
                    item_patterns.push((server, item_pattern));
                }
            }
        }
        item_patterns.extend(servers.iter().map(|server| (*server, written)));

        let mut items = Vec::new();
        for (server, item_pattern) in item_patterns {
            // A new server can be adopted only as a whole, which a pattern of tools does not ask for.
            if self.latest[server].names.entry_in(self.baseline).is_some() {
                let names = matching(item_pattern, self.item_names(server).into_iter());
                items.extend(names.into_iter().map(|item| (server, item)));
            }
        }
        self.add_servers(&whole_servers);
        self.add_items(&items);
        !whole_servers.is_empty() || !items.is_empty()
    }

    /// Those that answered, and that `--only` leaves.
    fn servers_matching(&self, written: &str) -> Vec<&'a str> {
        let mut servers = matching(written, self.latest.keys().map(String::as_str));
        servers.retain(|name| self.latest[*name].surface.is_some() && self.request.allows(name));
        servers
    }

    fn no_match(&self, written: &str) -> ApproveError {
        let answered = self.servers_matching("*").into_iter().map(label).collect();
        ApproveError::NoMatch(written.to_owned(), answered)
    }

    fn answering_server(&self, written: &str) -> Result<&'a str, ApproveError> {
        let found = self.latest.get_key_value(written);
        let found = found.or_else(|| self.latest.get_key_value(toolprint::server_name(written)));
        let Some((name, latest)) = found else {
            let listed = self.latest.keys().map(|name| label(name)).collect();
            return Err(ApproveError::UnknownServer(written.to_owned(), listed));
        };
        match latest.surface {
            Some(_) => Ok(name),
            None => Err(ApproveError::NoAnswer(name.clone())),
        }
    }

    /// Every server and item that `SERVER/TOOL`, or a bare tool's name, can stand for.
    fn items_named(&self, written: &'a str, servers: &[&'a str]) -> Vec<(&'a str, &'a str)> {
        let mut candidates = Vec::new();
        // Both a server's name and a tool's may hold a slash, so every place to split is tried.
        for (at, _) in written.match_indices('/') {
            if let Ok(server) = self.answering_server(&written[..at]) {
                candidates.push((server, &written[at + 1..]));
            }
        }
        candidates.extend(servers.iter().map(|server| (*server, written)));
        candidates.retain(|(server, item)| self.item_names(server).contains(item));
        candidates
    }

    /// The items that were served or are approved. A removal is approved by name too.
    fn item_names(&self, server: &str) -> BTreeSet<&'a str> {
        let latest = &self.latest[server];
        let approved = latest.names.entry_in(self.baseline);
        let surfaces = (latest.surface.iter()).chain(approved.map(|(_, entry)| &entry.surface));
        let items = surfaces.flat_map(|surface| surface.all_items());
        items.map(Item::name).collect()
    }
}
