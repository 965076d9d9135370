//! A failure is reported without a secret, stops no other channel, and is made good by a later run.

use serde_json::{Value, json};

use super::Notified;
use crate::support::{Services, Watch};

const CREATE: &str = "POST .*/issues";
const LIST: &str = "GET .*/issues";
const POST: &str = "POST /services";

fn fault(request: &str, status: u16, body: Value) -> Value {
    json!({"faults": [{"request": request, "status": status, "body": body}]})
}

fn count_requests(notified: &Notified, verb: &str, ending: &str) -> usize {
    let requests = notified.services.requests();
    let is_wanted =
        |seen: &&Value| seen["verb"] == verb && seen["path"].as_str().unwrap().ends_with(ending);
    requests.iter().filter(is_wanted).count()
}

#[test]
fn requests_have_the_documented_headers_and_the_webhook_gets_no_token() {
    let notified = Notified::after_change();
    assert_eq!(notified.notify(), (1, 1));
    for seen in notified.services.requests() {
        let headers = &seen["headers"];
        assert!(headers["user-agent"].as_str().unwrap().contains("driftlog"));
        if seen["path"].as_str().unwrap().starts_with("/api/") {
            assert_eq!(headers["accept"], "application/vnd.github+json");
            assert_eq!(headers["x-github-api-version"], "2022-11-28");
            assert!(!seen.to_string().contains(Services::WEBHOOK_SECRET));
        } else {
            assert!(!seen.to_string().contains(Services::TOKEN));
        }
    }
}

#[test]
fn each_refusal_by_github_says_what_to_do_and_a_later_day_sends_the_issue() {
    let mut notified = Notified::after_change();
    let echo = json!({"message": format!("{} is\n::error::bad", Services::TOKEN)});
    let invalid = json!({"message": "Validation Failed", "errors": [{"message": "body is odd"}]});
    for (state, explanation) in [
        (json!({"may": ["statuses"]}), "needs `issues: write`"),
        (json!({"has_issues": false}), "set DRIFTLOG_ISSUES to off"),
        (
            fault(CREATE, 422, invalid),
            "Validation Failed: body is odd",
        ),
        (fault(LIST, 401, echo), r"(*** is\n::error::bad). Check"),
        (fault(LIST, 200, json!("<html>")), "Check GITHUB_API_URL"),
    ] {
        notified.set(state);
        notified.exits(2, "notify").says(explanation);
        assert_eq!(notified.services.told(), (0, 1));
    }
    notified.set(json!({}));
    let elsewhere = notified.exits(2, "notify --repo Owner/other");
    elsewhere.says("Check the repository's name");

    notified.watch.daily(5);
    assert_eq!(notified.notify(), (1, 1));
}

#[test]
fn a_token_that_may_make_no_label_still_opens_the_issue() {
    let notified = Notified::after_change();
    notified.set(json!({"may": ["issues", "statuses"]}));
    assert_eq!(notified.notify(), (1, 1));
}

#[test]
fn an_issue_that_is_refused_for_its_content_holds_up_no_other() {
    let notified = Notified::after_change_of(&["a", "b"]);
    notified.set(json!({"faults": [{"request": CREATE, "status": 422, "times": 2}]}));
    let ran = notified.exits(2, "notify");
    ran.says("issue not sent: a").says("issue sent: b");
    assert_eq!(notified.notify(), (2, 2));
}

#[test]
fn a_failure_after_the_issue_was_made_opens_no_second_one() {
    let after_502 = json!({"request": CREATE, "status": 502, "after": true});
    let after_hanging_up = json!({"request": CREATE, "after": true});
    for fault in [after_502, after_hanging_up] {
        let notified = Notified::after_change();
        notified.set(json!({"faults": [fault]}));
        assert_eq!(notified.notify(), (1, 1));
        assert!(notified.services.messages()[0].ends_with("/issues/1"));
    }
}

#[test]
fn passing_failures_and_short_rate_limits_are_waited_out() {
    let notified = Notified::after_change();
    let used_up = json!({"x-ratelimit-remaining": "0", "x-ratelimit-reset": "0"});
    let soon = json!({"retry-after": "1"});
    notified.set(json!({"faults": [
        {"request": LIST, "status": 403, "headers": used_up, "times": 1},
        {"request": CREATE, "status": 403, "headers": soon, "times": 1},
        {"request": CREATE, "status": 500, "times": 1},
        {"request": POST, "status": 429, "headers": soon, "body": "rate_limited", "times": 1},
        {"request": POST, "status": 500, "body": "rollup_error", "times": 1},
    ]}));
    assert_eq!(notified.notify(), (1, 1));
    assert_eq!(notified.services.issues()[0]["labels"], json!(["driftlog"]));
}

