//! Reads every page of a server's tools, prompts and resource templates.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::meter::too_large;
use super::opening::Opened;
use super::session::{CLIENT_NAME, METHOD_NOT_FOUND, MODERN, Session};
use super::{Fault, Link, ListingFailure};
use crate::capture::{self, Status};
use crate::surface::{Digest, Item, Kind, Surface};
use crate::text::{count, shorten};

const MAX_ITEMS: usize = 20_000;
const MAX_PAGES: usize = 5_000;
/// Pages in a row that bring a new cursor and nothing else new.
const MAX_IDLE_PAGES: usize = 20;
const MAX_VALUES_PER_DEFINITION: usize = 100_000;

/// Kind, method, the result's key, and the capability that promises it.
const LISTS: [(Kind, &str, &str, &str); 3] = [
    (Kind::Tool, "tools/list", "tools", "tools"),
    (Kind::Prompt, "prompts/list", "prompts", "prompts"),
    (
        Kind::ResourceTemplate,
        "resources/templates/list",
        "resourceTemplates",
        "resources",
    ),
];

pub struct Listing {
    pub surface: Surface,
    pub session: capture::Session,
    pub warnings: Vec<String>,
}

pub async fn list<L: Link>(
    (mut session, greeting): Opened<'_, L>,
) -> Result<Listing, ListingFailure> {
    let told = |key: &str| match &greeting.server[key] {
        Value::Null => None,
        Value::String(text) => Some(shorten(text, 200).into_owned()),
        other => Some(shorten(&other.to_string(), 200).into_owned()),
    };
    let mut listing = Listing {
        surface: Surface::default(),
        warnings: Vec::new(),
        session: capture::Session {
            transport: L::TRANSPORT,
            client: CLIENT_NAME.to_owned(),
            client_capabilities: Default::default(),
            protocol_asked: MODERN.to_owned(),
            protocol: greeting.revision,
            pages: 0,
            server_name: told("name"),
            server_version: told("version"),
        },
    };
    match Some(&greeting.instructions)
        .filter(|text| !text.is_null())
        .map(|text| item(Kind::Instructions, text))
        .transpose()
    {
        Ok(instructions) => listing
            .surface
            .set(Kind::Instructions, Vec::from_iter(instructions)),
        Err(fault) => return Err(session.fail(fault).await),
    }

    for (kind, method, key, capability) in LISTS {
        let is_promised = !matches!(
            greeting.capabilities[capability],
            Value::Null | Value::Bool(false)
        );
        // Clients ask for tools whatever a server says of itself, and for the rest only where it offers them.
        if kind != Kind::Tool && !is_promised {
            listing.surface.set(kind, Vec::new());
            continue;
        }
        let (meter, limit) = (
            session.link.meter(),
            session.terms.startup_timeout.max(session.terms.timeout) * 2,
        );
        let pages_before = listing.session.pages;
        let items = tokio::select! {
            items = pages(&mut session, (kind, method, key), &mut listing) => items,
            () = meter.allow(limit) => Err(too_large(format!("pages for more than {} s", limit.as_secs())).into()),
        };
        match items {
            Ok(items) => listing.surface.set(kind, items),
            Err(Fault::Refused {
                code: METHOD_NOT_FOUND,
                ..
            }) if listing.session.pages == pages_before && (kind != Kind::Tool || !is_promised) => {
                listing.surface.set(kind, Vec::new());
            }
            Err(fault) if kind == Kind::Tool || ends_everything(&fault) => {
                return Err(session.fail(fault).await);
            }
            Err(fault) => {
                let status = fault.into_failure(session.terms).status;
                listing.warnings.push(format!(
                    "{method} failed ({status}), so {} are not covered",
                    kind.part()
                ));
            }
        }
    }
    let noise = session.link.close(None).await.noise_lines;
    if noise > 0 {
        listing
            .warnings
            .push(format!("{} of noise on stdout", count(noise, "line")));
    }
    Ok(listing)
}

fn ends_everything(fault: &Fault) -> bool {
    matches!(fault, Fault::SessionLost)
        || matches!(fault, Fault::Failed(failure) if failure.status == Status::TooLarge)
}

async fn pages<L: Link>(
    session: &mut Session<'_, L>,
    (kind, method, key): (Kind, &'static str, &str),
    listing: &mut Listing,
) -> Result<Vec<Item>, Fault> {
    let (mut items, mut params) = (Vec::new(), json!({}));
    let (mut seen_pages, mut seen_items, mut idle_pages) = (HashSet::new(), HashSet::new(), 0);
    for _ in 0..MAX_PAGES {
        let result = session.request(method, params).await?;
        listing.session.pages += 1;
        let page = match result.get(key) {
            Some(Value::Array(page)) => page.as_slice(),
            // Go writes an empty list as null.
            Some(Value::Null) if kind != Kind::Tool => &[],
            _ => {
                return Err(Fault::protocol(format!(
                    "its reply to {method} has no `{key}` array"
                )));
            }
        };
        if items.len() + page.len() > MAX_ITEMS {
            return Err(too_large(format!("more than {MAX_ITEMS} {}", kind.part())).into());
        }
        let page = page
            .iter()
            .map(|definition| item(kind, definition))
            .collect::<Result<Vec<_>, _>>()?;
        let cursor = &result["nextCursor"];
        let mut identities: Vec<Digest> = page.iter().map(Item::identity).collect();
        identities.sort();
        if !seen_pages.insert(Digest::of_json(&json!([cursor, identities]))) {
            listing.warnings.push(format!(
                "{method} repeats a page and its cursor; it was read once"
            ));
            return Ok(items);
        }
        items.extend(page);
        if cursor.is_null() {
            return Ok(items);
        }
        let known = seen_items.len();
        seen_items.extend(identities);
        idle_pages = if seen_items.len() == known {
            idle_pages + 1
        } else {
            0
        };
        if idle_pages > MAX_IDLE_PAGES {
            return Err(too_large(format!("new cursors for {method} without end")).into());
        }
        params = json!({"cursor": cursor});
    }
    Err(too_large(format!("more than {MAX_PAGES} pages of {}", kind.part())).into())
}

fn item(kind: Kind, definition: &Value) -> Result<Item, Fault> {
    fn values(value: &Value) -> usize {
        1 + match value {
            Value::Array(items) => items.iter().map(values).sum(),
            Value::Object(members) => members.values().map(values).sum(),
            _ => 0,
        }
    }
    match values(definition) > MAX_VALUES_PER_DEFINITION {
        true => Err(too_large(format!(
            "a definition of more than {MAX_VALUES_PER_DEFINITION} JSON values"
        ))
        .into()),
        false => Ok(Item::new(kind, definition)),
    }
}
