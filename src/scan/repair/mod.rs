//! Finds an entry with which a server lists its tools, from what it prints and what its package says.
//!
//! That text is untrusted, so it chooses only names and plain words: variables that control no
//! runtime, arguments that go after the entry's own, and one of the package's own executables.
//!
//! `search` decides what to try next, and what to undo. Each function in `fixes` proposes changes
//! to a `draft` of the program. They go by `complaints`, the lines that ask for something, and by
//! `hints`, what the package says. `values` chooses what a placeholder looks like.

mod complaints;
mod draft;
mod fixes;
mod hints;
mod search;
mod values;

pub use draft::HintSource;
pub use fixes::can_help;
pub use hints::PackageHints;
pub use search::{RepairRound, RepairSearch};

#[cfg(test)]
mod tests;
