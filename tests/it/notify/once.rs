//! Each change is told once in each channel.

use serde_json::{Value, json};

use super::{DELETES, Notified, READS, release};
use crate::support::pluck;

#[test]
fn running_again_tells_nothing_and_changes_no_file() {
    let mut notified = Notified::after_change();
    let files = notified.watch.files();
    assert_eq!(notified.notify(), (1, 1));
    assert_eq!(notified.watch.files(), files);

    notified
        .exits(0, "notify")
        .says("issue sent earlier: notes");
    notified.watch.daily(2);
    assert_eq!(notified.notify(), (1, 1));
    notified.watch.daily(3);
    assert_eq!(notified.notify(), (1, 1));
}

#[test]
fn a_second_run_on_one_date_tells_only_what_it_adds() {
    let mut notified = Notified::after_change();
    assert_eq!(notified.notify(), (1, 1));
    let emptied = json!({"version": "2.0.0", "tools": []});
    notified.watch.serve("notes", emptied);
    notified.watch.daily(2);
    assert_eq!(notified.notify(), (2, 2));
    assert_eq!(notified.notify(), (2, 2));
    let title = notified.issue_text(1, "title");
    assert_eq!(title, "`notes 1.1.0 → 2.0.0`: breaking");
}

#[test]
fn a_change_that_is_undone_and_made_again_is_news_again() {
    let mut notified = Notified::after_change();
    assert_eq!(notified.notify(), (1, 1));
    notified.watch.serve("notes", release("1.0.0", READS));
    notified.watch.daily(3);
    notified.watch.serve("notes", release("1.1.0", DELETES));
    notified.watch.daily(4);
    assert_eq!(notified.notify(), (2, 2));
}

#[test]
fn an_issue_counts_when_it_is_closed_unlabelled_retitled_and_on_a_later_page() {
    let notified = Notified::after_change();
    assert_eq!(notified.notify(), (1, 1));
    // GitHub's editor saves a body with CRLF.
    let body = notified.issue_text(0, "body").replace('\n', "\r\n") + "Seen.";
    let newer = json!({"user": {"login": "github-actions[bot]"}, "body": null, "pull_request": {}});
    notified.set(json!({
        "edit": {"state": "closed", "labels": [], "title": "Fine", "body": body},
        "others": vec![newer; 250],
    }));
    assert_eq!(notified.notify(), (1, 1));
    let requests = notified.services.requests();
    assert!(requests.iter().any(|seen| seen["query"]["page"] == "3"));
}

#[test]
fn a_rename_a_merge_and_a_wider_choice_repeat_nothing() {
    let mut notified = Notified::after_change();
    assert_eq!(notified.notify(), (1, 1));

    // A maintainer's `git pull` makes the recorded day the second parent.
    let watch = &mut notified.watch;
    let root = watch.git(&["rev-list", "--max-parents=0", "HEAD"]);
    watch.git(&["checkout", "--quiet", "-b", "mine", root.trim()]);
    watch.git(&["commit", "--quiet", "--allow-empty", "--message=Mine"]);
    watch.git(&["merge", "--quiet", "--no-edit", "main"]);
    let mut entry = watch.unlist("notes");
    entry["watch"] = json!({"was": "notes"});
    watch.list("pages", entry);
    watch.daily(3);

    let ran = notified.exits(0, "notify --on permissions,text");
    ran.says("webhook sent earlier: pages");
    assert_eq!(notified.services.told(), (1, 1));
}

#[test]
fn a_forged_marker_suppresses_nothing() {
    let notified = Notified::after_change();
    let preview = notified.exits(0, "notify --dry-run --format json").json();
    let body = preview["notifications"][0]["text"].as_str().unwrap();
    let bot = json!({"login": "github-actions[bot]"});
    let forged = json!([
        {"user": {"login": "stranger"}, "body": body, "labels": ["driftlog"]},
        {"user": {"login": "github-actions"}, "body": body},
        {"user": bot, "body": body, "pull_request": {}},
        // A server's text, or a stranger's that another workflow quotes, is never the first line.
        {"user": bot, "body": format!("A server says:\n{body}")},
    ]);
    // The whole list is returned, as by an API that knows no filter.
    let fault = json!({"request": "GET .*/issues", "status": 200, "body": forged});
    notified.set(json!({"faults": [fault]}));
    assert_eq!(notified.notify(), (1, 1));
}

