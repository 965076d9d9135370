//! A difference in what a subschema accepts. It becomes a hit unless the prover shows that it makes
//! no difference to the schema as a whole.

use super::acceptance::Acceptance;
use super::route::SchemaRoute;
use super::scope::{Polarity, SchemaScope};
use crate::drift::change::RuleHit;
use crate::drift::rules::Rule;

pub struct SchemaClaim<'a> {
    /// The effect on the whole schema.
    pub change: Acceptance,
    pub route: SchemaRoute<'a>,
    pub path: String,
    pub detail: String,
    /// Whether only values that were never on offer are affected.
    pub is_tolerated: bool,
    /// Whether it lies in a definition that nothing is seen to use.
    pub is_unused: bool,
    /// Stands in for the additive rule, if the change does no harm.
    pub harmless_rule: Option<&'static Rule>,
    /// What to report if no value is affected.
    pub otherwise: Option<RuleHit>,
}

impl<'a> SchemaClaim<'a> {
    /// `change` is the effect on the subschema at `scope`.
    pub fn new(change: Acceptance, scope: &SchemaScope<'a>, path: &str, detail: String) -> Self {
        let change_to_whole = match (scope.polarity, change) {
            (Polarity::Same, _) => change,
            (Polarity::Opposite, Acceptance::Narrowed) => Acceptance::Widened,
            (Polarity::Opposite, Acceptance::Widened) => Acceptance::Narrowed,
            _ => Acceptance::Shifted,
        };
        Self {
            change: change_to_whole,
            route: scope.route.clone(),
            path: path.to_owned(),
            detail,
            is_tolerated: scope.is_tolerated,
            is_unused: scope.is_unused,
            harmless_rule: None,
            otherwise: None,
        }
    }

    pub fn or_else(self, hit: RuleHit) -> Self {
        Self {
            otherwise: Some(hit),
            ..self
        }
    }
}
