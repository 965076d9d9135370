//! The site as its reader meets it: in a browser, through its data files, and as it grows.
//!
//! `history` invents the datasets. The browser's own assertions are in `tests/browser/`.

pub mod history;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::formats::SchemaValidator;
use crate::support::{Ran, Watch, files_under, pick, pluck, project_root, saying};
use history::{commit_releases, growing_releases, three_years};

/// Versions of `notes`: reconstructed ones, the approved one, and one that was only observed.
const COMPARED_VERSIONS: [&str; 4] = ["0.0.0", "0.12.0", "1.0.0", "1.2.0"];

/// The history takes a while to build, so one test makes all the use of it.
#[test]
fn three_years_with_every_cause() {
    let watch = three_years();
    watch.ok("report --base-url https://example.invalid/watch");
    assert_data_files_match_their_schemas(&watch);
    assert_data_files_agree_with_the_commands(&watch);

    let mut reviews = json!({});
    for version in COMPARED_VERSIONS {
        let diff = format!("diff notes@{version} notes@2.0.0");
        reviews[version] = json!(watch.ok(&diff).stdout);
        let printed = watch.ok(&format!("{diff} --format json")).json();
        assert_comparison_is(&watch, version, &printed);
    }
    watch.write("reviews.json", &reviews.to_string());
    use_in_a_browser(&watch);
}

fn assert_data_files_match_their_schemas(watch: &Watch) {
    let mut files = vec![("site-overview", watch.dir.join("site/data/overview.json"))];
    let of_servers = files_under(&watch.dir.join("site/data/servers"));
    files.extend(of_servers.into_iter().map(|path| ("site-server", path)));
    assert_eq!(files.len(), 6);
    let mut validator = SchemaValidator::default();
    for (schema, path) in files {
        validator.assert_valid(&path, schema);
    }
}

fn assert_data_files_agree_with_the_commands(watch: &Watch) {
    let past_days = watch.ok("analyse --reconstructed --format csv --rows day");
    assert_eq!(
        watch.read("site/data/reconstructed/days.csv"),
        past_days.stdout
    );

    let notes = watch.json("site/data/servers/notes.json");
    let analysis = watch.json("site/data/analysis.json");
    let figures = "observed_days change_days rate interval by_cause apart";
    assert_eq!(
        pick(&notes["observed"], figures),
        pick(&analysis["servers"]["notes"], figures)
    );
    assert_eq!(pick(&notes, "version tools"), json!(["2.0.0", 7]));
    // Two days had a change of ours. The 30 reconstructed days are in no observed figure.
    assert_eq!(
        pluck(&notes["shares"], "unit reconstructed count of"),
        json!([
            ["days", false, 3, 1093],
            ["releases", true, 10, 21],
            ["releases", false, 2, 2],
            ["days", true, 1, 30]
        ])
    );

    let off = &watch.json("site/data/overview.json")["servers"]["off"];
    assert_eq!(pick(off, "fetch_status tools"), json!(["skipped", null]));
    assert!(off["fetch_detail"].as_str().unwrap().contains("disabled"));
}

/// `printed` is the JSON of `diff`.
fn assert_comparison_is(watch: &Watch, version: &str, printed: &Value) {
    let comparison = &watch.json("site/data/servers/notes.json")["comparison"];
    let summaries = comparison["summaries"].as_array().unwrap();
    let position = summaries
        .iter()
        .position(|it| it["from_version"] == version);
    let position = position.unwrap();
    let fields = "from_version version impacts bump tokens_before tokens_after";
    assert_eq!(
        pick(&summaries[position], fields),
        pick(&printed["summaries"]["notes"], fields)
    );
    assert_eq!(summaries[position]["notes"], printed["notes"]);

    let mut changes = Vec::new();
    for mut change in comparison["changes"].as_array().unwrap().clone() {
        let fields = change.as_object_mut().unwrap();
        let [first, last] = ["first_summary", "last_summary"]
            .map(|name| fields.remove(name).unwrap().as_u64().unwrap() as usize);
        if (first..=last).contains(&position) {
            changes.push(change);
        }
    }
    assert!(!changes.is_empty());
    assert_eq!(json!(changes), printed["changes"], "{version}");
}

