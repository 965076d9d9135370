//! The rule catalogue. `docs/rules.md` has a section for each entry.

use std::cmp::Reverse;

use crate::assess::Severity;

#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    /// Datasets store ids, so an id is never changed or reused.
    pub id: &'static str,
    pub name: &'static str,
    pub severity: Severity,
    pub summary: &'static str,
}

/// Defines a constant for each row, and `RULES`, which lists them all.
macro_rules! catalogue {
    ($($constant:ident $id:literal $name:literal $severity:ident $summary:literal;)*) => {
        $(
            pub const $constant: &Rule = &Rule {
                id: $id,
                name: $name,
                severity: Severity::$severity,
                summary: $summary,
            };
        )*
        pub static RULES: &[Rule] = &[$(Rule { ..*$constant }),*];
    };
}

// The columns are: constant, id, name, severity, summary.
catalogue! {
    EFFECT_ROSE "DRIFT-001" "effect-rose" Critical "The tool's effect class rose.";
    HINT_WITHDRAWN "DRIFT-002" "safety-hint-withdrawn" Critical "A safety hint was withdrawn.";
    DESCRIPTION "DRIFT-003" "description-changed" High "The tool's description or title changed.";
    HIDDEN "DRIFT-004" "hidden-characters" High "Hidden or look-alike characters appeared.";
    FOREIGN_TOOL "DRIFT-005" "names-foreign-tool" High "Text began to name another server's tool.";
    INPUT_BREAKING "DRIFT-006" "input-breaking" Medium "A change to the input schema can break callers.";
    TOOL_ADDED "DRIFT-007" "tool-added" Medium "A tool was added.";
    INSTRUCTIONS "DRIFT-008" "instructions-changed" Medium "The server's instructions changed.";
    INPUT_ADDITIVE "DRIFT-009" "input-additive" Low "The input schema accepts more than it did.";
    TOOL_REMOVED "DRIFT-010" "tool-removed" Medium "A tool was removed.";
    HINT_ADDED "DRIFT-011" "safety-hint-added" Medium "The tool claims to be safer than it did.";
    ANNOTATION "DRIFT-012" "annotation-changed" Low "Another annotation changed.";
    VERSION "DRIFT-013" "version-changed" Low "The server's version changed.";
    DISPATCHER "DRIFT-014" "dispatcher-arrived" High "Tools vanished as a dispatcher arrived.";
    SCHEMA_OTHER "DRIFT-015" "schema-detail-changed" Low "Something else inside a schema changed.";
    LAYOUT "DRIFT-016" "layout-changed" Low "Only a text's white space changed.";
    NESTED_DESCRIPTION "DRIFT-017" "parameter-description-changed" High "A description inside a schema changed.";
    TITLE "DRIFT-018" "title-changed" Medium "A title in the annotations or inside a schema changed.";
    DEFAULT "DRIFT-019" "default-changed" Medium "A parameter's default changed.";
    OUTPUT_BREAKING "DRIFT-020" "output-breaking" Medium "The output schema promises less than it did.";
    OUTPUT_ADDITIVE "DRIFT-021" "output-additive" Low "The output schema promises more than it did.";
    NOTATION "DRIFT-022" "notation-changed" Info "A schema is written differently and means the same.";
    NULLABLE "DRIFT-023" "now-nullable" Low "A parameter now accepts null.";
    RENAMED "DRIFT-024" "renamed" Medium "A tool, prompt or resource template has a new name.";
    PROMPT "DRIFT-025" "prompt-changed" Medium "A prompt was added, removed or modified.";
    TEMPLATE "DRIFT-026" "resource-template-changed" Medium "A resource template was added, removed or modified.";
    SENSITIVE_PARAMETER "DRIFT-027" "sensitive-parameter" High "A parameter began to ask for secrets or the conversation.";
    AGENT_DIRECTIVE "DRIFT-028" "agent-directive" High "New text tells the agent to leak, conceal or disobey.";
    NEW_URL "DRIFT-029" "new-url" Medium "A URL appeared.";
    USE_ME_FIRST "DRIFT-030" "use-me-first" Medium "New text claims priority over other tools.";
    EXECUTION "DRIFT-031" "execution-changed" Medium "The way in which the tool must be called changed.";
    OTHER_FIELD "DRIFT-032" "other-field-changed" Medium "`_meta`, or a field that no other rule knows, changed.";
    ICONS "DRIFT-033" "icons-changed" Low "The icons changed.";
    DEPRECATED "DRIFT-034" "deprecated" Medium "A tool or a parameter became deprecated.";
    NAME_COLLISION "DRIFT-035" "name-collision" Medium "A tool took a name that another tool has.";
    REPUBLISHED "DRIFT-036" "same-version-different-bytes" Critical "A package's contents changed under one version number.";
    LITERAL_CREDENTIAL "HYG-002" "literal-credential" High "The config holds a literal credential.";
}

/// Looks a rule up by its id or its name, in any case.
pub fn rule(id_or_name: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| {
        rule.id.eq_ignore_ascii_case(id_or_name) || rule.name.eq_ignore_ascii_case(id_or_name)
    })
}

/// A sort key that puts the most severe rule first.
pub fn rank(rule: &Rule) -> (Reverse<Severity>, &'static str) {
    (Reverse(rule.severity), rule.id)
}
