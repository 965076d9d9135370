//! Rules for the project itself. Each comes with a small case that shows that it can fail.
//!
//! - `docs`: every command and option is documented.
//! - `structure`: imports follow the layers and form no cycle, and every type has a name of its own.
//! - `modules`: reads the modules in `src`, with their imports and types.
//! - `tokens`: splits Rust source into tokens, and finds the paths among them.

mod docs;
mod modules;
mod structure;
mod tokens;

/// Requires that there is no problem, and prints one on each line otherwise.
#[track_caller]
fn assert_no_problems(problems: &[String]) {
    assert!(problems.is_empty(), "\n{}\n", problems.join("\n"));
}
