//! The parts of a schema that nothing refers to. A validator skips them, but a model still reads them.

use super::comparison::SchemaComparison;
use super::scope::SchemaScope;
use crate::drift::change::RuleHit;
use crate::drift::impact::Impact;
use crate::drift::rules;

impl SchemaComparison<'_> {
    /// Compares the unused definitions that both sides have, and reports those that are new.
    pub fn compare_unused_definitions(&mut self) {
        for keyword in ["$defs", "definitions"] {
            let old_map = self.old_root.child(keyword, &self.old_root.value[keyword]);
            let new_map = self.new_root.child(keyword, &self.new_root.value[keyword]);
            for (name, new_value) in new_map.value.as_object().into_iter().flatten() {
                let new = new_map.child(name, new_value);
                if self.has_reached(&new) {
                    continue;
                }
                let scope = SchemaScope::unused_definition(self.role, name);
                if let Some(old_value) = old_map.value.get(name) {
                    self.enqueue(&old_map.child(name, old_value), &new, scope);
                } else if !self.prose.is_accounted_for(&new) {
                    let detail = format!("{} was defined, and nothing uses it", scope.subject);
                    let hit = RuleHit::new(rules::SCHEMA_OTHER, &*new.path, detail);
                    self.hits.push(hit.with_impact(Impact::Notation));
                }
            }
        }
        self.run();
    }

    pub fn report_unaccounted_prose(&mut self) {
        let Some(place) = self.prose.first_unaccounted(&self.new_root) else {
            return;
        };
        let rule = rules::NESTED_DESCRIPTION;
        let is_reported = |hit: &RuleHit| hit.rule == rule && hit.path == *place.path;
        if !self.hits.iter().any(is_reported) {
            let detail = "text appeared in a part that nothing uses";
            self.hits.push(RuleHit::new(rule, &*place.path, detail));
        }
    }
}
