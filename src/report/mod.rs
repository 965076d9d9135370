//! Renders results for people and for other programs. The counting is done in `analysis`.
//! Everything here treats a server's text as untrusted.
//!
//! One module for each command's result:
//!
//! - `check`, `scan`, `backfill` and `digests`.
//! - `log`: the results of `log` and `diff`.
//! - `rates` and `table`: the result of `analyse`, as text and as CSV.
//! - `site`: the files that `report` writes, with SVG from `chart` and Atom from `feed`.
//!
//! Those share:
//!
//! - `change`: one change, as JSON and as a word diff.
//! - `numbers`: how counts, shares and intervals are written.
//! - `html`, `markdown` and `sarif`: one output format each.

pub mod backfill;
mod change;
mod chart;
pub mod check;
pub mod digests;
mod feed;
mod html;
pub mod log;
mod markdown;
mod numbers;
pub mod rates;
mod sarif;
pub mod scan;
pub mod site;
pub mod table;
