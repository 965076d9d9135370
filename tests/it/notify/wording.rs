//! What the notifications say. `src/report/news/tests.rs` tries far more hostile text.

use serde_json::json;

use super::Notified;
use crate::support::tool;

#[test]
fn both_channels_show_the_review_and_the_message_links_to_the_issue() {
    let notified = Notified::after_change();
    let ran = notified.exits(0, "notify");
    assert_eq!(
        ran.stdout,
        "issue sent: notes on 2030-01-02 (permissions, text) https://github.example/Owner/watch/issues/1\n\
         webhook sent: notes on 2030-01-02 (permissions, text)\n"
    );
    let title = notified.issue_text(0, "title");
    assert_eq!(title, "`notes 1.0.0 → 1.1.0`: permissions, text");

    let message = &notified.services.messages()[0];
    for text in [message, &notified.issue_text(0, "body")] {
        assert!(text.contains("rose from read to irreversible"), "{text}");
        assert!(text.contains("{+, then deletes it+}"), "{text}");
    }
    let ending = "```\nThe review is at https://github.example/Owner/watch/issues/1";
    assert!(message.ends_with(ending), "{message}");
}

#[test]
fn a_huge_and_hostile_change_is_accepted_and_issues_no_workflow_command() {
    let hostile = "@all <!here> #1 https://evil.example ```\n::error::a ##[error]b 😀";
    let name = hostile.repeat(2);
    let mut notified = Notified::watching(&["plain"]);
    let tools: Vec<_> = (0..60)
        .map(|number| {
            let description = format!("{hostile} word{number} ").repeat(20);
            tool(&format!("{hostile}{number}"), &description)
        })
        .collect();
    for (day, tools) in [(2, Vec::new()), (3, tools)] {
        let state = json!({"version": format!("{day}{hostile}"), "tools": tools});
        let entry = notified.watch.mock("hostile", &state);
        notified.watch.list(&name, entry);
        notified.watch.daily(day);
    }

    let printed =
        notified.exits(0, "notify --dry-run").stdout + &notified.exits(0, "notify").stdout;
    assert!(!printed.contains("##["));
    assert!(!printed.lines().any(|line| line.trim().starts_with("::")));
    assert_eq!(notified.services.told(), (1, 1));
    assert!(notified.issue_text(0, "body").contains("more lines"));
    for text in [
        &notified.issue_text(0, "title"),
        &notified.services.messages()[0],
    ] {
        assert!(text.contains("[@]all ‹!here› [#]1"), "{text}");
        assert!(!text.contains("evil.example"), "{text}");
    }
}
