//! Reads what a server printed as it refused to start, and gives it placeholders for what it names.
//!
//! That text is untrusted, so it chooses only names: of variables that control no runtime, and of
//! arguments, which go after the entry's own. Every value is made here.
//!
//! `complaints` finds the lines that ask for something. Each function in `fixes` tries one kind of
//! change on a `draft` of the program, and `values` chooses what a placeholder looks like.

mod complaints;
mod draft;
mod fixes;
mod values;

use std::collections::BTreeSet;

use crate::capture::Status;
use crate::watchlist::credentials::redact;
use crate::watchlist::{PLACEHOLDER_REFERENCE, Program, Target};
use complaints::ServerOutput;
use draft::{Draft, ValueSlot};

/// One candidate's repairs so far.
#[derive(Default)]
pub struct Repairer {
    /// The values that a repair may change: those that it added, and bare placeholders. Any other
    /// value is the maintainer's.
    editable: BTreeSet<ValueSlot>,
    tried: Vec<Program>,
}

impl Repairer {
    /// Applies the first fix that gives a program not tried before, and returns the names of what
    /// it supplied. With no such fix, the program is left as it is.
    pub fn repair(
        &mut self,
        program: &mut Program,
        status: Status,
        printed: &str,
    ) -> Option<Vec<String>> {
        let fixes = fixes::for_status(status)?;
        for (name, value) in &program.env {
            if value == PLACEHOLDER_REFERENCE {
                self.editable.insert(ValueSlot::Variable(name.clone()));
            }
        }
        self.tried.push(program.clone());

        let output = ServerOutput::new(printed);
        for fix in fixes {
            let mut draft = Draft::new(program.clone(), self.editable.clone());
            fix(&mut draft, &output);
            if !self.tried.contains(&draft.program) && !seems_to_hold_credential(&draft.program) {
                *program = draft.program;
                self.editable = draft.editable;
                return Some(draft.supplied);
            }
        }
        None
    }
}

/// A watchlist with such an entry would not load.
fn seems_to_hold_credential(program: &Program) -> bool {
    let mut target = Target::Program(program.clone());
    !redact(&mut target).is_empty()
}

#[cfg(test)]
mod tests;
