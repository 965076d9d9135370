//! `report`: the charts, the figures in the pages, and the feeds. `site` uses the pages in a browser.

use chrono::NaiveDate;
use regex::Regex;
use serde_json::{Value, json};

use crate::site::history::{self, ODD_NAME};
use crate::support::{Ran, Watch, pick, python, saying, tool};

/// A server that refuses to list its tools.
fn broken() -> Value {
    json!({"refuse": {"tools/list": -32000}})
}

/// `busy` changes on the 2nd, and `calm` does not answer on the 3rd. Nothing runs on the 4th.
/// `absent` never answers.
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

/// The first group of each match.
fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

/// Asserts that the file has each phrase, once its tags are replaced by spaces.
#[track_caller]
fn assert_reads(watch: &Watch, file: &str, phrases: &[&str]) {
    let markup = watch.read(file);
    let without_tags = Regex::new("<[^>]*>").unwrap().replace_all(&markup, " ");
    let words: Vec<&str> = without_tags.split_whitespace().collect();
    let text = words.join(" ");
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in {file}: {text}");
    }
}

/// The `href` or else the text of each element at a path. Fails unless the XML is well formed.
#[track_caller]
fn xml_values(watch: &Watch, file: &str, path: &str) -> Value {
    let program = "import json, sys, xml.etree.ElementTree as tree\n\
        elements = tree.parse(sys.argv[1]).findall(sys.argv[2])\n\
        print(json.dumps([element.get('href', element.text) for element in elements]))";
    let mut command = watch.program(python());
    command.args(["-c", program, file, path]);
    Ran::from(command.output().unwrap()).exited(0).json()
}

#[track_caller]
fn assert_has_item(array: &Value, item: &str) {
    let items = array.as_array().unwrap();
    assert!(items.contains(&json!(item)), "no {item:?} in {array}");
}

