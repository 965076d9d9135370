//! Invented histories. A few days are really recorded, and the rest are written as files.

use std::ops::Range;

use chrono::{Days, NaiveDate};
use serde_json::{Value, json};

use crate::support::{Watch, saying, tool};

const HOSTILE_MARKUP: &str =
    "<script>ran=1</script><img src=x onerror=ran=1> **bold** [link](x) ]]></content>";
/// A server's name that needs escaping in a page, in a link and in a path.
pub const ODD_NAME: &str = "a/<b>&%41\"";
const LAST_DAY: u64 = 1096;

/// The days on which `notes` changes, with its version and the cause that is put on record.
const CHANGE_DAYS: [(u64, &str, &str); 5] = [
    (40, "1.1.0", "release"),
    (400, "1.1.0", "dependency"),
    (600, "1.1.0", "hosted"),
    (800, "1.2.0", "config"),
    (LAST_DAY, "2.0.0", "release"),
];
/// The last of those days also changes a tool of each of these names, for that cause.
const OTHER_CAUSES: [&str; 4] = ["unexplained", "unwatched", "environment", "unstable"];

/// A long description, of which only the middle differs.
fn manual(middle: &str) -> Value {
    let filler = "Unquestionably straightforward documentation paragraphs. ".repeat(12);
    tool("manual", &format!("{filler}It {middle} things. {filler}"))
}

/// What `notes` serves after this many of its change days.
fn notes_state(changes: usize) -> Value {
    let colours = ["red", "green", "teal", "amber", "violet", "indigo"];
    let mut search = tool("search", &format!("Finds {} notes.", colours[changes]));
    search["inputSchema"]["properties"] = json!({"query": {"type": "string"}});
    let is_last = changes == CHANGE_DAYS.len();
    if is_last {
        search["inputSchema"]["required"] = json!(["query"]);
    }
    let mut tools = vec![
        search,
        manual(if changes > 1 { "explains" } else { "lists" }),
    ];
    tools.push(tool(
        if is_last { "read_note" } else { "get_note" },
        "Gets one note.",
    ));
    let mood = if is_last { "Loudly" } else { "Quietly" };
    tools.extend(OTHER_CAUSES.map(|name| tool(name, &format!("{mood} shows {name}."))));
    let version = changes
        .checked_sub(1)
        .map_or("1.0.0", |it| CHANGE_DAYS[it].1);
    json!({"version": version, "tools": tools})
}

/// Markup and invisible characters, wherever a server can put them.
pub fn hostile_state() -> Value {
    let long_word = "w".repeat(300);
    let description = format!("{HOSTILE_MARKUP}\nsafe\u{202e}txt.exe\u{0}{long_word}");
    let tools = [
        tool("t", &description),
        tool("<strong>\u{2067}#/\"", "Adds."),
        tool("__proto__", "One of two."),
        tool("__proto__", "The other of two."),
    ];
    json!({"version": "<iframe>\u{1b}'$(x)", "instructions": HOSTILE_MARKUP, "tools": tools})
}

/// From 2030 to 2032, with a record of every day.
///
/// - `notes` has a change of every cause, and a reconstructed 2029.
/// - `calm` has a release every 30 days, which changes nothing.
/// - [`ODD_NAME`] turns hostile on the last day.
/// - `wide` has more tools than one page holds, and `off` is disabled.
pub fn three_years() -> Watch {
    let mut watch = Watch::new();
    watch.serve("notes", notes_state(0));
    watch.serve("calm", json!({"tools": [tool("clock", "Tells the time.")]}));
    watch.edit("calm", "watch", json!({"tier": "reference"}));
    let many = (0..205).map(|number| tool(&format!("part_{number:03}"), "Is a part."));
    watch.serve("wide", json!({"tools": many.collect::<Vec<_>>()}));
    watch.list("off", json!({"command": "off", "disabled": true}));
    let entry = watch.mock("odd", &saying(""));
    watch.list(ODD_NAME, entry);
    watch.edit(ODD_NAME, "watch", json!({"tier": "<em>tier"}));
    watch.baseline();

    for (index, (day, ..)) in CHANGE_DAYS.into_iter().enumerate() {
        watch.day = day;
        watch.serve("notes", notes_state(index + 1));
        if day == LAST_DAY {
            watch.mock("odd", &hostile_state());
        }
        watch.check();
    }
    write_every_day(&watch);
    let mut releases = growing_releases(&watch, 0..24);
    add_reconstructed_days(&watch, &mut releases);
    commit_releases(&watch, &releases);
    watch
}

fn date_of(day: u64) -> NaiveDate {
    NaiveDate::from_ymd_opt(2029, 12, 31).unwrap() + Days::new(day)
}

/// Repeats each recorded day until the next, and puts the wanted causes on record.
fn write_every_day(watch: &Watch) {
    let path = |day| format!("observations/{}.json", date_of(day));
    let mut file = watch.json(&path(1));
    for day in 2..=LAST_DAY {
        if let Some((.., cause)) = CHANGE_DAYS.iter().find(|it| it.0 == day) {
            file = watch.json(&path(day));
            for change in file["runs"][0]["changes"].as_array_mut().unwrap() {
                let own_cause = OTHER_CAUSES.iter().find(|name| change["name"] == **name);
                change["cause"] = json!(own_cause.unwrap_or(cause));
            }
        } else {
            make_quiet(&mut file, day);
        }
        let calm = &mut file["runs"][0]["servers"]["calm"];
        let version_on = |day: u64| format!("1.{}.0", day / 30);
        calm["version"] = json!(version_on(day));
        if day % 30 == 0 {
            calm["moved"] = json!({"release": [version_on(day - 1), version_on(day)]});
        }
        watch.write(&path(day), &file.to_string());
    }
}