#[test]
fn a_persons_token_knows_its_own_issues_and_those_of_the_workflow() {
    let mut notified = Notified::after_change();
    assert_eq!(notified.notify(), (1, 1));
    notified.set(json!({"login": "Maintainer"}));
    notified.watch.serve("notes", json!({"tools": []}));
    notified.watch.daily(3);
    assert_eq!(notified.notify(), (2, 2));
    assert_eq!(notified.notify(), (2, 2));
}

#[test]
fn an_apps_token_is_told_to_name_its_author() {
    let notified = Notified::after_change();
    notified.set(json!({"login": "our-app[bot]"}));
    let advice = "--issue-author 'our-app[bot]'";
    notified.exits(2, "notify").says(advice);
    notified.exits(0, "notify --issue-author our-app[bot]");
    assert_eq!(notified.services.told(), (1, 1));
}

#[test]
fn a_webhook_needs_no_issues() {
    let mut notified = Notified::after_change();
    notified.set(json!({"has_issues": false, "may": ["statuses"]}));
    notified.watch.set_env("DRIFTLOG_ISSUES", "off");
    assert_eq!(notified.notify(), (0, 1));
    assert_eq!(notified.notify(), (0, 1));

    let day = ["log", "--format=%H", "--", "observations/2030-01-02.json"];
    let commit = notified.watch.git(&day);
    let mut receipts = notified.services.requests();
    receipts.retain(|seen| seen["body"]["state"] == "success");
    let path = format!("/api/v3/repos/Owner/watch/statuses/{}", commit.trim());
    assert_eq!(pluck(&receipts.into(), "path"), json!([[path]]));
}

#[test]
fn away_from_github_a_file_holds_the_receipts() {
    let mut notified = Notified::after_change();
    notified.watch.set_env("GITHUB_REPOSITORY", "");
    notified.exits(2, "notify").says("Give --receipts FILE");
    notified.exits(0, "notify --receipts sent.txt --dry-run");
    assert!(!notified.watch.dir.join("sent.txt").exists());
    notified.exits(0, "notify --receipts sent.txt");

    let edited = format!("\u{feff}\r\n{}", notified.watch.read("sent.txt").trim());
    notified.watch.write("sent.txt", &edited);
    notified.watch.serve("notes", json!({"tools": []}));
    notified.watch.daily(3);
    for _ in 0..2 {
        notified.exits(0, "notify --receipts sent.txt");
        assert_eq!(notified.services.told(), (0, 2));
    }

    let watchlist = notified.watch.read("servers.json");
    let refused = notified.exits(2, "notify --receipts servers.json");
    refused.says("line 1 is no receipt");
    assert_eq!(notified.watch.read("servers.json"), watchlist);
}

#[test]
fn a_late_start_tells_only_of_the_look_back() {
    let mut notified = Notified::after_change();
    notified.watch.day = 9;
    assert_eq!(notified.news("").as_array().unwrap().len(), 1);
    notified.watch.day = 10;
    assert_eq!(notified.notify(), (0, 0));
    notified.exits(0, "notify --look-back 30");
    assert_eq!(notified.services.told(), (1, 1));
}

#[test]
fn much_news_is_combined_with_the_most_serious_first() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let mut notified = Notified::after_change_of(&names);
    notified.watch.serve("f", json!({"tools": []}));
    notified.watch.daily(3);
    assert_eq!(notified.notify(), (1, 1));
    assert_eq!(notified.notify(), (1, 1));

    assert_eq!(
        notified.issue_text(0, "title"),
        "6 servers changed from 2030-01-02 to 2030-01-03: breaking, permissions, text"
    );
    let body = notified.issue_text(0, "body");
    assert_eq!(body.matches("then deletes it").count(), 6, "{body}");
    let message = &notified.services.messages()[0];
    assert!(message.contains("```\nf 1.1.0 → 1.0.0: breaking\na 1.0.0"));
}

#[test]
fn a_dry_run_only_reads_and_shows_what_is_then_sent() {
    let notified = Notified::after_change();
    let preview = notified.exits(0, "notify --dry-run --format json").json();
    let is_read = |seen: &Value| seen["verb"] == "GET";
    assert!(notified.services.requests().iter().all(is_read));

    assert_eq!(notified.notify(), (1, 1));
    let body = notified.issue_text(0, "body");
    assert_eq!(preview["notifications"][0]["text"], body);
    let afterwards = notified.exits(0, "notify --dry-run --format json").json();
    assert_eq!(
        pluck(&afterwards["notifications"], "channel status"),
        json!([["issue", "already_sent"], ["webhook", "already_sent"]])
    );
}
