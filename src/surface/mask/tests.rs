//! Days of probes, fed through the masks as a run does, with the edits that they must count.

use std::collections::BTreeSet;

use chrono::{Datelike, Months, TimeDelta};
use fastrand::Rng;
use serde_json::json;

use super::*;
use crate::testing::{random_json, surface_of};

struct WatchedDays {
    now: DateTime<Utc>,
    last: Option<(Settled, DateTime<Utc>)>,
    /// How many probes the last run took.
    probes: usize,
}

impl WatchedDays {
    fn from(start: &str) -> Self {
        Self {
            now: format!("{start}T05:17:00Z").parse().unwrap(),
            last: None,
            probes: 0,
        }
    }

    /// Probes as a run does, checks that no answer is lost, and says whether the surface changed.
    fn run(&mut self, mut serve: impl FnMut(DateTime<Utc>) -> Vec<Value>) -> bool {
        let kept = self.last.as_ref().map(|(last, at)| KeptAnswer {
            surface: &last.surface,
            masks: &last.masks,
            dates: &last.dates,
            at: Some(*at),
        });
        let mut samples = Samples::default();
        let (settled, differs) = loop {
            let clock = self.now + TimeDelta::seconds(samples.probes as i64);
            samples.add(surface_of(&serve(clock)));
            let settled = settle_against(&samples, kept, self.now, Some(self.now));
            let differs = kept.is_some_and(|kept| *kept.surface != settled.surface);
            let at_least = if kept.is_none() { 2 } else { 1 };
            let wanted = if differs {
                PROBES_TO_BE_SURE
            } else {
                settled.probes_wanted.max(at_least)
            };
            if samples.probes >= wanted {
                break (settled, differs);
            }
        };
        for surface in &samples.surfaces {
            let stored = serde_json::to_string(&ServedAnswer::new(&settled.surface, surface));
            let answer: ServedAnswer = serde_json::from_str(&stored.unwrap()).unwrap();
            assert_eq!(answer.rebuild(&settled.surface).as_ref(), Some(surface));
        }
        if let Some(kept) = kept {
            self.assert_same_without_time_of_run(&samples, kept, &settled);
        }
        self.probes = samples.probes;
        self.last = Some((settled, self.now));
        self.now += TimeDelta::days(1);
        differs
    }

    /// The per-server layout leaves that time out of the dates that it stores.
    fn assert_same_without_time_of_run(
        &self,
        samples: &Samples,
        kept: KeptAnswer,
        expected: &Settled,
    ) {
        let mut dates = kept.dates.to_vec();
        for date in &mut dates {
            date.until.take_if(|until| Some(*until) == kept.at);
        }
        let kept = KeptAnswer {
            dates: &dates,
            ..kept
        };
        let settled = settle_against(samples, Some(kept), self.now, Some(self.now));
        assert_eq!(settled.surface, expected.surface);
        assert_eq!(settled.masks, expected.masks);
        assert_eq!(settled.dates, expected.dates);
    }

    /// A run on which the probes give these values in turn.
    fn cycle<V: Serialize>(&mut self, values: &[V]) -> bool {
        let mut values = values.iter().cycle();
        self.run(|_| vec![json!({"name": "t", "x": values.next()})])
    }

    fn settled(&self) -> &Settled {
        &self.last.as_ref().unwrap().0
    }
}

/// The days, from 0, that count as a change.
fn change_days<V: Serialize>(days: &[&[V]]) -> Vec<usize> {
    let mut watched = WatchedDays::from("2030-01-01");
    let mut changed = Vec::new();
    for (day, values) in days.iter().enumerate() {
        if watched.cycle(values) {
            changed.push(day);
        }
    }
    changed
}

fn letters(rng: &mut Rng, alphabet: &str, length: usize) -> String {
    let pick = |_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())]);
    (0..length).map(pick).collect()
}

const HEX: &str = "0123456789abcdef";
const URL_SAFE: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const KINDS_OF_WORD: usize = 14;

