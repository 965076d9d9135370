//! Renders results for people and for other programs. The counting is done in `analysis`.
//! Everything here treats a server's text as untrusted.
//!
//! One module for each command's result:
//!
//! - `check`, `approval`, `diff`, `outdated`, `log`, `scan`, `backfill` and `digests`.
//! - `rates` and `table`: the result of `analyse`, as text and as CSV.
//! - `news`: the issues and messages that `notify` sends, and its result.
//! - `site`: the files that `report` writes, with SVG from `chart` and Atom from `feed`.
//!
//! Those share:
//!
//! - `review`: many changes, arranged for a decision.
//! - `change`: one change, as JSON and as a word diff.
//! - `startup`: what a server does as it starts.
//! - `numbers`: how counts, shares and intervals are written.
//! - `html`, `markdown` and `sarif`: one output format each.

pub mod approval;
pub mod backfill;
mod change;
mod chart;
pub mod check;
pub mod diff;
pub mod digests;
mod feed;
mod html;
pub mod log;
mod markdown;
pub mod news;
mod numbers;
pub mod outdated;
pub mod rates;
pub mod review;
mod sarif;
pub mod scan;
pub mod site;
mod startup;
pub mod table;
