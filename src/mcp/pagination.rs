//! Reads every page of one list, within limits that stop a server from paging for ever.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::error::ClientError;
use super::protocol::ListMethod;
use super::session::RpcSession;
use super::transport::Connection;
use crate::surface::{Digest, Item, Kind};

const MAX_ITEMS: usize = 20_000;
const MAX_PAGES: usize = 5_000;
/// The most pages in a row that may bring a new cursor but no new item.
const MAX_IDLE_PAGES: usize = 20;
const MAX_VALUES_PER_DEFINITION: usize = 100_000;

pub struct Paginator<'m> {
    method: &'m ListMethod,
    /// Also valid after an error.
    pub pages_read: usize,
    pub warning: Option<String>,
    /// A digest of each page's items and cursor.
    seen_pages: HashSet<Digest>,
    seen_items: HashSet<Digest>,
    idle_pages: usize,
}

impl<'m> Paginator<'m> {
    pub fn new(method: &'m ListMethod) -> Self {
        Self {
            method,
            pages_read: 0,
            warning: None,
            seen_pages: HashSet::new(),
            seen_items: HashSet::new(),
            idle_pages: 0,
        }
    }

    /// Reads the whole list. Each page has its own time limit, and so do all of them together.
    pub async fn read_all<C: Connection>(
        &mut self,
        session: &mut RpcSession<'_, C>,
    ) -> Result<Vec<Item>, ClientError> {
        let settings = session.settings;
        let limit = 2 * settings.startup_timeout.max(settings.timeout);
        let budget = session.budget();
        tokio::select! {
            result = self.read_pages(session) => result,
            () = budget.expire_after(limit) => {
                Err(ClientError::too_large(format!("pages for more than {} s", limit.as_secs())))
            }
        }
    }

    async fn read_pages<C: Connection>(
        &mut self,
        session: &mut RpcSession<'_, C>,
    ) -> Result<Vec<Item>, ClientError> {
        let method = self.method.name;
        let mut items = Vec::new();
        let mut params = json!({});
        while self.pages_read < MAX_PAGES {
            let result = session.request(method, params).await?;
            self.pages_read += 1;
            let page = self.items_of_page(&result, items.len())?;
            let cursor = &result["nextCursor"];

            let mut identities: Vec<Digest> = page.iter().map(Item::identity).collect();
            identities.sort();
            let page_digest = Digest::of_json(&json!([cursor, identities]));
            let is_new_page = self.seen_pages.insert(page_digest);
            if !is_new_page {
                let warning = format!("{method} repeats a page and its cursor; it was read once");
                self.warning = Some(warning);
                return Ok(items);
            }

            items.extend(page);
            if cursor.is_null() {
                return Ok(items);
            }
            self.require_progress(identities)?;
            params = json!({"cursor": cursor});
            session.read_waiting_messages().await;
        }
        let what = format!("more than {MAX_PAGES} pages of {}", self.method.kind.part());
        Err(ClientError::too_large(what))
    }

    fn items_of_page(&self, result: &Value, items_so_far: usize) -> Result<Vec<Item>, ClientError> {
        let ListMethod {
            kind,
            name,
            result_key,
            ..
        } = *self.method;
        let definitions = match result.get(result_key) {
            Some(Value::Array(definitions)) => definitions,
            // Go writes an empty list as null.
            Some(Value::Null) if kind != Kind::Tool => return Ok(Vec::new()),
            _ => {
                let detail = format!("its reply to {name} has no `{result_key}` array");
                return Err(ClientError::protocol(detail));
            }
        };
        if items_so_far + definitions.len() > MAX_ITEMS {
            let what = format!("more than {MAX_ITEMS} {}", kind.part());
            return Err(ClientError::too_large(what));
        }
        definitions
            .iter()
            .map(|definition| item_within_limit(kind, definition))
            .collect()
    }

    /// Fails once too many pages in a row have brought no new item.
    fn require_progress(&mut self, page_items: Vec<Digest>) -> Result<(), ClientError> {
        let seen_before = self.seen_items.len();
        self.seen_items.extend(page_items);
        if self.seen_items.len() > seen_before {
            self.idle_pages = 0;
        } else {
            self.idle_pages += 1;
        }
        if self.idle_pages > MAX_IDLE_PAGES {
            let what = format!("new cursors for {} without end", self.method.name);
            return Err(ClientError::too_large(what));
        }
        Ok(())
    }
}

/// Makes an item of a definition, unless the definition is too large.
pub fn item_within_limit(kind: Kind, definition: &Value) -> Result<Item, ClientError> {
    if count_values(definition) > MAX_VALUES_PER_DEFINITION {
        let what = format!("a definition of more than {MAX_VALUES_PER_DEFINITION} JSON values");
        return Err(ClientError::too_large(what));
    }
    Ok(Item::new(kind, definition))
}

fn count_values(value: &Value) -> usize {
    let nested = match value {
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::Object(members) => members.values().map(count_values).sum(),
        _ => 0,
    };
    1 + nested
}
