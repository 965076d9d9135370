//! A daily `check` follows a registry as it publishes. Afterwards, the same days are reconstructed.

use serde_json::{Value, json};

use super::{Ecosystem, columns, on};
use crate::support::{Registry, Watch, pick, pluck};

/// 2030-01-27 and 2030-02-06.
const FIRST_DAY: u64 = 27;
const LAST_DAY: u64 = 37;

fn later_releases(ecosystem: Ecosystem) -> Vec<Value> {
    let library = |name, version, text| ecosystem.library(name, version, text);
    let mut backport = ecosystem.server("1.0.1", "One, mended.");
    backport["untagged"] = true.into();
    vec![
        on("2030-01-28", library("words", "1.1.0", "Late.")),
        on("2030-01-28", library("noise", "1.1.0", "")),
        on("2030-01-30", ecosystem.server("2.0.0", "Two.")),
        on("2030-01-31", backport),
        on("2030-02-01", library("core", "1.1.0", "broken")),
        on("2030-02-01", library("noise", "1.2.0", "")),
        on("2030-02-03", library("core", "1.2.0", "fine")),
        on("2030-02-05", ecosystem.server("2.1.0", "Two and a bit.")),
        on("2030-02-05", library("words", "1.2.0", "Last.")),
    ]
}

fn check_daily_then_reconstruct(ecosystem: Ecosystem) -> Watch {
    let mut watch = Watch::new();
    let mut registry = Registry::start(&mut watch);
    let (pinned, range) = match ecosystem {
        Ecosystem::Npm => ("server@1.0.0", "server@^1"),
        Ecosystem::Pypi => ("server==1.0.0", "server<2"),
    };
    for (name, requirement) in [("open", "server"), ("pinned", pinned), ("range", range)] {
        watch.list(name, ecosystem.entry(requirement));
    }
    for package in ecosystem.beginnings() {
        registry.publish(package);
    }

    let releases = later_releases(ecosystem);
    for day in FIRST_DAY..=LAST_DAY {
        watch.day = day;
        let date = watch.date();
        for package in releases.iter().filter(|it| it["published"] == date) {
            registry.publish(package.clone());
        }
        watch.set_env("DRIFTLOG_NOW", format!("{date}T23:59:59Z"));
        if day == FIRST_DAY {
            watch.baseline();
        } else {
            watch.check();
        }
    }

    // Neither may reach back into the days before it.
    registry.publish(on(
        "2030-02-07",
        ecosystem.library("words", "1.3.0", "Next."),
    ));
    registry.publish(on("2030-02-07", ecosystem.server("3.0.0", "Three.")));
    watch.set_env("DRIFTLOG_NOW", "2030-02-09T05:00:00Z");
    watch.ok("backfill --all --daily --since 2030-01-27 --until 2030-02-06 --commit");
    watch
}

fn assert_equals_the_checks(watch: &Watch) {
    let day = "server date version fetch_status state changed changes follows_answer releases";
    let change = "server date from_version version name op rules impacts cause in_rate";
    let figures = "server observed_days change_days changes rate availability releases \
        releases_with_changes median_valid_days pinned_median_days change_days_without_release";
    for (rows, names) in [
        ("day", day),
        ("change", change),
        ("edit", "server date name path before after"),
        ("server", figures),
        ("size", "server date version tools tokens"),
    ] {
        let observed = columns(watch, &format!("--rows {rows}"), names);
        let reconstructed = columns(watch, &format!("--reconstructed --rows {rows}"), names);
        assert!(observed.len() >= 3, "{rows}");
        assert_eq!(reconstructed, observed, "{rows}");
    }
}

fn assert_names_the_causes(watch: &Watch) {
    let names = "server date name cause dependency dependency_confirmed";
    assert_eq!(
        columns(watch, "--reconstructed --rows change", names),
        [
            "open 2030-01-28 t dependency words TRUE",
            "open 2030-01-30 u release",
            "open 2030-02-05 t dependency words TRUE",
            "open 2030-02-05 u release",
            "pinned 2030-01-28 t dependency words TRUE",
            "pinned 2030-02-05 t dependency words TRUE",
            "range 2030-01-28 t dependency words TRUE",
            "range 2030-01-31 u release",
            "range 2030-02-05 t dependency words TRUE",
        ]
    );
    let summary = watch.ok("backfill open --last 0 --format json").json();
    let package = &summary["servers"]["open"];
    assert_eq!(
        pluck(
            &package["events"],
            "date event attribution/moved/0/name attribution/moved/1"
        ),
        json!([
            ["2030-01-28", "changed", "words", null],
            ["2030-02-01", "stopped", "core", null],
            ["2030-02-03", "resumed", "core", null],
            ["2030-02-05", "changed", "words", null],
        ])
    );
    assert_eq!(
        pick(package, "side_releases days/unavailable days/pending"),
        json!([["1.0.1"], 2, 0])
    );
    watch
        .ok("backfill open --last 0")
        .says("stopped starting; core 1.0.0 -> 1.1.0; exit status 3");
}

/// A dependency's change is in no step, and neither is the side release.
fn assert_agrees_on_steps(watch: &Watch) {
    let expected = json!([["1.0.0", "2.0.0"], ["2.0.0", "2.1.0"]]);
    let summary = watch.ok("backfill open --last 0 --format json").json();
    assert_eq!(
        pluck(&summary["servers"]["open"]["steps"], "from to"),
        expected
    );

    let mut logged = watch.ok("log open --format json").json()["revisions"].take();
    let revisions = logged.as_array_mut().unwrap();
    revisions.retain(|revision| revision["reconstructed"] == true && revision["step"] == true);
    revisions.reverse();
    assert_eq!(pluck(&logged, "from_version version"), expected);

    let names = "server from_version version step changes";
    for source in ["--reconstructed --rows release", "--rows release"] {
        let mut steps = columns(watch, source, names);
        steps.retain(|step| step.starts_with("open"));
        assert_eq!(
            steps,
            ["open 1.0.0 2.0.0 major 1", "open 2.0.0 2.1.0 minor 1"]
        );
    }
    watch
        .ok("log open")
        .says("open 1.0.0: 1 change (reconstructed; no release: words 1.0.0 -> 1.1.0)")
        .says("2.0.0 -> 1.0.1: 1 change (reconstructed; no step: a side release)");
}

fn assert_reconstruction_is_right(ecosystem: Ecosystem) {
    let watch = check_daily_then_reconstruct(ecosystem);
    assert_equals_the_checks(&watch);
    assert_names_the_causes(&watch);
    assert_agrees_on_steps(&watch);
    watch.ok("verify");
    watch.ok("analyse").says("analyse --reconstructed");
}

#[test]
fn npm_days_are_reconstructed_as_they_were_checked() {
    assert_reconstruction_is_right(Ecosystem::Npm);
}

#[test]
fn pypi_days_are_reconstructed_as_they_were_checked() {
    assert_reconstruction_is_right(Ecosystem::Pypi);
}
