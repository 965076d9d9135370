//! How a change at start-up is graded. It is never drift, but a gate can stop it.

use super::change::Grade;
use super::exception::Exception;
use super::rules::CREDENTIAL_FILE;
use crate::startup::{StartupChange, StartupKind};

/// Only a credential file has a grade. A new host or install script is merely shown.
pub fn startup_grade(change: &StartupChange) -> Option<Grade> {
    (change.kind == StartupKind::File).then_some(Grade {
        rule: CREDENTIAL_FILE,
        impact: CREDENTIAL_FILE.impact,
    })
}

impl Exception {
    /// The file's name takes the place of a tool's.
    pub fn excuses_startup(&self, change: &StartupChange) -> bool {
        startup_grade(change).is_some_and(|grade| {
            self.excuses_item(&change.server, &change.name, grade.rule, grade.impact)
        })
    }
}
