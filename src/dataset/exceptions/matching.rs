//! Finds the changes of the last check that a new exception would apply to.

use std::collections::BTreeSet;

use crate::dataset::approve::LastCheck;
use crate::dataset::files::Baseline;
use crate::drift::{Exception, Grade, Impact, REPUBLISHED, startup_grade};

/// What the last check shows that an exception could be for.
pub struct Exceptable(Vec<GradedItem>);

struct GradedItem {
    server: String,
    /// A definition's or a file's. It is empty for new bytes under one version.
    name: String,
    grades: Vec<Grade>,
}

impl GradedItem {
    fn grades_excused_by(&self, exception: &Exception) -> impl Iterator<Item = &Grade> {
        self.grades.iter().filter(move |grade| {
            exception.excuses_item(&self.server, &self.name, grade.rule, grade.impact)
        })
    }
}

impl Exceptable {
    pub fn in_check(check: &LastCheck, baseline: &Baseline) -> Self {
        let mut changes = check.changes_from(baseline);
        if let Some(observed) = check.unrecorded {
            changes.extend_from_slice(&observed.unstable);
        }
        let mut items = Vec::new();
        for pending in changes {
            items.push(GradedItem {
                server: pending.server,
                grades: pending.change.grades(),
                name: pending.change.name,
            });
        }
        for server in check.republished_servers() {
            let grade = Grade {
                rule: REPUBLISHED,
                impact: REPUBLISHED.impact,
            };
            items.push(GradedItem {
                server: server.to_owned(),
                name: String::new(),
                grades: vec![grade],
            });
        }
        for change in check.startup_changes() {
            items.push(GradedItem {
                server: change.server.clone(),
                name: change.name.clone(),
                grades: Vec::from_iter(startup_grade(change)),
            });
        }
        Self(items)
    }

    /// How many changes it applies to, wholly or in part.
    pub fn matches(&self, exception: &Exception) -> usize {
        let is_matched = |item: &&GradedItem| item.grades_excused_by(exception).next().is_some();
        self.0.iter().filter(is_matched).count()
    }

    /// The impacts that the changes of this exception's server and tool have.
    pub fn impacts_within(&self, exception: &Exception) -> BTreeSet<Impact> {
        let for_any_rule = Exception {
            rule: Exception::WILDCARD.to_owned(),
            impact: None,
            ..exception.clone()
        };
        let grades = self
            .0
            .iter()
            .flat_map(|item| item.grades_excused_by(&for_any_rule));
        grades.map(|grade| grade.impact).collect()
    }
}
