//! One page of a registry's list of servers.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::wire;
use crate::registry::snapshot::RegistryServer;

#[derive(Serialize, Deserialize)]
pub struct RegistryPage {
    #[serde(rename = "rows")]
    pub servers: Vec<RegistryServer>,
    /// How many rows were left out because they have no name.
    pub nameless: usize,
    /// The cursor of the next page. The last page has none.
    pub next: Option<String>,
}

impl RegistryPage {
    /// Parses a reply's body. It is strict, so that an error page never reads as the end of the list.
    pub fn parse(body: &[u8]) -> Result<Self, String> {
        let reply = wire::parse(body).map_err(|error| error.to_string())?;
        let listings = match reply.get("servers") {
            Some(Value::Array(listings)) => listings.as_slice(),
            // A registry written in Go sends null for an empty list.
            Some(Value::Null) => &[],
            _ => return Err(r#"it has no "servers""#.to_owned()),
        };
        let next = match &reply["metadata"]["nextCursor"] {
            Value::Null => None,
            Value::String(cursor) if cursor.is_empty() => None,
            Value::String(cursor) => Some(cursor.clone()),
            _ => return Err("its nextCursor is not text".to_owned()),
        };
        let servers: Vec<_> = listings
            .iter()
            .filter_map(RegistryServer::from_listing)
            .collect();
        Ok(Self {
            nameless: listings.len() - servers.len(),
            servers,
            next,
        })
    }
}
