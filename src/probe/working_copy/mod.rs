//! What is on disk around a server that runs from its source folder. Nothing here runs a program.
//!
//! - `root` finds the project that a file belongs to.
//! - `python` reads a virtual environment, and `node` a `package.json`.
//! - `secrets` finds the files in a folder that no server may read.

pub mod node;
pub mod python;
pub mod root;
pub mod secrets;
