//! What is stored of past days, and what is made of a run that is half done or goes wrong.

use serde_json::{Value, json};

use super::Ecosystem::{self, Pypi};
use super::{columns, on};
use crate::support::{Registry, Watch, pick, pluck, pypi_package};

const FILE: &str = "releases/s.json";

/// It is 2030-04-01, and `s` has been out since 2030-01-20.
fn watch_of(ecosystem: Ecosystem, later_releases: Vec<Value>) -> (Watch, Registry) {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    for package in ecosystem.beginnings().into_iter().chain(later_releases) {
        registry.publish(package);
    }
    watch.list("s", ecosystem.entry("server"));
    watch.day = 91;
    (watch, registry)
}

fn figures(watch: &Watch, fields: &str) -> Value {
    let analysis = watch.ok("analyse --reconstructed --format json").json();
    pick(&analysis, fields)
}

fn commit_edit(watch: &Watch, edit: impl FnOnce(&mut Value)) {
    let mut file = watch.json(FILE);
    edit(&mut file["daily"][0]);
    watch.write(FILE, &file.to_string());
    watch.git(&["commit", "--quiet", "--all", "--message", "Edit"]);
}

#[test]
fn a_change_is_bisected_to_its_day_and_a_half_done_run_counts_only_what_is_settled() {
    let late_words = on("2030-03-10", Pypi.library("words", "1.1.0", "Late."));
    let (watch, _registry) = watch_of(Pypi, vec![late_words]);
    watch.ok("backfill s --daily --commit");
    let fields = "change_days observed_days coverage/days coverage/pending";
    assert_eq!(figures(&watch, fields), json!([1, 70, 71, 0]));

    let whole = watch.json(FILE);
    let record = &whole["daily"][0];
    assert_eq!(
        pluck(&record["probes"], "date reason reused"),
        json!([
            ["2030-01-20", "first_day", true],
            ["2030-02-01", "monthly", true],
            ["2030-03-01", "monthly", true],
            ["2030-03-08", "bisection", true],
            ["2030-03-09", "bisection", true],
            ["2030-03-10", "bisection", null],
            ["2030-03-12", "bisection", true],
            ["2030-03-16", "bisection", true],
            ["2030-03-31", "last_day", null],
        ])
    );
    let installs = watch.root.path().join("cache/installs");
    assert_eq!(std::fs::read_dir(installs).unwrap().count(), 0);

    // As if it had been stopped just after it saw that the last day differs.
    commit_edit(&watch, |record| {
        let probes = record["probes"].as_array_mut().unwrap();
        probes.retain(|probe| probe["reason"] != "bisection");
        record["attributions"] = json!([]);
    });
    assert_eq!(figures(&watch, fields), json!([0, 40, 71, 29]));
    watch.ok("verify");

    watch.ok("backfill s --daily --commit");
    assert_eq!(watch.json(FILE), whole);
    watch
        .ok("analyse --reconstructed --by-month --by-ecosystem")
        .says("Reconstructed, not observed")
        .says("no release      100.0%");
    assert_eq!(
        columns(
            &watch,
            "--reconstructed --rows month",
            "month observed_days change_days tools"
        ),
        ["2030-01 11 0 2", "2030-02 28 0 2", "2030-03 31 1 2"]
    );

    commit_edit(&watch, |record| {
        record["probes"][1]["outcome"] = "unavailable".into()
    });
    watch
        .exits(2, "verify")
        .says("has a probe of 2030-02-01 that has an outcome which its status or surface");
}

#[test]
fn a_file_that_the_registry_lacks_is_not_a_release_that_stopped_starting() {
    let noise = |date, version| on(date, Pypi.library("noise", version, ""));
    let mut lost = noise("2030-02-25", "1.1.0");
    lost["lost"] = true.into();
    let (watch, mut registry) = watch_of(Pypi, vec![lost, noise("2030-03-03", "1.2.0")]);
    watch
        .ok("backfill s --daily --commit")
        .says("6 could not be reconstructed");
    let fields = "observed_days availability/count availability/of coverage/inconclusive";
    // The day after them has no day before it to compare with.
    assert_eq!(figures(&watch, fields), json!([63, 63, 63, 6]));
    assert!(!watch.read(FILE).contains("127.0.0.1"));

    registry.publish(noise("2030-02-25", "1.1.0"));
    watch.ok("backfill s --daily --retry --commit");
    assert_eq!(figures(&watch, fields), json!([70, 70, 70, 0]));
}

#[test]
fn what_varies_and_the_real_date_are_never_a_change() {
    let start = "import uuid\n\
        today = open(args[0]).read()\n\
        tools = [dict(name='t', description=f'Today is {today}. Session {uuid.uuid4().hex}.')]";
    let varying =
        |version| pypi_package("server", version, start, json!({"dependencies": ["noise"]}));
    let later = vec![
        on("2030-01-20", varying("1.0.0")),
        on("2030-02-10", Pypi.library("noise", "1.1.0", "")),
        on("2030-03-10", varying("1.0.1")),
    ];
    let (mut watch, _registry) = watch_of(Pypi, later);
    let clock = watch.root.path().join("today");
    let entry = json!({"command": "uvx", "args": ["server", clock], "watch": {"mounts": [clock]}});
    watch.list("s", entry);

    for (day, until) in [(91, "2030-02-05"), (95, "2030-03-31")] {
        watch.day = day;
        std::fs::write(&clock, watch.date()).unwrap();
        watch.ok(&format!("backfill s --daily --until {until} --commit"));
    }
    assert_eq!(
        figures(
            &watch,
            "observed_days changes steps/changed/of steps/changed/count"
        ),
        json!([70, 0, 1, 0])
    );
}

#[test]
fn weekly_samples_are_in_no_rate_and_gaps_are_counted_apart() {
    let later = vec![
        on("2030-02-06", Pypi.server("1.0.1", "Two.")),
        on("2030-03-06", Pypi.server("1.0.4", "Three.")),
    ];
    let (watch, _registry) = watch_of(Pypi, later);
    watch.ok("backfill s --daily --weekly-above 1 --commit");
    assert_eq!(
        figures(
            &watch,
            "observed_days changes changes_outside_observed_days coverage/sampled"
        ),
        json!([0, 2, 2, 71])
    );

    watch
        .ok("backfill s --daily --commit")
        .says("the registry lacks at least 2 releases");
    let fields = "change_days observed_days without_gaps/count without_gaps/of \
        steps/changed/of steps/without_gaps/changed/of";
    assert_eq!(figures(&watch, fields), json!([2, 70, 1, 42, 2, 1]));
}

#[test]
fn another_entry_gets_a_record_of_its_own_and_bad_dates_are_refused() {
    let (mut watch, _registry) = watch_of(Pypi, Vec::new());
    watch
        .exits(2, "backfill s --daily --until 2030-04-01")
        .says("The last day that can be reconstructed is 2030-03-31");
    watch
        .exits(
            2,
            "backfill s --daily --since 2030-03-02 --until 2030-03-01",
        )
        .says("is after the last day");
    watch
        .exits(2, "backfill s --daily --until 2030-01-05")
        .says("s: it has no release by 2030-01-05");

    watch.ok("backfill s --daily --since 2030-03-20 --commit");
    watch.edit("s", "env", json!({"MODE": "other"}));
    watch.ok("backfill s --daily --since 2030-03-25 --commit");
    assert_eq!(
        pluck(&watch.json(FILE)["daily"], "from probes/0/reused"),
        json!([["2030-03-20", true], ["2030-03-25", null]])
    );
    assert_eq!(figures(&watch, "observed_days"), json!([6]));
}
