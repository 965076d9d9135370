//! Renders results for people and for other programs. Nothing here decides anything, and everything here
//! treats a server's text as text.

pub mod backfill;
pub mod change;
pub mod chart;
pub mod check;
pub mod digests;
mod feed;
pub mod html;
pub mod log;
pub mod markdown;
pub mod rates;
pub mod sarif;
pub mod scan;
pub mod site;
pub mod table;
