//! Impacts and releases in the figures of `analyse`, `backfill` and the site.

use serde_json::{Value, json};

use crate::support::{Hosted, Watch, pick, project_root, tool};

fn limited(maximum: u32) -> Value {
    let limit = json!({"type": "integer", "maximum": maximum});
    let schema = json!({"type": "object", "properties": {"limit": limit}});
    json!({"name": "list", "description": "Lists.", "inputSchema": schema})
}

/// Day 2 rewords a tool, day 3 tightens a limit, and day 4 widens it.
fn four_days() -> Watch {
    let mut watch = Watch::new();
    let days = [("A.", 100), ("Reads.", 100), ("Reads.", 50), ("Reads.", 70)];
    for (day, (description, maximum)) in (1..).zip(days) {
        let tools = [tool("t", description), limited(maximum)];
        watch.serve("s", json!({"version": day.to_string(), "tools": tools}));
        if day == 1 {
            watch.baseline();
        } else {
            watch.daily(day);
        }
    }
    watch
}

#[test]
fn analyse_counts_and_filters_by_impact() {
    let watch = four_days();
    assert_eq!(
        watch.analyse()["by_impact"],
        json!({"breaking": 1, "text": 1, "compatible": 1})
    );
    watch
        .ok("analyse")
        .says("by impact     breaking 1, text 1, compatible 1");
    for (impacts, change_days) in [("breaking", 1), ("breaking,TEXT", 2), ("suspicious", 0)] {
        let figures = watch
            .ok(&format!("analyse --format json --impact {impacts}"))
            .json();
        assert_eq!(
            pick(
                &figures,
                "change_days observed_days releases/count releases/of"
            ),
            json!([change_days, 3, change_days, 3])
        );
    }
    watch.exits(2, "analyse --impact high").says("breaking");

    let csv = watch.ok("analyse --rows change").stdout;
    let cells: Vec<&str> = csv
        .lines()
        .filter_map(|row| row.split(',').nth(15))
        .collect();
    assert_eq!(cells, ["impacts", "text", "breaking", "compatible"]);
}

#[test]
fn the_site_and_its_feeds_lead_with_impacts() {
    let watch = four_days();
    watch.ok("report");
    let badge = r#"<span class="badge breaking">breaking</span>"#;
    assert!(watch.read("site/index.html").contains(badge));
    let page = watch.read("site/servers/s/index.html");
    assert!(page.contains(badge));
    assert!(
        page.contains("witness</a>: list({&quot;limit&quot;:"),
        "{page}"
    );
    let feed = watch.read("site/feed.xml");
    assert!(feed.contains("<title>s 2 → 3: breaking (1 modified)</title>"));
    assert!(feed.contains(r#"<category term="breaking">"#));
}

#[test]
fn a_hosted_servers_releases_are_on_both_sides_of_the_share() {
    let state =
        |version, description| json!({"version": version, "tools": [tool("t", description)]});
    let mut watch = Watch::new();
    let hosted = Hosted::start(&watch, "h", &state("1", "A."));
    watch.list("h", json!({"url": hosted.url("/mcp")}));
    watch.baseline();
    // A release with a change, one without, and a change without a release.
    for (day, (version, description)) in (2..).zip([("2", "B."), ("3", "B."), ("3", "C.")]) {
        watch.mock("h", &state(version, description));
        watch.daily(day);
    }
    assert_eq!(
        pick(&watch.analyse(), "releases/count releases/of by_cause"),
        json!([1, 2, {"hosted": 2}])
    );
}

/// A document's words, with single spaces between them, so that line breaks do not matter.
fn words_of(file: &str) -> String {
    let text = std::fs::read_to_string(project_root().join(file)).unwrap();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What `analyse --reconstructed` makes of the project's own `releases/`, committed or not.
fn own_reconstructed_figures() -> serde_json::Value {
    let watch = Watch::new();
    let mut copy = watch.program("cp");
    copy.arg("-r").arg(project_root().join("releases")).arg(".");
    assert!(copy.status().unwrap().success());
    watch.git(&["add", "releases"]);
    watch.git(&["commit", "--quiet", "--message", "Copy the releases"]);
    watch.ok("analyse --reconstructed --format json").json()
}

/// METHODOLOGY.md shows the same command's output, which the manual's test keeps true.
#[test]
fn the_readme_states_the_reconstructed_figures() {
    let result = own_reconstructed_figures();
    let headline = &result["headline"];
    // `74 (54%)`.
    let share = |share: &serde_json::Value| {
        let percentage = 100.0 * share["share"].as_f64().unwrap();
        format!("{} ({percentage:.0}%)", share["count"])
    };
    let percentage = |value: &serde_json::Value| 100.0 * value.as_f64().unwrap();
    let steps = &result["steps"];

    let readme = words_of("README.md").replace(',', "");
    for sentence in [
        format!("{} watched packages", headline["pooled"]["servers"]),
        format!(
            "on {} of {} server-days: {:.1}% (95% interval {:.1}% to {:.1}%)",
            headline["change_days"],
            headline["observed_days"],
            percentage(&headline["rate"]),
            percentage(&headline["interval"][0]),
            percentage(&headline["interval"][1])
        ),
        format!("{} had no release", share(&headline["without_release"])),
        format!("{} broke callers", share(&headline["breaking_days"])),
        format!("Of {} [steps]", steps["changed"]["of"]),
        format!("{} changed a definition", share(&steps["changed"])),
        format!("{} had a breaking change", share(&steps["breaking"])),
        format!(
            "Of the {} patch steps {} had one",
            steps["patches_breaking"]["of"],
            share(&steps["patches_breaking"])
        ),
    ] {
        assert!(readme.contains(&sentence), "README.md lacks: {sentence}");
    }
}
