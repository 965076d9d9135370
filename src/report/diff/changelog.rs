//! A section for release notes, in Markdown. Of a server's text, only plain words stand outside code.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

use crate::drift::{BreakProof, Change, FailOn, Impact, Op};
use crate::report::markdown::code_span;
use crate::review::{EditGroup, ItemName, Review, ServerChanges};
use crate::surface::Kind;
use crate::text::{inert, label, pattern, shorten, version_label};

const MAX_SUMMARY_CHARACTERS: usize = 200;

/// A run of characters up to a space that is not between backticks.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:`[^`]*`|\S)+"));
/// A word, a number or a phrase in backticks, with the punctuation around it. None of the first
/// two can be markup, a mention, a reference, an emoji or an address.
static HARMLESS_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^ (?<open> \(? )
        (?: (?<plain> \p{L}+ (?: ['-] \p{L}+ )* | [0-9]{1,6} (?: [.,-] [0-9]{1,4} )* | → )
          | ` (?<code> [^`]+ ) `
          | (?<other> .+? ) )
        (?<close> \)? [,.;:]? ) $",
    )
});

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum ChangelogSection {
    #[strum(to_string = "Needs a security review")]
    Suspicious,
    #[strum(to_string = "Breaking changes")]
    Breaking,
    Added,
    Permissions,
    Changed,
}

pub fn render(servers: &[ServerChanges]) -> String {
    let is_alone = servers.len() == 1;
    let mut parts = Vec::new();
    for server in servers {
        if is_alone || !server.changes.is_empty() {
            parts.push(render_server(server, is_alone));
        }
    }
    if parts.is_empty() {
        return "No definition changed.\n".to_owned();
    }
    parts.join("\n")
}

fn render_server(server: &ServerChanges, is_alone: bool) -> String {
    let mut title = Vec::new();
    if !is_alone {
        title.push(code_span(&label(server.server)));
    }
    title.push(match server.version {
        Some(version) if server.version != server.from_version => prose(&version_label(version)),
        _ => "Unreleased".to_owned(),
    });
    let mut out = format!("## {}\n", title.join(" "));

    let sections = sections(server);
    if sections.is_empty() {
        out += "\nNo definition changed in meaning.\n";
    }
    for (section, lines) in sections {
        let _ = writeln!(out, "\n### {section}\n");
        for line in lines {
            let _ = writeln!(out, "- {line}");
        }
    }
    out
}

fn sections(server: &ServerChanges) -> BTreeMap<ChangelogSection, Vec<String>> {
    let mut sections = BTreeMap::<ChangelogSection, Vec<String>>::new();
    let mut add = |section, line| sections.entry(section).or_default().push(line);

    let mut new_items = BTreeSet::new();
    let mut reworded = BTreeMap::<Kind, Vec<ItemName>>::new();
    for reviewed in &server.changes {
        let change = reviewed.change;
        if change.op == Op::Added {
            new_items.insert((change.kind, change.name.as_str()));
            add(ChangelogSection::Added, addition(change));
        } else if change.impacts().contains(Impact::Text) {
            let items = reworded.entry(change.kind).or_default();
            items.push(ItemName::of(change));
        }
    }

    let review = Review::new(std::slice::from_ref(server), &FailOn::default());
    let mut groups: Vec<(ChangelogSection, Vec<&EditGroup>)> = Vec::new();
    for edit in review.servers.iter().flat_map(|server| &server.edits) {
        let is_new = |item: &ItemName| new_items.contains(&(item.kind, item.name));
        let section = match edit.impact {
            Impact::Suspicious => ChangelogSection::Suspicious,
            _ if edit.items.iter().all(is_new) => continue,
            Impact::Breaking => ChangelogSection::Breaking,
            Impact::Permissions => ChangelogSection::Permissions,
            Impact::Stricter | Impact::Compatible => ChangelogSection::Changed,
            Impact::Text | Impact::Notation => continue,
        };
        let position = groups.iter().position(|(other_section, others)| {
            *other_section == section && share_a_line(others[0], edit)
        });
        match position {
            Some(position) => groups[position].1.push(edit),
            None => groups.push((section, vec![edit])),
        }
    }
    for (section, edits) in groups {
        add(section, edits_line(&edits));
    }
    for items in reworded.values() {
        let line = format!("Changed the text of {}.", item_list(items));
        add(ChangelogSection::Changed, line);
    }
    sections
}

fn addition(change: &Change) -> String {
    let mut line = format!("Added {}", item_list(&[ItemName::of(change)]));
    if change.kind == Kind::Tool && change.impacts().contains(Impact::Permissions) {
        line += ", which is not marked read-only";
    }
    let definition = change.after.as_ref().map(|item| item.definition());
    let definition = definition.unwrap_or_default();
    let description = definition["description"].as_str().unwrap_or_default();
    let first_line = description.trim().lines().next().unwrap_or_default();
    let first_sentence = first_line.split(". ").next().unwrap_or_default();
    match first_sentence.trim().trim_end_matches(['.', ':']) {
        "" => format!("{line}."),
        summary => format!(
            "{line}: {}.",
            prose(&shorten(summary, MAX_SUMMARY_CHARACTERS))
        ),
    }
}

fn share_a_line(first: &EditGroup, second: &EditGroup) -> bool {
    first.items == second.items && first.whole_item == second.whole_item
}

/// The edits are all to the same items.
fn edits_line(edits: &[&EditGroup]) -> String {
    let items = item_list(&edits[0].items);
    let mut details = Vec::new();
    for edit in edits {
        let mut detail = prose(edit.detail);
        if matches!(edit.proof, Some((_, BreakProof::NotFound))) {
            detail += " (possibly breaking)";
        }
        details.push(detail);
    }
    match edits[0].whole_item {
        Some(Op::Removed) => format!("Removed {items}."),
        Some(Op::Renamed) => format!("Renamed {items}."),
        _ => format!("In {items}: {}.", details.join("; ")),
    }
}

/// `` the tools `a`, `b` ``. The items are of one kind.
fn item_list(items: &[ItemName]) -> String {
    let kind = items[0].kind;
    if kind == Kind::Instructions {
        return "the instructions".to_owned();
    }
    let mut names = Vec::new();
    for item in items {
        let name = code_span(&label(item.name));
        names.push(match item.was {
            Some(was) => format!("{} to {name}", code_span(&label(was))),
            None => name,
        });
    }
    let noun = kind.as_str().replace('_', " ");
    let plural = if items.len() > 1 { "s" } else { "" };
    format!("the {noun}{plural} {}", names.join(", "))
}

/// A sentence that may hold untrusted text, with all but its plain words and numbers set as code.
pub fn prose(sentence: &str) -> String {
    let mut tokens = Vec::new();
    for token in TOKEN.find_iter(sentence) {
        let Some(parts) = HARMLESS_TOKEN.captures(token.as_str()) else {
            tokens.push(code_span(token.as_str()));
            continue;
        };
        let middle = match (
            parts.name("plain"),
            parts.name("code").or(parts.name("other")),
        ) {
            (Some(word), _) if inert(word.as_str()) == word.as_str() => word.as_str().to_owned(),
            (word, code) => code_span(word.or(code).map_or("", |text| text.as_str())),
        };
        tokens.push(format!("{}{middle}{}", &parts["open"], &parts["close"]));
    }
    tokens.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_words_and_numbers_stand_outside_code() {
        assert_eq!(
            prose("`page id` is read-only (since 1.2.0), isn't it."),
            "`page id` is read-only (since 1.2.0), isn't it."
        );
        assert_eq!(
            prose("@team, see #1 and [a](https://a.test) or www.a.test\n# :tada: <b> `x"),
            "`@team`, see `#1` and `[a](https://a.test`) or `www.a.test` `#` `:tada`: `\\u003cb>` `` `x ``"
        );
    }
}