#[test]
fn the_figures_are_those_of_the_analysis() {
    let watch = five_days();
    watch
        .ok("report")
        .says("Wrote site/index.html for 3 servers, and 6 charts in charts.");
    let overview = [
        "Newest observation 2030-01-05",
        "1 of 5 server-days changed a definition . observed",
        "95% interval 0.0% to 71.6%, over 2 servers.",
        "1 of 2 servers changed. By share of days: observed busy 1 of 3 33.3% 0.8% to 90.6%",
        "1 change, by cause : observed a new release 1",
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

/// Reads a calendar of three servers and five days back into the class of each cell.
fn calendar_cells(svg: &str) -> [[&'static str; 5]; 3] {
    const PLOT_LEFT: usize = 230;
    const COLUMN_WIDTH: usize = 80;
    const ROW_HEIGHT: usize = 20;
    let rectangle = Regex::new(r"M([\d.]+) ([\d.]+)h([\d.]+)v").unwrap();
    let pixels = |number: &str| number.parse::<f64>().unwrap() as usize;

    let mut rows = [["-"; 5]; 3];
    for class in ["first", "changed", "quiet", "unseen"] {
        let paths = captures(&format!(r#"path class="{class}" d="([^"]*)"#), svg);
        for found in rectangle.captures_iter(&paths[0]) {
            let first_column = (pixels(&found[1]) - PLOT_LEFT) / COLUMN_WIDTH;
            let row = pixels(&found[2]) / ROW_HEIGHT;
            let columns = pixels(&found[3]) / COLUMN_WIDTH;
            rows[row][first_column..first_column + columns].fill(class);
        }
    }
    rows
}

#[test]
fn the_calendar_never_draws_an_unobserved_day_as_quiet() {
    let watch = five_days();
    watch.ok("report");
    let svg = watch.read("charts/calendar.svg");
    let rows = calendar_cells(&svg);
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
        &["2033-01-04 observed 1.0.0 text 1 modified: t"],
    );
}

/// Commits monthly releases 0.0.0, 0.1.0 and so on of `notes`, each with one tool that has the
/// given description. A release without a description crashed.
fn commit_releases(watch: &Watch, descriptions: &[Option<&str>]) {
    let mut releases = Vec::new();
    for (minor, description) in descriptions.iter().enumerate() {
        let published = NaiveDate::from_ymd_opt(2029, minor as u32 + 1, 1).unwrap();
        let tools = Vec::from_iter(description.map(|text| tool("t", text)));
        releases.push(history::release(watch, minor, published, &tools));
    }
    history::commit_releases(watch, &history::releases_file(releases));
}

#[test]
fn one_day_gives_no_rate_and_past_releases_stand_apart() {
    let mut watch = Watch::new();
    watch.serve("notes", saying("Reads a note."));
    watch.baseline();
    watch.ok("report");
    assert_reads(
        &watch,
        "site/index.html",
        &["None yet No observed day yet."],
    );
    assert_reads(
        &watch,
        "charts/releases.svg",
        &["No past releases have been reconstructed yet."],
    );

    // The last release differs too, but the one that failed may have made that change.
    let descriptions = [
        Some("Reads."),
        Some("Reads."),
        Some("Reads it."),
        None,
        Some("Reads it all."),
    ];
    commit_releases(&watch, &descriptions);
    watch.ok("report");
    let overview = [
        "1 of 2 releases changed a definition . reconstructed",
        "By share of releases: reconstructed notes 1 of 2",
    ];
    assert_reads(&watch, "site/index.html", &overview);
    assert_reads(
        &watch,
        "charts/releases.svg",
        &["1 of 2 compared releases changed a definition; 1 would not start."],
    );
    assert_reads(&watch, "charts/rates.svg", &["No rates yet"]);
    let page = [
        "How often 1 of 2 releases changed a definition . reconstructed",
        "0.3.0 would not start: crashed",
        "8 on 2029-01-01, 10 on 2029-05-01",
    ];
    assert_reads(&watch, "site/servers/notes/index.html", &page);
    assert_eq!(xml_values(&watch, "site/feed.xml", "{*}entry"), json!([]));

    // One quiet day is too little to take the lead.
    watch.daily(2);
    watch.ok("report");
    for page in ["site/index.html", "site/servers/notes/index.html"] {
        let phrases = [
            "How often 1 of 2 releases",
            "changed observed 95% interval 0.0% to 97.5%",
        ];
        assert_reads(&watch, page, &phrases);
    }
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
    let committed = watch.git(&["show", "--name-only", "--format="]);
    assert_eq!(committed.lines().collect::<Vec<_>>(), charts);
    assert_eq!(watch.git(&["status", "--porcelain"]), "A  servers.json\n");

    watch
        .ok("report --commit")
        .says("The charts are as committed.");
    // Only the data files name the commit, which has moved.
    for (file, text) in watch.files() {
        if !file.starts_with("site/data") {
            assert!(first[&file] == text, "{file:?} differs");
        }
    }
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
        xml_values(&watch, "site/feed.xml", "{*}entry/{*}title"),
        json!(["busy 1.0.0 → 1.1.0: text (1 modified)"])
    );
    assert_eq!(
        xml_values(&watch, "site/feed.xml", "{*}updated"),
        json!(["2030-01-02T00:00:00Z"])
    );
    assert_eq!(
        xml_values(&watch, "site/servers/calm/feed.xml", "{*}entry"),
        json!([])
    );
    let links = xml_values(&watch, "site/servers/busy/feed.xml", "{*}entry/{*}link");
    assert_eq!(links, json!(["../../servers/busy/2030.html#2030-01-02"]));
    let ids_before = xml_values(&watch, "site/feed.xml", ".//{*}id");

    // A change that follows an edit of the entry is ours, so the feed leaves it out.
    watch.serve("calm", json!({"tools": [tool("c", "Tells the date.")]}));
    watch.edit("calm", "env", json!({"MODE": "date"}));
    watch.serve("busy", json!({"version": "1.2.0", "tools": []}));
    watch.daily(6);
    watch.ok("report --base-url https://example.invalid/watch");
    let links = ["06", "02"]
        .map(|day| format!("https://example.invalid/watch/servers/busy/2030.html#2030-01-{day}"));
    assert_eq!(
        xml_values(&watch, "site/feed.xml", "{*}entry/{*}link"),
        json!(links)
    );
    assert_eq!(
        pick(&xml_values(&watch, "site/feed.xml", ".//{*}id"), "0 2"),
        ids_before
    );
    assert_reads(
        &watch,
        "site/servers/calm/index.html",
        &["cause: config (not drift)"],
    );
}

#[test]
fn in_feeds_and_charts_a_servers_text_stays_text() {
    let mut watch = Watch::new();
    let entry = watch.mock("odd", &saying(""));
    watch.list(ODD_NAME, entry);
    watch.baseline();
    watch.mock("odd", &history::hostile_state());
    watch.daily(2);
    watch.ok("report");

    let contents = xml_values(&watch, "site/feed.xml", "{*}entry/{*}content");
    let newest = contents[0].as_str().unwrap();
    assert!(newest.contains("<ins>&lt;script&gt;ran=1&lt;/script&gt;"));
    for chart in ["charts/calendar.svg", "charts/rates.svg"] {
        assert_has_item(&xml_values(&watch, chart, ".//{*}text"), ODD_NAME);
    }
}
