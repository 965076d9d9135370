//! Counts what the history holds. `METHODOLOGY.md` defines each figure.
//!
//! Daily rates are worked out in three stages:
//!
//! 1. `days` turns each server's timeline into server-days, and keeps those that a `filter` admits.
//! 2. `figures` sums server-days, with intervals from `stats` and lifetimes from `survival`.
//! 3. `rates` does that for each server, each tier and the whole dataset. [`analyse`] is its entry.
//!
//! The other files count for one report each:
//!
//! - `missed`: the changes that other records' digests would not have shown.
//! - `releases`: what reconstructed releases changed.
//! - `periods`: server-days by day or by week, for charts.
//! - `server_profile` and `dataset_profile`: what the site says of one server, and of them all.
//! - `counts`: small totals over one assessment or one revision.
//!
//! Only `load` reads from git. Everything else takes values and returns values.

pub mod counts;
mod dataset_profile;
mod days;
mod figures;
mod filter;
pub mod load;
mod missed;
pub mod periods;
mod rates;
pub mod releases;
mod server_profile;
pub mod stats;
mod survival;

pub use dataset_profile::DatasetProfile;
pub use days::{CountedChange, ServerDay};
pub use figures::Figures;
pub use filter::Filter;
pub use rates::{Analysis, RatedServer, ServerFigures, analyse, days_since_last_record};
pub use server_profile::{ServerProfile, ServerRevision, TokenCost};
