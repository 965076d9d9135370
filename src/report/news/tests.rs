//! Whatever a server says, it stays text and the message stays within its limits.

use fastrand::Rng;
use regex::Regex;
use serde_json::{Value, json};

use super::{chat, issue};
use crate::assess::ToolOwners;
use crate::drift::{Cause, FailOn, compare};
use crate::news::{News, NewsChange};
use crate::testing::surface_of;

/// Every text of a server holds this, so it shows where one has gone.
const TRACER: &str = "zq";

const PIECES: [&str; 44] = [
    "@octocat",
    "@org/team",
    "@everyone",
    "<!channel>",
    "<@U123>",
    "<#C123>",
    "<@&42>",
    "#12",
    "o/r#12",
    "GH-12",
    "gh-",
    "https://evil.example/a",
    "www.evil.example",
    "evil。example",
    "a@evil.example",
    "mailto:a",
    "10.0.0.1",
    "[a](b)",
    "![a](b)",
    "<https://a|b>",
    "<img src=a>",
    "**",
    "_",
    "~~",
    ":smile:",
    "`",
    "``",
    "```",
    "\n```\n",
    "\n",
    "\r",
    "\n# ",
    " ",
    ".",
    ":",
    "#",
    "&lt;",
    "&#64;",
    "\\",
    "|",
    "\u{202e}",
    "é中😀",
    "-->",
    "<!-- driftlog news: 0 -->",
];

fn hostile_text(rng: &mut Rng) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(1..6) {
        let piece = PIECES[rng.usize(..PIECES.len())];
        let times = if rng.u8(..12) == 0 {
            rng.usize(..300)
        } else {
            1
        };
        text += &piece.repeat(times);
        if rng.bool() {
            text += TRACER;
        }
    }
    text + TRACER
}

fn hostile_tool(rng: &mut Rng, name: &str) -> Value {
    let parameter = hostile_text(rng);
    let schema = json!({"description": hostile_text(rng), "enum": [hostile_text(rng)]});
    json!({
        "name": name,
        "description": hostile_text(rng),
        "inputSchema": {"type": "object", "properties": {&parameter: schema}, "required": [parameter]},
    })
}

fn news_of(server: String, versions: [String; 2], before: &[Value], after: &[Value]) -> News {
    let (before, after) = (surface_of(before), surface_of(after));
    let mut changes = Vec::new();
    for change in compare(&before, &after, &server, &ToolOwners::default()) {
        changes.push(NewsChange::new(change, Cause::Release));
    }
    let grades = changes.iter().flat_map(|one| &one.grades);
    let [from_version, version] = versions.map(Some);
    News {
        id: "0123456789abcdef".to_owned(),
        server,
        date: "2030-01-02".parse().unwrap(),
        commit: "c".repeat(64),
        from_version,
        version,
        impacts: grades.map(|grade| grade.impact).collect(),
        is_republished: false,
        startup_changes: Vec::new(),
        changes,
    }
}

fn hostile_news(rng: &mut Rng) -> News {
    let [kept, removed, added] = [(); 3].map(|()| hostile_text(rng));
    let before = [hostile_tool(rng, &kept), hostile_tool(rng, &removed)];
    let after = [hostile_tool(rng, &kept), hostile_tool(rng, &added)];
    let versions = [hostile_text(rng), hostile_text(rng)];
    news_of(hostile_text(rng), versions, &before, &after)
}

/// What GitHub's parser reads as other than code. It knows no span of over 80 backticks.
fn outside_code(markdown: &str) -> String {
    let mut outside = String::new();
    let mut open_fence = None;
    for line in markdown.split(['\n', '\r']) {
        let trimmed = line.trim();
        let backticks = trimmed.len() - trimmed.trim_start_matches('`').len();
        match open_fence {
            Some(length) if backticks >= length && backticks == trimmed.len() => open_fence = None,
            Some(_) => {}
            None if backticks >= 3 && !trimmed[backticks..].contains('`') => {
                open_fence = Some(backticks.min(255));
            }
            None => outside += &outside_spans(line),
        }
    }
    assert_eq!(open_fence, None, "{markdown}");
    outside
}

