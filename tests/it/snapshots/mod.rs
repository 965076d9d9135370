//! What every command prints and writes, compared with the files in `expected/`.
//!
//! - `transcript`: records commands and files as text, and compares the text with a snapshot.
//! - `week`: the invented week that most of these tests share.
//! - `recording`: `baseline`, `check`, `approve`, `probe` and the stored files.
//! - `reading`: `analyse`, `log`, `diff`, `digest`, `verify` and `report`.
//! - `packages`: npm and PyPI packages, and `backfill`.
//! - `candidates`: `scan`, `sample` and `init`.
//! - `usage`: the help, and the messages for common mistakes.
//!
//! After a change that is meant to alter the output, write the snapshots again and read their diff:
//!
//! ```sh
//! INSTA_UPDATE=always cargo test --test it snapshots::
//! git diff tests/it/snapshots
//! ```

mod candidates;
mod packages;
mod reading;
mod recording;
mod transcript;
mod usage;
mod week;
