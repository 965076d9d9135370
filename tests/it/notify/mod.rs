//! `driftlog notify`, against stand-ins for GitHub and Slack.
//!
//! This file tests what counts as news. `once` tests that each change is told once, `failures` what
//! happens when a service or a setting is at fault, and `wording` what the notifications say.

mod failures;
mod once;
mod wording;

use serde_json::{Value, json};

use crate::support::{Ran, Registry, Services, Watch, npm_package, pluck, saying, tool};

const READS: &str = "Reads a page";
const DELETES: &str = "Reads a page, then deletes it";

/// A watch with both channels set up.
struct Notified {
    watch: Watch,
    services: Services,
}

fn release(version: &str, description: &str) -> Value {
    json!({"version": version, "tools": [tool("read_page", description)]})
}

impl Notified {
    fn without_servers() -> Self {
        let mut watch = Watch::new();
        let services = Services::start(&watch);
        watch.set_env("GITHUB_API_URL", services.api_url());
        watch.set_env("GITHUB_REPOSITORY", "Owner/watch");
        watch.set_env("GITHUB_TOKEN", Services::TOKEN);
        watch.set_env("DRIFTLOG_WEBHOOK_URL", services.webhook_url());
        Self { watch, services }
    }

    /// On day 1, on which these servers are adopted.
    fn watching(names: &[&str]) -> Self {
        let mut notified = Self::without_servers();
        notified.watch.serve_all(names, &release("1.0.0", READS));
        notified.watch.baseline();
        notified
    }

    /// On day 2, on which the tool of each of these servers has begun to delete.
    fn after_change_of(names: &[&str]) -> Self {
        let mut notified = Self::watching(names);
        notified.watch.serve_all(names, &release("1.1.0", DELETES));
        notified.watch.daily(2);
        notified
    }

    fn after_change() -> Self {
        Self::after_change_of(&["notes"])
    }

    fn set(&self, state: Value) {
        self.services.set(&self.watch, state);
    }

    /// Runs a command line, and requires this status and that no secret is shown.
    #[track_caller]
    fn exits(&self, status: i32, line: &str) -> Ran {
        let ran = self.watch.exits(status, line);
        for secret in [Services::TOKEN, Services::WEBHOOK_SECRET] {
            assert!(!format!("{ran:?}").contains(secret), "{ran:?}");
        }
        ran
    }

    /// Runs `notify`, and returns how many issues and messages there are afterwards.
    #[track_caller]
    fn notify(&self) -> (usize, usize) {
        self.exits(0, "notify");
        self.services.told()
    }

    /// The server and the impacts of the news in each issue that a dry run would open.
    #[track_caller]
    fn news(&self, options: &str) -> Value {
        let line = format!("notify --dry-run --format json {options}");
        let result = self.exits(0, line.trim_end()).json();
        let mut news = Vec::new();
        for notification in result["notifications"].as_array().unwrap() {
            if notification["channel"] == "issue" {
                news.extend(notification["news"].as_array().unwrap().clone());
            }
        }
        pluck(&news.into(), "server impacts")
    }

    fn issue_text(&self, index: usize, field: &str) -> String {
        let issues = self.services.issues();
        issues[index][field].as_str().unwrap().to_owned()
    }
}

#[test]
fn a_tool_that_begins_to_delete_is_told_of_whatever_its_name_and_hints() {
    let tools = |description: &str| {
        let mut hinted = tool("fetch", description);
        hinted["annotations"] = json!({"readOnlyHint": true});
        [
            tool("t", description),
            tool("get_page", description),
            hinted,
        ]
    };
    let mut notified = Notified::without_servers();
    for (day, description) in [(1, READS), (2, DELETES)] {
        for (name, tool) in ["a", "b", "c"].into_iter().zip(tools(description)) {
            notified.watch.serve(name, json!({"tools": [tool]}));
        }
        match day {
            1 => notified.watch.baseline(),
            _ => notified.watch.daily(day),
        };
    }
    assert_eq!(notified.notify(), (3, 3));
    assert_eq!(
        notified.issue_text(0, "title"),
        "`a 1.0.0`: permissions, text"
    );
}

#[test]
fn adoption_and_a_quiet_day_are_no_news_and_need_no_request() {
    let mut notified = Notified::watching(&["notes"]);
    notified.watch.serve("late", saying("Deletes everything."));
    notified.watch.daily(2);
    notified.exits(0, "notify").says("Nothing to tell");
    assert_eq!(notified.services.requests(), [] as [Value; 0]);
}

#[test]
fn only_committed_records_are_news() {
    let mut notified = Notified::watching(&["notes"]);
    notified.watch.serve("notes", release("1.1.0", DELETES));
    notified.watch.ok("check --fail-on none");
    assert_eq!(notified.notify(), (0, 0));
}

