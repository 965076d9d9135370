//! driftlog measures how often MCP servers change their tool definitions, what changed, and why.
//!
//! The command line and the dataset's files are the interface; the library exposes only its entry point.

mod activity;
mod analysis;
mod assess;
mod backfill;
mod capture;
mod cli;
mod dataset;
mod drift;
mod history;
mod interrupt;
mod json;
mod mcp;
mod news;
mod notify;
mod package;
mod probe;
mod registry;
mod report;
mod review;
mod sandbox;
mod scaffold;
mod scan;
mod startup;
mod surface;
#[cfg(test)]
mod testing;
mod text;
mod toolprint;
mod upgrade;
mod watchlist;

pub use cli::main;