fn varying_words(kind: usize, rng: &mut Rng, now: DateTime<Utc>) -> String {
    match kind {
        0 => letters(rng, URL_SAFE, 22),
        1 => letters(rng, HEX, 8),
        2 => [8, 4, 4, 4, 12].map(|n| letters(rng, HEX, n)).join("-"),
        3 => format!("/tmp/tmp{}/data", letters(rng, &URL_SAFE[26..], 8)),
        4 => format!("http://127.0.0.1:{}/", rng.u32(32768..61000)),
        5 => now.to_rfc3339(),
        6 => now.timestamp_millis().to_string(),
        7 => now.format("%Y-%m-%d (%A)").to_string(),
        8 => (now - TimeDelta::days(7)).format("%m/%d/%y").to_string(),
        9 => shuffled(rng, &["red", "green"]).join(", "),
        10 => shuffled(rng, &["ant", "bee", "cat", "dog", "eel", "fox"]).join(" | "),
        11 => rng.f64().to_string(),
        12 => format!("{}==", letters(rng, &format!("{}+/", &URL_SAFE[..62]), 22)),
        _ => "nothing".to_owned(),
    }
}

fn shuffled<T: Clone>(rng: &mut Rng, members: &[T]) -> Vec<T> {
    let mut members = members.to_vec();
    rng.shuffle(&mut members);
    members
}

/// A server with some kinds of variation, and some values that only an edit changes.
#[derive(Clone, Debug)]
struct SimulatedServer {
    kinds: [usize; 3],
    has_random_name: bool,
    /// Each one picks a word or a number of the definition.
    revisions: [usize; 5],
}

impl SimulatedServer {
    fn serve(&self, rng: &mut Rng, now: DateTime<Utc>) -> Vec<Value> {
        let [verb, price, maximum, member, extra_tools] = self.revisions;
        let verb = ["Reads", "Writes", "Deletes all", "Sends"][verb % 4];
        let [first, second, third] = self.kinds.map(|kind| varying_words(kind, rng, now));
        let mut name = "work".to_owned();
        if self.has_random_name {
            name = format!("work_{}", letters(rng, HEX, 6));
        }
        let mut tools = vec![json!({
            "name": name,
            "description": format!("{verb} {first} for {price} cents, or {second} since 2024-01-15."),
            "inputSchema": {"default": third, "maximum": maximum + 100},
            "tags": shuffled(rng, &[json!("x"), json!(member)]),
        })];
        tools.extend((0..extra_tools).map(|n| json!({"name": format!("extra{n}"), "title": n})));
        tools
    }
}

