//! Reads a server's lists, and reads them again for as long as it says that they have changed.
//!
//! Many servers register their tools after they start to answer. They list a few, and then send
//! `list_changed`. A list is *settled* when no such notification has come since it was asked for,
//! and a grace period has passed.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::Instant;

use super::error::ClientError;
use super::pagination::Paginator;
use super::protocol::ListMethod;
use super::session::RpcSession;
use super::transport::Connection;
use crate::surface::{Digest, Item};

/// How long a list must stay unchanged, if its server declares `listChanged` or has sent one.
const GRACE_PERIOD: Duration = Duration::from_millis(300);
/// The wait for any other server. It catches a notification that directly follows the last reply.
const SHORTEST_WAIT: Duration = Duration::from_millis(30);
/// Notifications that keep coming put off the next reading for this long at most.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const MAX_READINGS: usize = 10;
/// A list that comes back the same this many times in a row is taken as whole.
const CONVINCING_REPEATS: usize = 3;

/// One list, as it was last read. Earlier readings leave no trace in what is recorded, because
/// their number depends on timing.
pub struct ListReading {
    pub method: &'static ListMethod,
    pub items: Result<Vec<Item>, ClientError>,
    pub pages: usize,
    pub warnings: Vec<String>,
    declares_changes: bool,
    asked_at: Instant,
    /// When a reading last brought something different.
    differed_at: Instant,
    readings: usize,
    /// How many readings in a row had the same items as the one before.
    repeats_of_items: usize,
    /// The same, for the items' names alone.
    repeats_of_names: usize,
    /// It is not read again, whatever the server says.
    is_final: bool,
}

impl ListReading {
    pub async fn read<C: Connection>(
        session: &mut RpcSession<'_, C>,
        method: &'static ListMethod,
        declares_changes: bool,
    ) -> Self {
        // This reading covers every change that has been announced so far.
        session.read_waiting_messages().await;
        let asked_at = Instant::now();
        let mut paginator = Paginator::new(method);
        let items = paginator.read_all(session).await;
        // A server may refuse a list that is not ready, or a cursor from before a change.
        let may_improve = matches!(items, Ok(_) | Err(ClientError::RpcError { .. }));
        Self {
            method,
            items,
            pages: paginator.pages_read,
            warnings: paginator.warning.into_iter().collect(),
            declares_changes,
            asked_at,
            differed_at: Instant::now(),
            readings: 1,
            repeats_of_items: 0,
            repeats_of_names: 0,
            is_final: !may_improve,
        }
    }

    /// The error that it ended with, if no further reading can undo that.
    pub fn final_error(&self) -> Option<&ClientError> {
        self.items.as_ref().err().filter(|_| self.is_final)
    }

    fn is_outdated<C: Connection>(&self, session: &RpcSession<'_, C>) -> bool {
        let announced_at = session.last_announced_change(self.method.kind);
        !self.is_final && announced_at.is_some_and(|time| time >= self.asked_at)
    }

    fn grace_left<C: Connection>(&self, session: &RpcSession<'_, C>) -> Duration {
        let quiet_since = match session.last_announced_change(self.method.kind) {
            _ if self.is_final => return Duration::ZERO,
            Some(announced_at) => announced_at.max(self.differed_at),
            None if self.declares_changes => self.differed_at,
            None => return Duration::ZERO,
        };
        GRACE_PERIOD.saturating_sub(session.budget().time_since(quiet_since))
    }

    /// Reads an outdated list again, unless its server has shown that it will never stop.
    async fn refresh<C: Connection>(&mut self, session: &mut RpcSession<'_, C>) {
        if self.repeats_of_items >= CONVINCING_REPEATS || self.readings >= MAX_READINGS {
            self.stop_following();
            return;
        }
        let mut next = Self::read(session, self.method, self.declares_changes).await;
        next.readings = self.readings + 1;
        if next.identities() == self.identities() {
            next.repeats_of_items = self.repeats_of_items + 1;
            next.differed_at = self.differed_at;
        }
        if next.names() == self.names() {
            next.repeats_of_names = self.repeats_of_names + 1;
        }
        *self = next;
    }

    /// A list whose names hold still is whole, even if its text varies. Any other may be partial.
    fn stop_following(&mut self) {
        self.is_final = true;
        if self.items.is_err() {
            return;
        }
        let part = self.method.kind.part();
        if self.repeats_of_names >= CONVINCING_REPEATS {
            self.warnings.push(format!(
                "it keeps sending list_changed, but lists the same {part} each time"
            ));
        } else {
            self.items = Err(ClientError::Unsettled(self.method.kind));
        }
    }

    fn identities(&self) -> Option<BTreeSet<Digest>> {
        let items = self.items.as_ref().ok()?;
        Some(items.iter().map(Item::identity).collect())
    }

    fn names(&self) -> Option<BTreeSet<&str>> {
        let items = self.items.as_ref().ok()?;
        Some(items.iter().map(Item::name).collect())
    }
}

/// Waits for the server to fall quiet, and reads each outdated list again. Returns whether there
/// was none, so that every list is settled.
pub async fn refresh_outdated<C: Connection>(
    session: &mut RpcSession<'_, C>,
    lists: &mut [ListReading],
) -> bool {
    wait_until_quiet(session, lists).await;
    let mut is_settled = true;
    for list in lists {
        if list.is_outdated(session) {
            list.refresh(session).await;
            is_settled = false;
        }
    }
    is_settled
}

/// A burst of notifications therefore costs one more reading, not one for each.
async fn wait_until_quiet<C: Connection>(session: &mut RpcSession<'_, C>, lists: &[ListReading]) {
    let started = Instant::now();
    while session.budget().time_since(started) < LONGEST_WAIT {
        let wait = lists
            .iter()
            .map(|list| list.grace_left(session))
            .fold(SHORTEST_WAIT, Duration::max);
        if !session.wait_for_announced_change(wait).await {
            return;
        }
    }
}
