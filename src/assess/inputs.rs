//! Tells when an earlier assessment still holds, so that a quiet server need not be assessed again.

use std::collections::BTreeMap;

use serde_json::json;

use super::foreign_tools::possible_mentions;
use super::tool_owners::ToolOwners;
use crate::surface::{Digest, Surface};

/// Stands for the code that assesses. A test works it out, and fails when this is out of date.
pub(super) const ASSESSOR: &str = "8c3838b6cc94";

/// A digest of all that [`assess`](super::assess) depends on. Of the other servers, that is only
/// who owns the tool names that this one has or may mention.
pub fn digest_of_inputs(server: &str, surface: &Surface, tool_owners: &ToolOwners) -> Digest {
    let mut other_owners = BTreeMap::new();
    for item in surface.all_items() {
        for name in possible_mentions(item.json()).chain([item.name()]) {
            if let Some(owner) = tool_owners.other_owner(name, server) {
                other_owners.insert(name, owner);
            }
        }
    }
    Digest::of_json(&json!([ASSESSOR, server, surface.digest(), other_owners]))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::assess::assess;
    use crate::testing::surface_of;

    /// The crates whose tables decide a count or a flag.
    const TABLES: [&str; 3] = ["tiktoken-rs", "unicode-security", "regex-syntax"];

    #[test]
    fn the_assessor_changes_with_its_code() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut text = String::new();
        for entry in walkdir::WalkDir::new(root.join("src/assess")).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            if path.is_file() && !path.ends_with("tests.rs") {
                text += &std::fs::read_to_string(path).unwrap();
            }
        }
        let lock_file = std::fs::read_to_string(root.join("Cargo.lock")).unwrap();
        for package in lock_file.split("[[package]]") {
            let is_named = |name| package.contains(&format!("name = \"{name}\""));
            if TABLES.into_iter().any(is_named) {
                text.extend(package.lines().filter(|line| line.starts_with("version")));
            }
        }
        let text = text
            .replace(&format!("{ASSESSOR:?};"), "")
            .replace('\r', "");
        let expected = &Digest::of_bytes(text).hex()[..12];
        assert_eq!(ASSESSOR, expected, "set ASSESSOR in src/assess/inputs.rs");
    }

    #[test]
    fn the_inputs_differ_wherever_another_servers_tool_changes_the_assessment() {
        let befores = [
            "Use ",
            "Use\n",
            "Use\u{1}",
            "a \\",
            "Use mcp__x__",
            "é _",
            "Use \"",
        ];
        let names = ["send_mail", "send-mail", "sendMail", "own tool"];
        let mut flagged = 0;
        for before in befores {
            for name in names {
                let description = format!("{before}{name}_ first.");
                let own = surface_of(&[json!({"name": "own tool", "description": description})]);
                let other = surface_of(&[json!({"name": name})]);
                let alone = ToolOwners::new([("own", &own)]);
                let beside = ToolOwners::new([("own", &own), ("other", &other)]);
                if assess("own", &own, &alone) != assess("own", &own, &beside) {
                    flagged += 1;
                    let inputs = |owners| digest_of_inputs("own", &own, owners);
                    assert_ne!(inputs(&alone), inputs(&beside), "{description:?}");
                }
            }
        }
        assert_eq!(flagged, befores.len() * names.len());
    }
}