#[test]
fn the_option_overrides_the_variable_which_overrides_the_watchlist() {
    let mut notified = Notified::watching(&["notes"]);
    let reworded = release("1.0.1", "Reads one page");
    notified.watch.serve("notes", reworded);
    notified.watch.daily(2);
    let text = json!([["notes", ["text"]]]);
    assert_eq!(notified.news(""), json!([]));

    let mut watchlist = notified.watch.json("servers.json");
    watchlist["watch"] = json!({"notify_on": ["Breaking", "text"]});
    notified.watch.write("servers.json", &watchlist.to_string());
    notified.watch.set_env("DRIFTLOG_NOTIFY_ON", "");
    assert_eq!(notified.news(""), text);
    notified.watch.set_env("DRIFTLOG_NOTIFY_ON", "none");
    assert_eq!(notified.news(""), json!([]));
    assert_eq!(notified.news("--on text"), text);

    notified.watch.set_env("DRIFTLOG_NOTIFY_ON", "braking");
    let complaint = "DRIFTLOG_NOTIFY_ON: \"braking\" is neither an impact";
    notified.exits(2, "notify").says(complaint);
    watchlist["watch"] = json!({"notify_on": "txt"});
    notified.watch.write("servers.json", &watchlist.to_string());
    notified.exits(2, "verify").says("watch.notify_on");
}

#[test]
fn an_excepted_change_is_no_news_even_after_the_exception_expires() {
    let mut notified = Notified::after_change_of(&["excepted", "other"]);
    let exception = |expires: &str| json!([{"server": "excepted", "impact": "permissions", "reason": "Known", "expires": expires}]);
    let other = json!(["other", ["permissions", "text"]]);
    let until_day_2 = exception("2030-01-02").to_string();
    notified.watch.write("exceptions.json", &until_day_2);
    assert_eq!(notified.news(""), json!([other]));
    notified.watch.day = 4;
    assert_eq!(notified.news(""), json!([other]));

    let until_day_1 = exception("2030-01-01").to_string();
    notified.watch.write("exceptions.json", &until_day_1);
    assert_eq!(notified.news("").as_array().unwrap().len(), 2);
}

#[test]
fn what_changed_while_a_server_was_off_the_list_is_news() {
    let mut notified = Notified::watching(&["notes", "stays"]);
    notified.watch.unlist("notes");
    notified.watch.daily(2);
    notified.watch.serve("notes", release("1.1.0", DELETES));
    notified.watch.daily(3);
    assert_eq!(notified.notify(), (1, 1));
    assert!(notified.issue_text(0, "body").contains("cause unwatched"));
}

#[test]
fn wording_that_only_some_starts_serve_is_told_of_once() {
    let mut notified = Notified::without_servers();
    let counter = notified.watch.root.path().join("starts");
    let alternating = |other: &str| {
        let mut state = release("1.0.0", READS);
        state["on"]["start"] = json!(format!(
            "log = open({counter:?}, 'a'); log.write('x'); log.flush()\n\
             if log.tell() % 2: state['tools'][0]['description'] = {other:?}"
        ));
        state
    };
    notified.watch.serve("notes", alternating(READS));
    notified.watch.ok("baseline --commit --sandbox none");
    notified.watch.serve("notes", alternating(DELETES));
    for day in 2..=3 {
        notified.watch.day = day;
        std::fs::write(&counter, "").unwrap();
        let check = "check --commit --sandbox none --fail-on none";
        notified.watch.ok(check);
        assert_eq!(notified.notify(), (1, 1));
    }
    let body = notified.issue_text(0, "body");
    assert!(body.contains("then deletes it"), "{body}");
    assert!(body.contains("on some starts only"), "{body}");
}

#[test]
fn new_bytes_under_one_version_are_news_although_no_definition_differs() {
    let mut notified = Notified::without_servers();
    let mut registry = Registry::start(&mut notified.watch);
    registry.publish(npm_package("notes-mcp", "1.0.0", "", json!({})));
    let entry = json!({"command": "npx", "args": ["-y", "notes-mcp"]});
    notified.watch.list("notes", entry);
    notified.watch.baseline();
    registry.publish(npm_package("notes-mcp", "1.0.0", "// other", json!({})));
    notified.watch.daily(2);

    assert_eq!(notified.notify(), (1, 1));
    assert_eq!(notified.issue_text(0, "title"), "`notes 1.0.0`: suspicious");
    assert!(
        notified
            .issue_text(0, "body")
            .contains("files were replaced")
    );
    let message = &notified.services.messages()[0];
    assert!(message.contains("other bytes under the same version"));
}

#[test]
fn a_damaged_surface_costs_the_text_and_not_the_news() {
    let notified = Notified::after_change();
    let watch = &notified.watch;
    for path in watch.files().keys() {
        if path.starts_with("surfaces/by-server") {
            watch.write(path.to_str().unwrap(), "{");
        }
    }
    watch.git(&["commit", "--quiet", "--all", "--message=Damage"]);
    assert_eq!(notified.notify(), (1, 1));
    let body = notified.issue_text(0, "body");
    assert!(body.contains("**permissions**"), "{body}");
    assert!(body.contains("read_page"), "{body}");
}