fn make_quiet(file: &mut Value, day: u64) {
    file["date"] = json!(date_of(day));
    let run = &mut file["runs"][0];
    run["id"] = json!(format!("quiet-{day}"));
    run["changes"] = json!([]);
    run["alarms"] = json!([]);
    for observation in run["servers"].as_object_mut().unwrap().values_mut() {
        observation["moved"] = json!({});
        observation["unadopted"] = json!(false);
    }
}

fn made_up_digest(number: usize) -> String {
    format!("sha256:{number:064x}")
}

fn write_release_surface(watch: &Watch, number: usize, tools: &[Value]) -> String {
    let mut surface = json!({"format": 1, "covers": ["tools"], "tools": {}});
    for tool in tools {
        surface["tools"][tool["name"].as_str().unwrap()] = json!({"definition": tool});
    }
    let path = format!("releases/notes/{number:064x}.json");
    watch.write(&path, &surface.to_string());
    made_up_digest(number)
}

/// Release 0.MINOR.0 of `notes`, with these tools. Without any, it crashed.
pub fn release(watch: &Watch, minor: usize, published: NaiveDate, tools: &[Value]) -> Value {
    let findings = watch.json("findings/2030-01-01.json");
    let mut release = json!({
        "version": format!("0.{minor}.0"),
        "follows": minor.checked_sub(1).map(|before| format!("0.{before}.0")),
        "published": format!("{published}T00:00:00Z"),
        "dependencies_as_of": format!("{published}T00:00:00Z"),
        "probed": "2030-01-01",
        "capture": findings["runs"][0]["servers"]["notes"]["capture"],
        "fetch_status": "crashed",
    });
    // A crash says something about a release only if its package was installed.
    release["capture"]["package"] = json!({
        "ecosystem": "npm",
        "name": "notes",
        "version": format!("0.{minor}.0"),
        "integrity": format!("sha512-{minor}"),
        "installer": "npm 11.19.1",
    });
    if !tools.is_empty() {
        release["fetch_status"] = json!("ok");
        release["surface"] = json!(write_release_surface(watch, minor, tools));
    }
    release
}

pub fn releases_file(releases: Vec<Value>) -> Value {
    json!({"format": 1, "reconstructed": true, "server": "notes", "releases": releases})
}

/// Each even release adds a tool, and rewords the one before it. The odd ones change nothing.
fn growing_tools(minor: usize) -> Vec<Value> {
    let newest = minor / 2;
    let mut tools = vec![tool("search", "Finds notes.")];
    for number in 0..=newest {
        let state = if number == newest { "new" } else { "settled" };
        let description = format!("Gets the {state} item number {number} from its own shelf.");
        tools.push(tool(&format!("get_item_{number}"), &description));
    }
    tools
}

/// A release every five days from the start of 2029. Release 0.5.0 crashed.
pub fn growing_releases(watch: &Watch, minors: Range<usize>) -> Value {
    let first_date = NaiveDate::from_ymd_opt(2029, 1, 1).unwrap();
    let mut releases = Vec::new();
    for minor in minors {
        let tools = if minor == 5 {
            Vec::new()
        } else {
            growing_tools(minor)
        };
        let published = first_date + Days::new(5 * minor as u64);
        releases.push(release(watch, minor, published, &tools));
    }
    releases_file(releases)
}

/// December 2029, on whose 20th a dependency changes what release 0.23.0 serves.
fn add_reconstructed_days(watch: &Watch, file: &mut Value) {
    let mut tools = growing_tools(23);
    tools[0] = tool("search", "Finds notes through the upgraded parser.");
    write_release_surface(watch, 1000, &tools);
    let probes = [(1, 23), (19, 23), (20, 1000), (31, 1000)].map(|(day, surface)| {
        json!({
            "date": format!("2029-12-{day:02}"), "version": "0.23.0", "reason": "bisection",
            "dependencies": made_up_digest(surface), "surface": made_up_digest(surface),
            "outcome": "served", "fetch_status": "ok", "starts": 1, "probed": "2030-01-01",
        })
    });
    file["daily"] = json!([{
        "entry": file["releases"][0]["capture"]["entry"], "ecosystem": "npm", "tier": null,
        "from": "2029-12-01", "until": "2029-12-31",
        "picks": [{"from": "2029-12-01", "version": "0.23.0"}],
        "probes": probes,
        "attributions": [{
            "date": "2029-12-20", "version": "0.23.0", "confirmed": true,
            "before": made_up_digest(23), "after": made_up_digest(1000),
            "moved": [{"name": "parser", "from": "3.0.0", "to": "4.0.0"}],
        }],
    }]);
}

/// Commits the file, with the surfaces and the days that were written for it.
pub fn commit_releases(watch: &Watch, file: &Value) {
    watch.write("releases/notes.json", &file.to_string());
    watch.git(&["add", "releases", "observations"]);
    watch.git(&["commit", "--quiet", "--message=Add releases"]);
}
