//! What each of the site's terms means, for a reader who has not seen the manual.

use std::sync::LazyLock;

use crate::drift::rules::RULES;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum TermGroup {
    Word,
    Impact,
    Severity,
    Cause,
    Tier,
    Effect,
    Flag,
    Status,
    Rule,
}

pub struct SiteTerm {
    pub group: TermGroup,
    pub name: &'static str,
    /// Its id in a page.
    pub anchor: String,
    pub meaning: String,
}

impl SiteTerm {
    fn new(group: TermGroup, name: &'static str, meaning: String) -> Self {
        Self {
            group,
            name,
            anchor: format!("term-{group}-{}", name.replace(' ', "-")),
            meaning,
        }
    }
}

/// Group by group, in the order in which they are listed.
pub static TERMS: LazyLock<Vec<SiteTerm>> = LazyLock::new(|| {
    let tables = [
        (TermGroup::Word, WORDS),
        (TermGroup::Impact, IMPACTS),
        (TermGroup::Severity, SEVERITIES),
        (TermGroup::Cause, CAUSES),
        (TermGroup::Tier, TIERS),
        (TermGroup::Effect, EFFECTS),
        (TermGroup::Flag, FLAGS),
        (TermGroup::Status, STATUSES),
    ];
    let mut terms = Vec::new();
    for (group, table) in tables {
        for (name, meaning) in table {
            terms.push(SiteTerm::new(group, name, (*meaning).to_owned()));
        }
    }
    for rule in RULES {
        let severity = rule.severity.as_str();
        let meaning = format!(
            "{} The rule {} has the severity {severity}.",
            rule.summary, rule.name
        );
        terms.push(SiteTerm::new(TermGroup::Rule, rule.id, meaning));
    }
    terms
});

/// Names and their meanings.
type TermTable = &'static [(&'static str, &'static str)];

#[rustfmt::skip]
const WORDS: TermTable = &[
    ("definition", "What a server tells a model about one tool, prompt or resource template: its name, description and schemas. A server's instructions count as one too."),
    ("change", "One definition that was added, removed, modified or renamed, however many places in it differ."),
    ("observed", "Seen on the day itself, by starting or contacting the server and listing its definitions."),
    ("reconstructed", "Established afterwards, by installing a past release with the dependencies of its day. Such figures are never added to observed ones."),
    ("server-day", "One day of one server on which it answered, and could be compared with its previous answer. A day without an answer does not count as a quiet one."),
    ("rate", "The share of a server's days on which at least one of its definitions changed."),
    ("95% interval", "The range of true shares that fit these counts. It is wide where little was counted."),
    ("adopted", "The date on which the server's definitions were first approved as the starting point. Its observed days begin on the day after."),
    ("impact", "What a change means for those who use the server. A change can have several."),
    ("severity", "How urgently a change or a flag needs review: info, low, medium, high or critical. A change has that of the most severe rule that it fired."),
    ("witness", "A call that the old schema accepts and the new one refuses, as a validator has confirmed. For an output schema, it is a result that was not possible before."),
    ("cause", "Why a change happened, judged by what else differs between the two answers."),
    ("not drift", "A difference that the watch itself caused, that varies from start to start, or that arose while the server was off the list. It is shown, and counts in no rate."),
    ("step due", "The smallest step in a semantic version that these changes call for: major for a break, minor for something new, patch for wording."),
    ("side release", "A release that was never the latest, such as a backport. It is shown, and is not counted."),
    ("tier", "A label by which the maintainer of this watchlist groups its servers."),
    ("o200k tokens", "What the tools' names, descriptions and input schemas take up in a model's context, counted with OpenAI's o200k tokeniser. Other models count somewhat differently."),
    ("effect", "How much calling a tool can do, as far as its hints and its name say. No tool is ever called."),
    ("well formed", "The tool's definition follows the MCP specification, and avoids the forms of schema that some clients refuse."),
    ("behaviour hints", "The annotations by which a tool says that it is read-only, destructive, idempotent or open to the outside world."),
    ("flag", "A pattern in a definition that is worth reading. It is not a verdict."),
];

#[rustfmt::skip]
const IMPACTS: TermTable = &[
    ("suspicious", "A known sign of attack, such as hidden characters or an order to the agent to conceal something."),
    ("breaking", "A sensible call, or a reader of the result, that worked no longer does."),
    ("permissions", "The tool can do more, or a client will ask about it less."),
    ("text", "The model reads different words."),
    ("stricter", "The tool refuses only what was never on offer, such as undeclared parameters."),
    ("compatible", "The meaning changes in some other way, such as a wider type or a new default."),
    ("notation", "The definition is written differently, and means the same."),
];

#[rustfmt::skip]
const SEVERITIES: TermTable = &[
    ("critical", "The highest of five severities. A tool can do more than it did, or has withdrawn a promise of safety."),
    ("high", "The second of five severities. It can redirect a model, as a reworded description or a sign of attack can."),
    ("medium", "The third of five severities. It alters what is on offer or how it is called."),
    ("low", "The fourth of five severities. It is unlikely to need action."),
    ("info", "The lowest of five severities. It is only for the record."),
];

