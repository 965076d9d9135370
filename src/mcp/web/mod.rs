//! HTTP requests to other people's hosts.
//!
//! - `endpoint` sends one endpoint's requests, and follows redirects and `Retry-After`.
//! - `body` reads a response, and decompresses it.
//! - `pool` holds what the probes of a run share: the HTTP clients, and a rate limit for each host.
//! - `address` says which addresses may be connected to.
//! - `common` has the helpers that driftlog's other HTTP users need too.

pub mod address;
pub(super) mod body;
mod common;
pub(super) mod endpoint;
mod pool;

pub use common::{client_builder, retry_after, root_cause};
pub use endpoint::{EndpointClient, HostedClient};
