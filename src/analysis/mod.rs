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
//! - `steps`: what the steps from one release to the next changed, observed or reconstructed.
//! - `coverage`: how many past days are known, what the registry lacks, and what happened.
//! - `releases`: what `backfill` and the site say of reconstructed releases.
//! - `sizes`: tools and tokens over time.
//! - `periods`: server-days by day or by week, for charts.
//! - `server_profile` and `dataset_profile`: what the site says of one server, and of them all.
//!   A profile has the server's `events`, its `definitions` and its `versions`.
//! - `evidence`: which of the observed and the reconstructed shares should lead.
//! - `counts`: small totals over one assessment or one revision.
//!
//! Only `load` and `load_profiles` read from git. Everything else takes values and returns values.

pub mod counts;
pub mod coverage;
mod dataset_profile;
mod days;
mod definitions;
mod events;
mod evidence;
mod figures;
mod filter;
pub mod load;
mod load_profiles;
mod missed;
pub mod periods;
mod rates;
pub mod releases;
mod server_profile;
pub mod sizes;
pub mod stats;
pub mod steps;
mod survival;
mod versions;

pub use dataset_profile::DatasetProfile;
pub use days::{CountedChange, ServerDay};
pub use definitions::{CurrentDefinition, DefinitionHistory};
pub use events::{EventChange, ServerEvent, ServerEventKind};
pub use evidence::{ChangeShare, CountedUnit};
pub use figures::Figures;
pub use filter::Filter;
pub use load_profiles::server_profiles;
pub use rates::{
    Analysis, RatedServer, ServerFigures, analyse, analyse_past, days_since_last_record,
};
pub use server_profile::{EventOfServer, ServerProfile, TokenCost};
pub use survival::Survival;
pub use versions::{StoredVersion, VersionSource};