#[test]
fn a_long_rate_limit_is_left_to_the_next_run_without_another_request() {
    let notified = Notified::after_change_of(&["a", "b"]);
    let in_an_hour = json!({"retry-after": "3600"});
    notified.set(json!({"faults": [
        {"request": CREATE, "status": 429, "headers": in_an_hour},
        {"request": POST, "status": 429, "headers": in_an_hour},
    ]}));
    let ran = notified.exits(2, "notify");
    ran.says("GitHub has limited our requests, and asks for a wait of 3600 s");
    assert_eq!(count_requests(&notified, "POST", "/issues"), 1);
    assert_eq!(count_requests(&notified, "POST", "/SECRET"), 1);
    notified.set(json!({}));
    assert_eq!(notified.notify(), (2, 2));
}

#[test]
fn each_refusal_by_the_webhook_is_named_without_its_url() {
    let notified = Notified::after_change();
    let echo = format!("Cannot POST {}", notified.services.webhook_url());
    for (status, body, explanation) in [
        (400, "invalid_payload", "HTTP 400 (invalid_payload)"),
        (403, "action_prohibited", "HTTP 403 (action_prohibited)"),
        (410, "channel_is_archived", "HTTP 410 (channel_is_archived)"),
        (404, &echo, "HTTP 404. Check the webhook"),
    ] {
        notified.set(fault(POST, status, json!(body)));
        let ran = notified.exits(2, "notify --format json").says(explanation);
        assert_eq!(ran.json()["notifications"][1]["status"], "failed");
        assert_eq!(notified.services.told(), (1, 0));
    }
    notified.set(json!({"faults": [{"request": POST}]}));
    let unanswered = notified.exits(2, "notify");
    unanswered.says("the webhook did not answer");

    notified.set(json!({}));
    assert_eq!(notified.notify(), (1, 1));
    assert!(notified.services.messages()[0].ends_with("/issues/1"));
}

#[test]
fn nothing_is_posted_that_could_get_no_receipt() {
    let notified = Notified::after_change();
    notified.set(json!({"may": ["issues", "labels"]}));
    notified.exits(2, "notify").says("`statuses: write`");
    assert_eq!(notified.services.told(), (1, 0));
}

#[test]
fn a_redirect_is_followed_only_within_the_api() {
    let notified = Notified::after_change();
    let other_watch = Watch::new();
    let other_host = Services::start(&other_watch);
    let target = format!("{}/repos/Owner/watch/issues", other_host.api_url());
    let redirect = json!({"request": ".", "status": 307, "headers": {"location": target}});
    let link = json!({"link": format!("<{target}>; rel=\"next\"")});
    let next_page = json!({"request": LIST, "status": 200, "headers": link, "body": []});
    for fault in [next_page, redirect] {
        notified.set(json!({"faults": [fault]}));
        let ran = notified.exits(2, "notify --receipts sent.txt");
        ran.says("points to another host");
        notified.watch.write("sent.txt", "");
    }
    let ran = notified.exits(2, "notify --receipts sent.txt");
    ran.says("No redirect is followed");
    assert_eq!(other_host.requests(), [] as [Value; 0]);

    notified.set(json!({}));
    notified.exits(0, "notify --repo Owner/former");
    assert_eq!(notified.services.issues().len(), 1);
}

#[test]
fn a_mistaken_setting_is_named_without_its_value() {
    let mut notified = Notified::after_change();
    for (name, value, explanation) in [
        ("DRIFTLOG_WEBHOOK_URL", "SECRET", "must be an https://"),
        ("GITHUB_API_URL", "ftp://127.0.0.1/SECRET", "GITHUB_API_URL"),
        ("GITHUB_TOKEN", "SECRET\nSECRET", "no token has"),
        ("GITHUB_TOKEN", "SECRET", "HTTP 401 (Bad credentials)"),
        ("GITHUB_TOKEN", "", "set GITHUB_TOKEN"),
        ("GITHUB_REPOSITORY", "Owner/..", "OWNER/NAME"),
        ("DRIFTLOG_ISSUES", "never", "on or off"),
    ] {
        notified.watch.set_env(name, value);
        notified.exits(2, "notify").says(explanation);
        notified.exits(0, "notify --help");
        notified.watch.env.pop();
    }
    // The first mistake was the webhook's alone.
    assert_eq!(notified.services.told(), (1, 0));

    notified.watch.set_env("DRIFTLOG_WEBHOOK_URL", "");
    let nowhere = notified.exits(2, "notify --no-issues");
    nowhere.says("nowhere to send to");
    let turned_off = notified.exits(0, "notify --no-issues --on none");
    turned_off.says("Notifications are turned off");
}

#[test]
fn a_mistake_in_the_exceptions_or_a_damaged_day_holds_up_no_news() {
    let mut notified = Notified::after_change();
    notified.watch.daily(3);
    let watch = &notified.watch;
    watch.write("observations/2030-01-03.json", "{");
    watch.git(&["commit", "--quiet", "--all", "--message=Damage"]);
    watch.write("exceptions.json", r#"[{"tools": "t"}]"#);
    let ran = notified.exits(2, "notify");
    ran.says("no exception was applied")
        .says("the observations of 2030-01-03 cannot be read");
    assert_eq!(notified.services.told(), (1, 1));
}
