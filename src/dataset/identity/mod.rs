//! Which server is which. Only this module interprets `watch.was`.
//!
//! A server's identity is its key in the watchlist, and `was` carries its history over to a new
//! key. A key that was given up may be taken by another server.
//!
//! - `names` follows one server backwards in time, and finds it in a baseline.
//! - `renames` reads forwards, and collects every rename in the observations.
//! - `unapproved` finds the renames that a baseline has not taken in yet.

mod names;
mod renames;
mod unapproved;

pub use names::ServerNames;
pub use renames::{Renames, renames_in};