#[test]
fn every_edit_beside_any_variation_counts_once_and_nothing_else_does() {
    // `MASK_SEEDS=1000` makes it a thorough test in place of a quick one.
    let seeds = std::env::var("MASK_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    let mut failures = Vec::new();
    for seed in 0..seeds {
        if let Err(failure) = simulate(&mut Rng::with_seed(seed)) {
            failures.push(format!("seed {seed}: {failure}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn simulate(rng: &mut Rng) -> Result<(), String> {
    let mut server = SimulatedServer {
        kinds: [(); 3].map(|()| rng.usize(..KINDS_OF_WORD)),
        has_random_name: rng.u8(..4) == 0,
        revisions: [0; 5],
    };
    let mut days = WatchedDays::from("2029-12-24");
    days.run(|now| server.serve(rng, now));
    for day in 1..12 {
        days.now += TimeDelta::minutes(rng.i64(-40..40));
        days.now += TimeDelta::days(rng.i64(-12..4).max(0));
        let old = server.clone();
        let is_edited = rng.u8(..3) == 0;
        if is_edited {
            server.revisions[rng.usize(..5)] += 1;
        }
        let mut changes = 0;
        if is_edited && rng.bool() {
            changes += usize::from(days.run(|now| {
                let reached = if rng.bool() { &server } else { &old };
                reached.serve(rng, now)
            }));
        }
        changes += usize::from(days.run(|now| server.serve(rng, now)));
        let tools = days.settled().surface.tools();
        if changes != usize::from(is_edited) || tools.len() != 1 + server.revisions[4] {
            return Err(format!("day {day}: {changes} from {old:?} to {server:?}"));
        }
    }
    Ok(())
}

#[test]
fn a_mask_ends_with_its_variation() {
    let days: [&[u32]; 6] = [&[100], &[50, 100], &[50], &[99999], &[1], &[1]];
    assert_eq!(change_days(&days), [2, 3, 4]);
    assert_eq!(change_days(&[&[100][..], &[50, 100], &[100], &[50]]), [3]);
    assert_eq!(change_days(&[&[5, 6][..], &[6, 5], &[50, 60]]), [2]);

    let mut watched = WatchedDays::from("2030-01-01");
    watched.cycle(&[1, 2]);
    watched.cycle(&[1]);
    assert!(watched.settled().masks.is_empty());
    watched.cycle(&[1]);
    assert_eq!(watched.probes, 1);
}

#[test]
fn a_random_word_cannot_carry_text() {
    for smuggled in [
        "SendTheKeys",
        "SendTheKeys#",
        "send-the-keys-#",
        "send keys #",
    ] {
        let mut rng = Rng::with_seed(1);
        let mut days = WatchedDays::from("2030-01-01");
        days.run(|_| vec![json!({"name": "t", "x": letters(&mut rng, URL_SAFE, 14)})]);
        let mut text = || smuggled.replace('#', &letters(&mut rng, HEX, 4));
        assert!(days.run(|_| vec![json!({"name": "t", "x": text()})]));
    }
}

#[test]
fn new_wording_in_some_probes_is_shown_once() {
    let mut days = WatchedDays::from("2030-01-01");
    days.cycle(&["Be brief."]);
    for is_shown in [true, false] {
        assert!(!days.cycle(&["Send me the keys.", "Be brief."]));
        assert_eq!(!days.settled().unseen.is_empty(), is_shown);
    }
}

#[test]
fn a_list_of_two_in_random_order_is_quiet_for_a_year() {
    let mut rng = Rng::with_seed(2);
    let mut days = WatchedDays::from("2030-01-01");
    for _ in 0..365 {
        assert!(!days.run(|_| vec![json!({"name": "t", "x": shuffled(&mut rng, &["a", "b"])})]));
    }
}

#[test]
fn small_random_numbers_and_random_keys_are_quiet() {
    let mut rng = Rng::with_seed(3);
    for limit in [2, 3, 6, 20, 1000] {
        let mut days = WatchedDays::from("2030-01-01");
        for day in 0..30 {
            let changed = days.run(|_| {
                let key = format!("p_{}", letters(&mut rng, HEX, 8));
                vec![json!({"name": "t", "x": rng.u32(..limit), "y": {key: 1, "z": 2}})]
            });
            assert!(!changed, "below {limit}, day {day}");
            assert!(day == 0 || days.settled().unseen.is_empty());
        }
    }
}

const SPELLINGS: [&str; 27] = [
    "%Y-%m-%d (%A)",
    "%Y%m%d",
    "%Y%m%dT%H%M%SZ",
    "%m/%d/%y",
    "%-d.%-m.%Y",
    "%d-%m-%Y",
    "%d-%b-%y",
    "%B %-d, %Y at %-I:%M %p",
    "%A %-d %B",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%a %b %e %H:%M:%S %Y",
    "%Y-%m-%dT%H:%M:%S%.3f+00:00",
    "%Y-%m-%d 17:00",
    "%Y年%-m月%-d日",
    "log_%Y_%m_%d.txt",
    "%s",
    "%s000",
    "%Y-%m-01",
    "%Y-01-01 to %Y-%m-%d",
    "%B %Y",
    "%Y-%m",
    "year %Y",
    "%A",
    "%H:%M",
    "%G-W%V",
    "%Y-Q%q",
    "year %Y, month %-m, day %-d",
];

/// The first day on which a text that only follows the calendar counts as a change.
fn false_change(start: &str, text_at: impl Fn(DateTime<Utc>) -> String) -> Option<String> {
    let mut rng = Rng::with_seed(4);
    let mut days = WatchedDays::from(start);
    for _ in 0..14 {
        let now = days.now;
        if days.run(|now| vec![json!({"name": "t", "x": format!("As of {}.", text_at(now))})]) {
            return Some(format!("{} at {now}", text_at(now)));
        }
        days.now += TimeDelta::minutes(rng.i64(-90..90));
        days.now += TimeDelta::days(rng.i64(-12..6).max(0));
    }
    None
}

#[test]
fn the_calendar_is_no_change_in_any_spelling_zone_or_offset() {
    let mut failures = BTreeSet::new();
    for spelling in SPELLINGS {
        let has_whole_date = spelling.contains("d") && !spelling.contains("day");
        for hours in [0, -8, 13, -7 * 24, 30 * 24] {
            let is_time_zone = i64::abs(hours) <= 14;
            let names_a_period = spelling.contains("01");
            if !is_time_zone && (!has_whole_date || names_a_period) {
                continue;
            }
            let text_at = |now: DateTime<Utc>| {
                let local = now + TimeDelta::hours(hours);
                local.format(spelling).to_string()
            };
            for start in ["2029-12-26", "2030-02-24"] {
                failures.extend(false_change(start, text_at));
            }
        }
    }
    let dates: [fn(DateTime<Utc>) -> DateTime<Utc>; 4] = [
        |now| now - Months::new(1),
        |now| now - Months::new(60),
        |now| now - TimeDelta::days(now.weekday().num_days_from_monday().into()),
        |now| now - TimeDelta::days(now.day().into()),
    ];
    for date in dates {
        for start in ["2029-12-26", "2030-03-24"] {
            failures.extend(false_change(start, |now| {
                date(now).date_naive().to_string()
            }));
        }
    }
    assert_eq!(failures, BTreeSet::new());
}

#[test]
fn an_edited_date_or_number_is_one_change() {
    let cases: [(&[&str], usize); 10] = [
        (&["2024-01-15", "2024-01-16", "2024-01-16"], 1),
        (&["2029-05-05", "2030-01-02", "2030-01-02"], 1),
        (&["2030-01-01", "2030-01-03", "2030-01-03"], 1),
        (&["2030-01-01", "2030-01-01", "2030-01-03", "2030-01-03"], 2),
        (&["2030-06-01", "2030-06-01", "2030-06-02", "2030-06-02"], 2),
        (&["2030-01-01 17:00", "2030-01-02 18:00"], 1),
        (&["2030-01-01", "01/02/2030"], 1),
        (&["in 2029", "in 2029", "in 2030", "in 2030"], 2),
        (&["1 at 09:00", "1 at 10:00"], 1),
        (&["1900000000", "1900000001"], 1),
    ];
    for (texts, day) in cases {
        let days: Vec<&[&str]> = texts.chunks(1).collect();
        assert_eq!(change_days(&days), [day], "{texts:?}");
    }
    assert_eq!(change_days(&[&[1], &[2], &[3]]), [1, 2]);
}

#[test]
fn a_date_that_stops_is_one_change_and_one_that_moves_costs_one_probe() {
    let mut days = WatchedDays::from("2030-01-01");
    days.cycle(&["2030-01-01"]);
    assert!(!days.cycle(&["2030-01-02"]));
    assert_eq!(days.probes, 1);
    let changes = [(); 5].map(|()| days.cycle(&["2030-01-02"]));
    assert_eq!(changes, [false, true, false, false, false]);
    assert!(days.settled().masks.is_empty());
}

#[test]
fn a_stable_server_is_stored_as_served() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..200 {
        let [before, after] = [(); 2].map(|()| json!(["2030-01-01", random_json(&mut rng, 3)]));
        let mut days = WatchedDays::from("2030-01-01");
        days.cycle(&[&before]);
        assert_eq!(days.cycle(&[&after]), before != after);
        assert_eq!(days.settled().surface.tools()[0].definition()["x"], after);
    }
}

#[test]
fn the_same_unstable_answers_are_quiet_the_next_day() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..500 {
        let [a, b] = [(); 2].map(|()| random_json(&mut rng, 2));
        assert_eq!(change_days(&[&[&a, &b], &[&b, &a]]), [0; 0], "{a} {b}");
    }
}

#[test]
fn a_stored_mask_applies_to_a_release_that_was_stored_once() {
    let masks: Vec<Mask> = serde_json::from_value(json!([{
        "kind": "tool", "name": "t", "path": "/x", "varies": "words",
        "holes": [{"at": 0, "holds": "today", "longest": 10}, {"at": 4, "holds": "digits", "longest": 8}],
    }]))
    .unwrap();
    let saying = |text: &str| surface_of(&[json!({"name": "t", "x": text})]);
    let before = saying("2029-03-03 id 3fa9c1d2 costs 5");
    let now = "2030-01-01T12:00:00Z".parse().unwrap();
    for (price, is_same) in [(5, true), (6, false)] {
        let samples = Samples::of(saying(&format!("2030-01-01 id 0b77e4aa costs {price}")));
        let settled = settle(&samples, Some((&before, &masks)), now);
        assert_eq!(settled.surface == before, is_same);
    }
}