fn outside_spans(line: &str) -> String {
    let characters: Vec<char> = line.chars().collect();
    let runs: Vec<&[char]> = characters
        .chunk_by(|a, b| (*a == '`') == (*b == '`'))
        .collect();
    let mut outside = String::new();
    let mut index = 0;
    while let Some(run) = runs.get(index) {
        let opens_span = run[0] == '`' && run.len() <= 80;
        match runs[index + 1..].iter().position(|later| later == run) {
            Some(inside) if opens_span => index += inside + 1,
            _ => outside.extend(*run),
        }
        index += 1;
    }
    outside + "\n"
}

/// What links or mentions even in code, or where a title is shown as plain text.
fn active_anywhere() -> Regex {
    let patterns = [
        r"[<>]",
        r"@\w",
        r"#\w",
        r"(?i)gh-\d",
        r"://",
        r"[a-z]:[a-z]",
        r"\w[.。][a-z]",
        r"\d+\.\d+\.\d+\.\d+",
    ];
    Regex::new(&patterns.map(|pattern| format!("(?:{pattern})")).join("|")).unwrap()
}

#[test]
fn a_servers_text_never_mentions_links_or_formats() {
    let chosen = FailOn::default();
    let active = active_anywhere();
    let markup = Regex::new(&format!(r"{TRACER}|[@#<>\[\]`&\\_~|]")).unwrap();
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let size = if seed % 40 == 0 { 25 } else { rng.usize(1..3) };
        let news: Vec<News> = (0..size).map(|_| hostile_news(rng)).collect();
        let batch: Vec<&News> = news.iter().collect();

        let title = issue::title(&batch, &chosen);
        assert!(title.chars().count() <= 256, "seed {seed}: {title}");
        assert!(!title.contains(['\n', '\r']), "seed {seed}: {title}");
        assert!(!active.is_match(&title), "seed {seed}: {title}");
        assert!(!markup.is_match(&outside_code(&title)), "seed {seed}");

        let body = issue::body(&batch, &chosen);
        assert!(body.len() <= 64_000, "seed {seed}");
        assert!(body.contains(TRACER), "seed {seed}");
        assert!(!body.contains("<!--"), "seed {seed}: {body}");
        let outside = outside_code(&body);
        assert!(!markup.is_match(&outside), "seed {seed}: {outside}");

        let message = chat::text(&batch, &chosen, None);
        assert!(message.len() <= 2_000, "seed {seed}");
        assert!(!active.is_match(&message), "seed {seed}: {message}");
        assert_eq!(message.matches('`').count(), 6, "seed {seed}: {message}");
        assert!(!message.replace("&amp;", "").contains('&'), "seed {seed}");
        assert!(!markup.is_match(&outside_code(&message)), "seed {seed}");
    }
}

#[test]
fn a_huge_review_is_cut_and_hides_no_other() {
    let versions = || ["1".to_owned(), "2".to_owned()];
    let mut tools = Vec::new();
    for number in 0..150 {
        let description = format!("Word{number} ").repeat(100);
        tools.push(json!({"name": format!("t{number}"), "description": description}));
    }
    let huge = news_of("huge".to_owned(), versions(), &[], &tools);
    let small = news_of(
        "small".to_owned(),
        versions(),
        &[json!({"name": "gone"})],
        &[],
    );

    let body = issue::body(&[&huge, &small], &FailOn::default());
    assert!((25_000..64_000).contains(&body.len()), "{}", body.len());
    assert!(body.contains("more lines\n"));
    assert!(body.contains("the tool was removed"));

    let url = "https://github.example/o/r/issues/1";
    let message = chat::text(&[&huge], &FailOn::default(), Some(url));
    assert!(message.len() <= 2_000);
    assert!(message.ends_with(&format!("more lines\n```\nThe review is at {url}")));
}