/// A test that lacks something is skipped with a notice, except in CI, where it fails.
fn or_skip(found: Option<PathBuf>, problem: &str) -> Option<PathBuf> {
    if found.is_none() {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "{problem}");
        eprintln!("skipped: {problem}");
    }
    found
}

fn use_in_a_browser(watch: &Watch) {
    let chromium = which::which("chromium").or_else(|_| which::which("chromium-browser"));
    let packages = project_root().join("target/browser/node_modules");
    let (Some(chromium), Some(node), Some(packages)) = (
        or_skip(chromium.ok(), "chromium is not on PATH"),
        or_skip(which::which("node").ok(), "node is not on PATH"),
        or_skip(
            packages.canonicalize().ok(),
            "run tests/browser/build first",
        ),
    ) else {
        return;
    };
    let mut command = watch.program(node);
    command
        .arg("--test-reporter=tap")
        .arg(project_root().join("tests/browser/site.mjs"))
        .env("CHROMIUM", chromium)
        .env("PROFILE", watch.root.path().join("profile"))
        .env("NODE_PATH", packages);
    Ran::of(&mut command).exited(0).says("# fail 0");
}

fn one_day() -> Watch {
    let mut watch = Watch::new();
    watch.serve("notes", saying("Reads a note."));
    watch.baseline();
    watch
}

fn bytes_under(watch: &Watch, path: &str) -> f64 {
    let files = files_under(&watch.dir.join(path));
    let sizes = files.iter().map(|file| file.metadata().unwrap().len());
    sizes.sum::<u64>() as f64
}

#[test]
fn a_backfill_twice_as_deep_doubles_the_size_and_keeps_every_link() {
    let watch = one_day();
    let measure = || {
        watch.ok("report");
        let paths = [
            "site/servers/notes/compare.html",
            "site/data/servers",
            "site",
        ];
        let revisions = watch.json("site/data/servers/notes.json")["revisions"].clone();
        let links = pluck(&revisions, "version url");
        (paths.map(|path| bytes_under(&watch, path)), links)
    };
    let with_versions = |minors| {
        let mut file = growing_releases(&watch, minors);
        // The last release stands for the observed version, so that the newest has all its tools.
        let newest = file["releases"].as_array_mut().unwrap().last_mut().unwrap();
        newest["version"] = json!("1.0.0");
        commit_releases(&watch, &file);
        measure()
    };
    let (half, _) = with_versions(0..30);
    let (_, shallow_links) = with_versions(50..60);
    let (whole, links) = with_versions(0..60);

    // A whole review for each version would give nearly four times the bytes.
    let growth = [0, 1, 2].map(|index| whole[index] / half[index]);
    eprintln!("growth of the comparison, the data file and the site: {growth:.2?}");
    assert!(growth[0] > 1.5, "{growth:?}");
    assert!(growth.iter().all(|factor| *factor < 2.1), "{growth:?}");

    let shallow_links = shallow_links.as_array().unwrap();
    let expected = json!(["0.52.0", "servers/notes/2029.html#v0.52.0"]);
    assert!(shallow_links.contains(&expected));
    for link in shallow_links {
        assert!(links.as_array().unwrap().contains(link), "{link}");
    }
}

#[test]
fn a_long_list_of_servers_is_spread_over_pages() {
    let watch = one_day();
    let path = "observations/2030-01-01.json";
    let mut day = watch.json(path);
    for number in 0..1000 {
        let observation = json!({"fetch_status": "timeout", "tier": null, "previous": null});
        day["runs"][0]["servers"][format!("s{number:03}")] = observation;
    }
    watch.write(path, &day.to_string());
    watch.git(&["commit", "--quiet", "--message=Add servers", path]);
    watch.ok("report").says("1001 servers");

    let rows = |page: &str| watch.read(page).matches(r#"<th scope="row">"#).count();
    assert_eq!(
        ["site/index.html", "site/index-2.html"].map(rows),
        [1000, 1]
    );
    assert!(watch.read("site/index.html").contains("index-2.html"));
    assert!(watch.read("site/search/entries-9.js").contains("s998"));
}
