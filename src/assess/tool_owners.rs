//! Which servers offer a tool of a given name.

use std::collections::HashMap;

use crate::surface::{Kind, Surface};

/// Of two owners, at least one is not the server that asks.
const OWNERS_KEPT: usize = 2;

#[derive(Debug, Default)]
pub struct ToolOwners {
    /// For each tool name, its first owners in alphabetical order.
    owners: HashMap<String, Vec<String>>,
}

impl ToolOwners {
    pub fn new<'a>(servers: impl IntoIterator<Item = (&'a str, &'a Surface)>) -> Self {
        let mut index = Self::default();
        for (server, surface) in servers {
            for tool in surface.tools() {
                index.add(tool.name(), server);
            }
        }
        index
    }

    fn add(&mut self, tool: &str, server: &str) {
        if tool.is_empty() {
            return;
        }
        let owners = self.owners.entry(tool.to_owned()).or_default();
        if !owners.iter().any(|owner| owner == server) {
            owners.push(server.to_owned());
            owners.sort();
            owners.truncate(OWNERS_KEPT);
        }
    }

    /// The alphabetically first server, other than `server`, that has this tool.
    pub fn other_owner(&self, tool: &str, server: &str) -> Option<&str> {
        self.owners
            .get(tool)?
            .iter()
            .map(String::as_str)
            .find(|owner| *owner != server)
    }
}

/// The server that a definition belongs to, and the tool names of the other servers.
#[derive(Clone, Copy)]
pub struct ServerContext<'a> {
    pub server: &'a str,
    pub surface: &'a Surface,
    pub tool_owners: &'a ToolOwners,
}

impl<'a> ServerContext<'a> {
    pub fn has_tool(&self, name: &str) -> bool {
        !self.surface.named(Kind::Tool, name).is_empty()
    }

    /// Another server that has a tool of this name.
    pub fn other_owner(&self, name: &str) -> Option<&'a str> {
        self.tool_owners.other_owner(name, self.server)
    }

    /// The server that has a second tool of this name. That is this server if it lists the name twice.
    pub fn name_collision(&self, name: &str) -> Option<&'a str> {
        if !name.is_empty() && self.surface.named(Kind::Tool, name).len() > 1 {
            return Some(self.server);
        }
        self.other_owner(name)
    }
}
