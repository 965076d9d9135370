//! `report`: the charts, the site and the feeds.

use std::path::PathBuf;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Ran, Watch, pick, python, saying, tool};

const MARKUP: &str =
    "<script>ran=1</script><img src=x onerror=ran=1> **bold** [link](x) ]]></content>";
const ODD_NAME: &str = "a/<b>&%41\"";
const ODD_FOLDER: &str = "a%2F%3Cb%3E%26%2541%22";

fn broken() -> Value {
    json!({"refuse": {"tools/list": -32000}})
}

/// `busy` changes on the 2nd and `calm` is silent on the 3rd. Nothing runs on the 4th, and `absent` never answers.
fn five_days() -> Watch {
    let mut watch = Watch::new();
    watch.serve("absent", broken());
    watch.serve("busy", saying("Reads a note."));
    watch.serve("calm", json!({"tools": [tool("c", "Tells the time.")]}));
    watch.baseline();
    watch.serve(
        "busy",
        json!({"version": "1.1.0", "tools": [tool("t", "Reads any note.")]}),
    );
    watch.daily(2);
    watch.serve("calm", broken());
    watch.daily(3);
    watch.serve("calm", json!({"tools": [tool("c", "Tells the time.")]}));
    watch.daily(5);
    watch
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

/// A file's words, without its tags.
#[track_caller]
fn assert_reads(watch: &Watch, file: &str, phrases: &[&str]) {
    let text = Regex::new("<[^>]*>")
        .unwrap()
        .replace_all(&watch.read(file), " ")
        .into_owned();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in {file}: {text}");
    }
}

/// Requires well-formed XML, and returns the text or the `href` of each element at a path.
#[track_caller]
fn xml(watch: &Watch, file: &str, path: &str) -> Value {
    let program = "import json, sys, xml.etree.ElementTree as tree\n\
        print(json.dumps([e.get('href', e.text) for e in tree.parse(sys.argv[1]).findall(sys.argv[2])]))";
    Ran::from(
        watch
            .program(python())
            .args(["-c", program, file, path])
            .output()
            .unwrap(),
    )
    .exited(0)
    .json()
}

#[test]
fn the_figures_are_those_of_the_analysis() {
    let watch = five_days();
    watch
        .ok("report")
        .says("Wrote site/index.html for 3 servers, and 6 charts in charts.");
    let overview = [
        "Newest observation 2030-01-05",
        "20.0% of observed server-days brought a change: 1 of 5.",
        "1 of 2 observed servers changed. By days with a change: busy 1 of 3",
        "1 change, by cause: a new release 1",
        "busy ok 1 10 3 1 33.3% 0.8% to 90.6% 1",
        "absent protocol error – – 0 0 – – 0",
    ];
    assert_reads(&watch, "site/index.html", &overview);
    assert_reads(
        &watch,
        "charts/rates.svg",
        &["busy 33.3% 1 of 3 calm 0.0% 0 of 2", "no rate: 1 server"],
    );
    assert_reads(
        &watch,
        "charts/rules.svg",
        &["description changed 1 DRIFT-003"],
    );
    assert_reads(
        &watch,
        "site/servers/busy/index.html",
        &["10 on 2030-01-01, 10 on 2030-01-05"],
    );
    assert!(
        watch
            .read("site/servers/busy/2030.html")
            .contains("<del>a</del><ins>any</ins>")
    );
    assert_eq!(
        watch.read("site/data/days.csv"),
        watch.ok("analyse --format csv --rows day").stdout
    );

    watch.ok("report --rev HEAD~2");
    assert_reads(
        &watch,
        "site/index.html",
        &["Newest observation 2030-01-02"],
    );
}

