//! Finds a JSON value that meets some schemas and fails others, or shows that there is none.
//!
//! A schema is first translated into a term, a formula of simple tests on one value:
//! - `term`: the terms, each stored once, so that the equal parts of two schemas cancel out.
//! - `translate`: from a schema in any dialect to a term, with `plain_keywords`.
//!
//! `solver` then searches for a value. The other files add methods to its `Solver`:
//! - `evaluate` says whether a given value meets a term.
//! - `search` deals with `and`, `or` and `not`, and leaves a list of simple tests.
//! - `numbers`, `strings`, `arrays` and `objects` each build a value that passes such a list.
//!
//! `patterns` runs regular expressions, `formats` knows the standard formats, and `plausible`
//! suggests values that suit a parameter's name.
//!
//! An answer of "impossible" is a proof. Whenever a search is cut short, the answer is "unknown".

mod arrays;
mod evaluate;
mod formats;
mod numbers;
mod objects;
mod patterns;
mod plain_keywords;
mod plausible;
mod search;
mod solver;
mod strings;
mod term;
mod translate;

pub use formats::is_standard_format;
pub use patterns::{PatternCache, to_rust_syntax};
pub use solver::{SearchOutcome, Solver};
pub use term::{Term, TermId, Terms, ValueKind};
pub use translate::{Excused, Translator};
