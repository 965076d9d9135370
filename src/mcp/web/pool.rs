//! What the hosted probes of one run share: the HTTP clients, and a rate limit for each host.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use reqwest::Client;
use tokio::sync::{Mutex, OwnedMutexGuard, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};
use url::Url;

use super::address::{self, PublicOnlyResolver};
use super::common::{client_builder, root_cause};
use crate::capture::{Failure, Status};

/// The shortest time between two requests to one host.
pub const REQUEST_SPACING: Duration = Duration::from_millis(255);
const MAX_OPEN_REQUESTS_PER_HOST: usize = 2;

/// Each client is built on first use, since a run may have no hosted server.
#[derive(Default)]
pub struct ClientPool {
    contact: Option<String>,
    any_address: OnceCell<Result<Client, String>>,
    public_only: OnceCell<Result<Client, String>>,
    limiters: RefCell<HashMap<HostKey, Rc<HostLimiter>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct HostKey {
    host: String,
    /// Only for a private host: on the maintainer's own machines, each port is a separate service.
    port: Option<u16>,
}

impl ClientPool {
    pub fn new(contact: Option<String>) -> Self {
        Self {
            contact,
            ..Self::default()
        }
    }

    pub fn client(&self, allows_private: bool) -> Result<&Client, Failure> {
        let cell = if allows_private {
            &self.any_address
        } else {
            &self.public_only
        };
        match cell.get_or_init(|| self.build_client(allows_private)) {
            Ok(client) => Ok(client),
            Err(reason) => Err(Failure::new(
                Status::Unreachable,
                format!("no HTTP client: {reason}"),
            )),
        }
    }

    fn build_client(&self, allows_private: bool) -> Result<Client, String> {
        let mut builder = client_builder(self.contact.as_deref());
        if !allows_private {
            builder = builder.dns_resolver(PublicOnlyResolver);
        }
        builder.build().map_err(|error| root_cause(&error))
    }

    pub fn limiter(&self, url: &Url) -> Rc<HostLimiter> {
        let key = HostKey {
            host: url.host_str().unwrap_or_default().to_owned(),
            port: if address::is_plainly_private(url) {
                url.port()
            } else {
                None
            },
        };
        let mut limiters = self.limiters.borrow_mut();
        let limiter = limiters
            .entry(key)
            .or_insert_with(|| Rc::new(HostLimiter::new()));
        Rc::clone(limiter)
    }
}

/// Limits the load on one host: one probe at a time, with few requests, spaced apart.
pub struct HostLimiter {
    probe_lock: Arc<Mutex<()>>,
    open_requests: Semaphore,
    next_request_at: Cell<Instant>,
}

impl HostLimiter {
    fn new() -> Self {
        Self {
            probe_lock: Arc::default(),
            open_requests: Semaphore::new(MAX_OPEN_REQUESTS_PER_HOST),
            next_request_at: Cell::new(Instant::now()),
        }
    }

    /// Waits until no other probe is using the host.
    pub async fn lock_for_probe(&self) -> OwnedMutexGuard<()> {
        Arc::clone(&self.probe_lock).lock_owned().await
    }

    /// Waits until a request may be sent. Keep the permit until the response arrives.
    pub async fn wait_for_turn(&self) -> Option<SemaphorePermit<'_>> {
        let permit = self.open_requests.acquire().await.ok();
        // Another request may move the time further on during the sleep.
        while Instant::now() < self.next_request_at.get() {
            sleep_until(self.next_request_at.get()).await;
        }
        self.delay_next_request(REQUEST_SPACING);
        permit
    }

    pub fn delay_next_request(&self, delay: Duration) {
        self.next_request_at
            .update(|time| time.max(Instant::now() + delay));
    }
}
