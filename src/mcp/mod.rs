//! An MCP client that only lists. No tool is ever called.
//!
//! From the entry points down:
//!
//! - `client`: [`list_program`] and [`list_endpoint`] choose a transport.
//! - `listing` collects a server's surface, `settle` reads a list again when the server says that it
//!   has changed, and `pagination` reads every page of one list.
//! - `handshake` opens a session and finds which protocol revision the server speaks.
//! - `session` matches replies to requests.
//! - `transport` carries JSON-RPC messages over stdio, Streamable HTTP or HTTP+SSE.
//! - `web` makes the HTTP requests.
//!
//! Shared by those: `settings`, `error`, `protocol` (the specification's names and numbers),
//! `budget` (one connection's limits on time and size), `memory` (the limit across connections)
//! and `redact` (removes secrets from what a server says).

mod budget;
mod client;
mod error;
mod handshake;
mod listing;
mod memory;
mod pagination;
mod protocol;
mod redact;
mod session;
mod settings;
mod settle;
mod transport;
pub mod web;

pub use client::{list_endpoint, list_program};
pub use error::{ClientError, ListingFailure, ProcessOutput};
pub use listing::ServerListing;
pub use memory::MemoryLimiter;
pub use redact::Redactor;
pub use settings::{ConnectionSettings, EraHistory};
