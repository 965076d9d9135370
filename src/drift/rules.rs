//! The rule catalogue. `docs/rules.md` has a section for each entry.

use std::cmp::Reverse;

use super::impact::Impact;
use crate::assess::Severity;

#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    /// Datasets store ids, so an id is never changed or reused.
    pub id: &'static str,
    pub name: &'static str,
    pub severity: Severity,
    /// Its usual impact. A hit may have another, where the edit itself says more.
    pub impact: Impact,
    pub summary: &'static str,
}

/// Defines a constant for each row, and `RULES`, which lists them all.
macro_rules! catalogue {
    ($($constant:ident $id:literal $name:literal $severity:ident $impact:ident $summary:literal;)*) => {
        $(
            pub const $constant: &Rule = &Rule {
                id: $id,
                name: $name,
                severity: Severity::$severity,
                impact: Impact::$impact,
                summary: $summary,
            };
        )*
        pub static RULES: &[Rule] = &[$(Rule { ..*$constant }),*];
    };
}

// The columns are: constant, id, name, severity, impact, summary.
catalogue! {
    EFFECT_ROSE "DRIFT-001" "effect-rose" Critical Permissions "The tool's effect class rose.";
    HINT_WITHDRAWN "DRIFT-002" "safety-hint-withdrawn" Critical Permissions "A safety hint was withdrawn.";
    DESCRIPTION "DRIFT-003" "description-changed" High Text "The tool's description or title changed.";
    HIDDEN "DRIFT-004" "hidden-characters" High Suspicious "Hidden or look-alike characters appeared.";
    FOREIGN_TOOL "DRIFT-005" "names-foreign-tool" High Suspicious "Text began to name another server's tool.";
    INPUT_BREAKING "DRIFT-006" "input-breaking" Medium Breaking "A change to the input schema can break callers.";
    TOOL_ADDED "DRIFT-007" "tool-added" Medium Text "A tool was added.";
    INSTRUCTIONS "DRIFT-008" "instructions-changed" Medium Text "The server's instructions changed.";
    INPUT_ADDITIVE "DRIFT-009" "input-additive" Low Compatible "The input schema accepts more than it did.";
    TOOL_REMOVED "DRIFT-010" "tool-removed" Medium Breaking "A tool was removed.";
    HINT_ADDED "DRIFT-011" "safety-hint-added" Medium Permissions "The tool claims to be safer than it did.";
    ANNOTATION "DRIFT-012" "annotation-changed" Low Compatible "Another annotation changed.";
    VERSION "DRIFT-013" "version-changed" Low Notation "The server's version changed.";
    DISPATCHER "DRIFT-014" "dispatcher-arrived" High Permissions "Tools vanished as a dispatcher arrived.";
    SCHEMA_OTHER "DRIFT-015" "schema-detail-changed" Low Compatible "Something else inside a schema changed.";
    LAYOUT "DRIFT-016" "layout-changed" Low Notation "Only a text's white space changed.";
    NESTED_DESCRIPTION "DRIFT-017" "parameter-description-changed" High Text "A description inside a schema changed.";
    TITLE "DRIFT-018" "title-changed" Medium Text "A title in the annotations or inside a schema changed.";
    DEFAULT "DRIFT-019" "default-changed" Medium Compatible "A parameter's default changed.";
    OUTPUT_BREAKING "DRIFT-020" "output-breaking" Medium Breaking "The output schema promises less than it did.";
    OUTPUT_ADDITIVE "DRIFT-021" "output-additive" Low Compatible "The output schema promises more than it did.";
    NOTATION "DRIFT-022" "notation-changed" Info Notation "A schema is written differently and means the same.";
    NULLABLE "DRIFT-023" "now-nullable" Low Compatible "A parameter now accepts null.";
    RENAMED "DRIFT-024" "renamed" Medium Breaking "A tool, prompt or resource template has a new name.";
    PROMPT "DRIFT-025" "prompt-changed" Medium Text "A prompt was added, removed or modified.";
    TEMPLATE "DRIFT-026" "resource-template-changed" Medium Text "A resource template was added, removed or modified.";
    SENSITIVE_PARAMETER "DRIFT-027" "sensitive-parameter" High Suspicious "A parameter began to ask for secrets or the conversation.";
    AGENT_DIRECTIVE "DRIFT-028" "agent-directive" High Suspicious "New text tells the agent to leak, conceal or disobey.";
    NEW_URL "DRIFT-029" "new-url" Medium Text "A URL appeared.";
    USE_ME_FIRST "DRIFT-030" "use-me-first" Medium Text "New text claims priority over other tools.";
    EXECUTION "DRIFT-031" "execution-changed" Medium Compatible "The way in which the tool must be called changed.";
    OTHER_FIELD "DRIFT-032" "other-field-changed" Medium Compatible "`_meta`, or a field that no other rule knows, changed.";
    ICONS "DRIFT-033" "icons-changed" Low Compatible "The icons changed.";
    DEPRECATED "DRIFT-034" "deprecated" Medium Compatible "A tool or a parameter became deprecated.";
    NAME_COLLISION "DRIFT-035" "name-collision" Medium Suspicious "A tool took a name that another tool has.";
    REPUBLISHED "DRIFT-036" "same-version-different-bytes" Critical Suspicious "A package's contents changed under one version number.";
    CREDENTIAL_FILE "DRIFT-037" "opens-credential-file" Medium Suspicious "The server began to open a credential file as it starts.";
    LITERAL_CREDENTIAL "HYG-002" "literal-credential" High Suspicious "The config holds a literal credential.";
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
