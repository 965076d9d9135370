//! What one surface says about its server on one day: cost, effects, conformance and flags.
//!
//! [`assess`] makes an [`Assessment`]; both are in `assessment`. `drift` runs the same checks on the
//! two sides of a change. `inputs` tells when an earlier assessment still holds.
//!
//! Checks of one tool:
//! - `cost` counts its tokens.
//! - `effect` says what calling it does, from its `hints` and its wording.
//! - `dispatcher` recognises a tool that stands for many.
//! - `conformance` checks its form, using `reference` to follow `$ref`s.
//!
//! Checks of the text in any definition:
//! - `texts` visits every string and key, and `scan` looks in each for the signs that `sign` lists.
//! - `hidden` finds invisible characters, and `look_alike` disguised letters.
//! - `phrases` finds the orders to an agent that `phrase_list` lists.
//! - `foreign_tools` finds the names of other servers' tools.
//! - `sensitive` finds parameters that ask for secrets or for the conversation.
//!
//! Across servers, `tool_owners` knows who offers each tool name, and `duplicates` groups tools that
//! are alike, using `minhash`. `severity` is the scale that flags and rules share.

mod assessment;
mod conformance;
mod cost;
mod dispatcher;
mod duplicates;
pub mod effect;
mod foreign_tools;
mod hidden;
mod hints;
mod inputs;
mod look_alike;
mod minhash;
mod phrase_list;
mod phrases;
mod reference;
mod scan;
mod sensitive;
mod severity;
mod sign;
mod texts;
mod tool_owners;

pub use assessment::{Assessment, Flag, assess};
pub use cost::{load_vocabulary, tokens};
pub use dispatcher::is_dispatcher;
pub use duplicates::{Duplicates, duplicates};
pub use hints::HINTS;
pub use inputs::digest_of_inputs;
pub use reference::resolve_local_ref;
pub use scan::signs;
pub use severity::Severity;
pub use sign::{Sign, SignKind};
pub use texts::identifier_words;
pub use tool_owners::{ServerContext, ToolOwners};

#[cfg(test)]
pub mod corpus;
#[cfg(test)]
mod tests;