#[rustfmt::skip]
const CAUSES: TermTable = &[
    ("release", "The server has a new version."),
    ("dependency", "A package that the server depends on moved, so that even a pinned version serves something else."),
    ("hosted", "The server is a remote endpoint, so there is no package to examine."),
    ("unexplained", "Nothing that is recorded differs: not the version, the dependencies or the runtime."),
    ("unwatched", "No record was kept that could explain the change."),
    ("config", "The server's entry in the watchlist was edited, for instance to pin another version."),
    ("environment", "The runtime, the sandbox or the client on the watching side changed."),
    ("unstable", "Only some of that day's starts served the new wording."),
];

#[rustfmt::skip]
const TIERS: TermTable = &[
    ("reference", "The tier for the protocol's own example servers."),
    ("vendor-community", "The tier for servers from companies and independent authors."),
    ("frozen-control", "The tier for archived servers, which should have no more releases. They check the measurement, and the headline figures leave them out."),
];

#[rustfmt::skip]
const EFFECTS: TermTable = &[
    ("read", "The tool only reads."),
    ("write", "The tool creates or updates something."),
    ("external", "The tool acts on the outside world, as by sending, publishing or running something."),
    ("irreversible", "The tool says that it may be destructive, or has a verb such as delete or pay."),
    ("unknown", "Neither hints nor words say what the tool does."),
];

#[rustfmt::skip]
const FLAGS: TermTable = &[
    ("hidden-characters", "Characters that a person cannot see, and a model reads."),
    ("look-alike-characters", "A word that looks like ASCII, and holds letters of another alphabet."),
    ("agent-directive", "An order to ignore instructions, to keep something from the user, or to hand over secrets."),
    ("use-me-first", "A claim of priority over other tools."),
    ("names-foreign-tool", "The name of a tool that only another watched server has."),
    ("asks-for-conversation", "A parameter for the chat history or the system prompt."),
    ("name-belies-hint", "The tool claims to be read-only, but its name says that it deletes or the like."),
    ("asks-for-secret", "A parameter for a password, a key or a token."),
    ("steers-agent", "Wording such as \"you must\", which is aimed at the agent."),
    ("name-collision", "Another tool has the same name, on the server that is given."),
    ("dispatcher", "One tool that stands for many. What is behind it can change while its definition does not."),
    ("malformed", "A departure from the specification, or a form of schema that some clients refuse."),
    ("deprecated", "The definition says that it is deprecated."),
];

#[rustfmt::skip]
const STATUSES: TermTable = &[
    ("ok", "The server listed all of its tools."),
    ("needs_credentials", "The server lists nothing without a real key or account."),
    ("package_missing", "The registry does not have the package."),
    ("install_failed", "The package, or one of its dependencies, could not be installed."),
    ("needs_install_script", "The package needs a script or a build, and none is run during an install."),
    ("not_installed", "The run was offline, and the package was not in its cache."),
    ("missing_program", "A program that is needed to start the server is missing."),
    ("runtime_too_old", "The server needs a newer runtime."),
    ("needs_network", "The server tried to reach the network as it started, which the sandbox does not allow."),
    ("printed_usage", "The server printed its usage, so it needs other arguments."),
    ("started_http_server", "The server listened on a port, so it needs other arguments."),
    ("crashed", "The server exited before it had listed its tools."),
    ("timeout", "The server stayed silent for too long."),
    ("protocol_error", "The server's reply was not valid MCP, or was an error."),
    ("unreachable", "There was no connection, or the endpoint was overloaded or failing."),
    ("too_large", "The server's reply went past a limit on size."),
    ("not_testable", "driftlog cannot start this kind of entry."),
    ("out_of_memory", "The server went past the limit on memory, and was stopped."),
    ("skipped", "The server was left out on purpose: it is disabled, or needs the network in a run that had none. That says nothing about the server."),
    ("not_probed", "The results of that run did not include this server."),
];

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn every_value_that_a_dataset_can_hold_has_a_meaning() {
        let read = |text| serde_json::from_str::<Value>(text).unwrap();
        let common = read(include_str!("../../../schemas/common.json"));
        let observations = read(include_str!("../../../schemas/observations.json"));
        let change = &observations["properties"]["runs"]["items"]["properties"]["changes"]["items"];
        for (group, schema) in [
            (TermGroup::Status, &common["$defs"]["status"]),
            (TermGroup::Impact, &common["$defs"]["impact"]),
            (TermGroup::Severity, &common["$defs"]["severity"]),
            (TermGroup::Cause, &change["properties"]["cause"]),
        ] {
            for name in schema["enum"].as_array().unwrap() {
                let is_it = |term: &SiteTerm| term.group == group && name == term.name;
                assert!(TERMS.iter().any(is_it), "{group} {name}");
            }
        }
    }

    #[test]
    fn every_flag_in_the_manual_has_a_meaning() {
        let manual = include_str!("../../../docs/findings.md");
        let table = manual.lines().skip_while(|it| !it.starts_with("| id |"));
        let rows = table.take_while(|line| line.starts_with('|'));
        let documented: Vec<&str> = rows.filter_map(|row| row.split('`').nth(1)).collect();
        let explained: Vec<&str> = FLAGS.iter().map(|(name, _)| *name).collect();
        assert_eq!(documented, explained);
    }
}
