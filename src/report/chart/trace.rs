//! What a chart's marks stand for, so that a page can link each one to its changes.

use crate::analysis::periods::DateRange;

#[derive(Clone)]
pub enum MarkSubject {
    Server(String),
    /// What happened to one server on some dates.
    ServerEvents {
        server: String,
        dates: DateRange,
        is_reconstructed: bool,
    },
    /// The observed changes of all servers on some dates.
    Changes(DateRange),
    /// The changes that fired a rule.
    Rule {
        id: String,
        is_reconstructed: bool,
    },
}

pub struct TracedMark {
    /// The area that can be clicked, as path data.
    pub shape: String,
    pub subject: MarkSubject,
    /// Says in words what the mark shows. It may hold a server's name as it was written.
    pub label: String,
}

/// `on 2030-01-02`, or `from 2030-01-01 to 2030-01-07`.
pub fn dates_in_words(dates: DateRange) -> String {
    if dates.has_several_days() {
        format!("from {} to {}", dates.first, dates.last)
    } else {
        format!("on {}", dates.first)
    }
}