#[test]
fn the_calendar_never_draws_an_unobserved_day_as_quiet() {
    let watch = five_days();
    watch.ok("report");
    let (svg, mut rows) = (watch.read("charts/calendar.svg"), [["-"; 5]; 3]);
    for class in ["first", "changed", "quiet", "unseen"] {
        for block in captures(
            r"M([^v]*)v",
            &captures(&format!(r#"path class="{class}" d="([^"]*)"#), &svg)[0],
        ) {
            let numbers: Vec<usize> = block
                .split([' ', 'h'])
                .map(|n| n.parse::<f64>().unwrap() as usize)
                .collect();
            rows[numbers[1] / 20][(numbers[0] - 230) / 80..][..numbers[2] / 80].fill(class);
        }
    }
    assert_eq!(
        captures(r#"text-anchor="end">(\w+)"#, &svg),
        ["busy", "calm", "absent"]
    );
    assert_eq!(rows[0], ["first", "changed", "quiet", "unseen", "quiet"]);
    assert_eq!(rows[1], ["first", "quiet", "unseen", "unseen", "quiet"]);
    assert_eq!(rows[2], ["unseen"; 5]);
}

#[test]
fn years_are_drawn_in_weeks_and_paged_by_year() {
    let mut watch = Watch::new();
    watch.serve("notes", saying("Reads a note."));
    watch.baseline();
    watch.serve("notes", saying("Reads any note."));
    watch.daily(1100);
    watch.ok("report");
    assert_reads(
        &watch,
        "charts/calendar.svg",
        &["One column per week", "Jul 2030 Jan 2031 Jul 2031"],
    );
    assert_reads(
        &watch,
        "site/servers/notes/2030.html",
        &["first seen, with 1 definition"],
    );
    assert_reads(
        &watch,
        "site/servers/notes/2033.html",
        &["2033-01-04 1.0.0 1 modified"],
    );
}

#[test]
fn one_day_gives_no_rate_and_past_releases_stand_apart() {
    let mut watch = Watch::new();
    watch.serve("notes", saying("Reads a note."));
    watch.baseline();
    watch.ok("report");
    assert_reads(&watch, "site/index.html", &["No daily rate yet."]);
    assert_reads(
        &watch,
        "charts/releases.svg",
        &["No past releases have been reconstructed yet."],
    );

    let capture =
        watch.json("findings/2030-01-01.json")["runs"][0]["servers"]["notes"]["capture"].take();
    let release = |(number, text): (usize, Option<&str>)| {
        let (hex, published) = (
            number.to_string().repeat(64),
            format!("2029-0{}-01T00:00:00Z", number + 1),
        );
        let surface = json!({"format": 1, "covers": ["tools"],
            "tools": {"t": {"definition": tool("t", text.unwrap_or(""))}}});
        watch.write(&format!("releases/notes/{hex}.json"), &surface.to_string());
        json!({
            "version": format!("0.{number}.0"),
            "follows": number.checked_sub(1).map(|before| format!("0.{before}.0")),
            "published": published, "dependencies_as_of": published, "probed": "2030-01-01", "capture": capture,
            "fetch_status": if text.is_some() { "ok" } else { "crashed" },
            "surface": text.map(|_| format!("sha256:{hex}")),
        })
    };
    // The last one differs too, but nobody can say which of two releases did that.
    let texts = [
        Some("Reads."),
        Some("Reads."),
        Some("Reads it."),
        None,
        Some("Reads it all."),
    ];
    let releases: Vec<Value> = texts.into_iter().enumerate().map(release).collect();
    let file = json!({"format": 1, "reconstructed": true, "server": "notes", "releases": releases});
    watch.write("releases/notes.json", &file.to_string());
    watch.git(&["add", "releases"]);
    watch.git(&["commit", "--message=Add releases"]);
    watch.ok("report");
    let overview = ["1 of 2 past releases changed a definition. reconstructed No daily rate yet."];
    assert_reads(&watch, "site/index.html", &overview);
    assert_reads(
        &watch,
        "charts/releases.svg",
        &["1 of 2 compared releases changed a definition; 1 would not start."],
    );
    assert_reads(&watch, "charts/rates.svg", &["No rates yet"]);
    let page = [
        "Rate None yet",
        "0.3.0 would not start: crashed",
        "8 on 2029-01-01, 10 on 2029-05-01",
    ];
    assert_reads(&watch, "site/servers/notes/index.html", &page);
    assert_eq!(xml(&watch, "site/feed.xml", "{*}entry"), json!([]));
}

#[test]
fn the_same_data_gives_the_same_bytes_and_one_commit() {
    let mut watch = five_days();
    watch.git(&["add", "servers.json"]);
    watch.ok("report");
    let first = watch.files();
    watch.day = 400;
    watch.ok("report --commit").says("Committed the charts.");
    assert!(watch.files() == first);
    let charts = [
        "calendar",
        "daily",
        "rates",
        "release-rules",
        "releases",
        "rules",
    ]
    .map(|name| format!("charts/{name}.svg"));
    assert_eq!(
        watch
            .git(&["show", "--name-only", "--format="])
            .lines()
            .collect::<Vec<_>>(),
        charts
    );
    assert_eq!(watch.git(&["status", "--porcelain"]), "A  servers.json\n");

    watch
        .ok("report --commit")
        .says("The charts are as committed.");
    let differing = watch
        .files()
        .into_iter()
        .filter(|(file, text)| first[file] != *text);
    assert_eq!(
        differing
            .filter(|(file, _)| !file.starts_with("site/data"))
            .count(),
        0
    );
    watch.ok("verify");
}

#[test]
fn other_peoples_files_are_left_alone() {
    let mut watch = Watch::new();
    watch.serve("notes", saying("Reads a note."));
    watch.exits(2, "report").says("driftlog baseline --commit");
    watch.baseline();
    for file in ["www/index.html", "pages/CNAME", "charts/mine.svg"] {
        watch.write(file, "mine");
    }
    watch
        .exits(2, "report --out www")
        .says("www/index.html is not driftlog's");
    watch
        .exits(2, "report --base-url example.org")
        .says("https://");
    watch.ok("report --out pages --commit");
    watch.ok("report --out new/folder");
    for file in ["www/index.html", "pages/CNAME", "charts/mine.svg"] {
        assert_eq!(watch.read(file), "mine");
    }
    assert_eq!(watch.read("new/folder/.gitignore"), "*\n");
    assert_eq!(
        watch.git(&["status", "--porcelain"]),
        "?? charts/mine.svg\n?? pages/\n?? servers.json\n?? www/\n"
    );
}

#[test]
fn feeds_list_drift_under_ids_that_last() {
    let mut watch = five_days();
    watch.ok("report");
    assert_eq!(
        xml(&watch, "site/feed.xml", "{*}entry/{*}title"),
        json!(["busy 1.0.0 → 1.1.0: 1 modified"])
    );
    assert_eq!(
        xml(&watch, "site/feed.xml", "{*}updated"),
        json!(["2030-01-02T00:00:00Z"])
    );
    assert_eq!(
        xml(&watch, "site/servers/calm/feed.xml", "{*}entry"),
        json!([])
    );
    let links = xml(&watch, "site/servers/busy/feed.xml", "{*}entry/{*}link");
    assert_eq!(links, json!(["../../servers/busy/2030.html#2030-01-02"]));
    let before = xml(&watch, "site/feed.xml", ".//{*}id");

    // An edited entry's change is ours, and no news.
    watch.serve("calm", json!({"tools": [tool("c", "Tells the date.")]}));
    watch.edit("calm", "env", json!({"MODE": "date"}));
    watch.serve("busy", json!({"version": "1.2.0", "tools": []}));
    watch.daily(6);
    watch.ok("report --base-url https://example.invalid/watch");
    let links = ["06", "02"]
        .map(|day| format!("https://example.invalid/watch/servers/busy/2030.html#2030-01-{day}"));
    assert_eq!(
        xml(&watch, "site/feed.xml", "{*}entry/{*}link"),
        json!(links)
    );
    assert_eq!(
        pick(&xml(&watch, "site/feed.xml", ".//{*}id"), "0 2"),
        before
    );
    assert_reads(
        &watch,
        "site/servers/calm/index.html",
        &["cause: config (not drift)"],
    );
}

/// `None`, with a notice, where a program is missing. CI has no such excuse.
fn installed(names: &[&str]) -> Option<PathBuf> {
    let found = names.iter().find_map(|name| which::which(name).ok());
    if found.is_none() {
        assert!(
            std::env::var("CI").as_deref() != Ok("true"),
            "{} is not on PATH",
            names[0]
        );
        eprintln!("skipped: {} is not on PATH", names[0]);
    }
    found
}

#[test]
fn in_a_browser_a_servers_text_is_shown_and_does_nothing() {
    let (Some(chromium), Some(node)) = (
        installed(&["chromium", "chromium-browser"]),
        installed(&["node"]),
    ) else {
        return;
    };
    let mut watch = Watch::new();
    watch.serve("absent", broken());
    watch.serve("calm", json!({"tools": [tool("c", "Tells the time.")]}));
    let entry = watch.mock("odd", &saying(""));
    watch.list(ODD_NAME, entry);
    watch.edit(ODD_NAME, "watch", json!({"tier": "<em>tier"}));
    watch.baseline();
    let text = format!("{MARKUP}\nsafe\u{202e}txt.exe\u{0}{}", "w".repeat(300));
    let tools = [tool("t", &text), tool("<strong>\u{2067}", "Adds.")];
    watch.mock(
        "odd",
        &json!({"version": "<iframe>\u{1b}", "instructions": MARKUP, "tools": tools}),
    );
    watch.daily(2);
    watch.ok("report");

    let folder = format!("servers/{ODD_FOLDER}");
    let files = [
        "index.html".to_owned(),
        format!("{folder}/index.html"),
        format!("{folder}/2030.html#2030-01-02"),
    ];
    let mut browser = watch.program(node);
    browser.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/browser/inspect.mjs"
    ));
    browser
        .arg(chromium)
        .arg(watch.root.path().join("profile"))
        .args(files.map(|file| format!("site/{file}")));
    let pages = Ran::from(browser.output().unwrap()).exited(0).json();
    for page in pages.as_array().unwrap() {
        assert_eq!(
            pick(page, "ran scripts embedded requests problems"),
            json!([false, 1, 0, [], []])
        );
        assert_eq!(
            pick(page, "desktop/overflows phone/overflows"),
            json!([false, false])
        );
        assert_eq!(
            pick(page, "desktop/background phone/background"),
            json!(["rgb(245, 246, 248)", "rgb(14, 18, 25)"])
        );
        let shown = page["text"].as_str().unwrap();
        assert!(
            shown.contains(ODD_NAME) && shown.contains(r"<iframe>\u001b"),
            "{shown}"
        );
        assert!(!shown.contains(['\u{202e}', '\u{2067}']));
        for link in page["links"].as_array().unwrap() {
            let file = url::Url::parse(link.as_str().unwrap())
                .unwrap()
                .to_file_path()
                .unwrap();
            assert!(file.is_file(), "{link} leads nowhere");
        }
    }
    assert_eq!(
        pages[0]["desktop"]["firstScreen"],
        json!(["how-often", "who", "why"])
    );
    assert_eq!(
        pages[0]["byRate"],
        json!([[ODD_NAME, "calm", "absent"], ["calm", ODD_NAME, "absent"]])
    );
    assert_eq!(pages[2]["open"], json!(["2030-01-02"]));
    let spelled = text.replace('\u{202e}', r"\u202e").replace('\0', r"\u0000");
    assert!(
        pages[1]["added"]
            .as_array()
            .unwrap()
            .contains(&json!(spelled)),
        "{}",
        pages[1]["added"]
    );

    let content = xml(&watch, "site/feed.xml", "{*}entry/{*}content");
    assert!(
        content[0]
            .as_str()
            .unwrap()
            .contains("<ins>&lt;script&gt;ran=1&lt;/script&gt;")
    );
    for chart in ["calendar", "rates"] {
        assert!(
            xml(&watch, &format!("charts/{chart}.svg"), ".//{*}text")
                .as_array()
                .unwrap()
                .contains(&json!(ODD_NAME))
        );
    }
}
