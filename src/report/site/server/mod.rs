//! A server's pages.
//!
//! - `frame` has what they share: the values behind them, and their heading.
//! - `main_page` has the figures, with `cards`, `findings`, `startup` and `downloads`.
//! - `timeline` has the events: the latest for the main page, and all in a page for each year.
//! - `tools` has each definition and its history.
//! - `compare` has each version against the newest.

mod cards;
mod compare;
mod downloads;
mod findings;
mod frame;
mod main_page;
mod startup;
mod timeline;
mod tools;

pub use frame::ServerPages;

use super::paths::SiteFile;

impl ServerPages<'_> {
    pub fn files(&self) -> Vec<SiteFile> {
        let mut files = vec![main_page::file(self)];
        files.extend(timeline::year_files(self));
        files.extend(tools::files(self));
        files.extend(compare::file(self));
        files
    }
}
