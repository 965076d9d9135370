//! Which servers offer a tool of a given name.

use std::collections::HashMap;

use crate::surface::Surface;

#[derive(Debug, Default)]
pub struct ToolOwners {
    /// Two owners are enough to name one that is not the asker.
    owners: HashMap<String, Vec<String>>,
}

impl ToolOwners {
    pub fn new<'a>(servers: impl IntoIterator<Item = (&'a str, &'a Surface)>) -> Self {
        let mut owners: HashMap<String, Vec<String>> = HashMap::new();
        for (server, surface) in servers {
            for tool in surface
                .tools()
                .iter()
                .filter(|tool| !tool.name().is_empty())
            {
                let known = owners.entry(tool.name().to_owned()).or_default();
                if !known.iter().any(|owner| owner == server) {
                    known.push(server.to_owned());
                    known.sort();
                    known.truncate(2);
                }
            }
        }
        Self { owners }
    }

    /// The first server by name, other than `server`, that has this tool.
    pub fn other_owner(&self, tool: &str, server: &str) -> Option<&str> {
        self.owners
            .get(tool)?
            .iter()
            .map(String::as_str)
            .find(|owner| *owner != server)
    }
}
