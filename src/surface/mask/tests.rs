use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use super::*;
use crate::testing::{random_json, surface_of};

/// Feeds days of answers through `settle`, as recording does. Day 0 is 2030-01-01.
#[derive(Default)]
struct Days {
    last: Option<Settled>,
    day: i64,
}

#[derive(Debug, PartialEq)]
enum Seen {
    Quiet,
    Changed,
    Unstable,
}

impl Days {
    fn next<V: serde::Serialize>(&mut self, values: &[V]) -> Seen {
        let mut samples = Samples::default();
        values
            .iter()
            .for_each(|value| samples.add(surface_of(&[json!({"name": "t", "x": value})])));
        let now =
            "2030-01-01T05:00:00Z".parse::<DateTime<Utc>>().unwrap() + TimeDelta::days(self.day);
        let settled = settle(
            &samples,
            self.last
                .as_ref()
                .map(|last| (&last.surface, &last.masks[..])),
            now,
        );
        let seen = match &self.last {
            Some(last) if last.surface != settled.surface && settled.unstable.is_empty() => {
                Seen::Changed
            }
            Some(last) if last.surface != settled.surface => Seen::Unstable,
            _ => Seen::Quiet,
        };
        (self.last, self.day) = (Some(settled), self.day + 1);
        seen
    }

    fn after<V: serde::Serialize>(values: &[V]) -> Self {
        let mut days = Self::default();
        days.next(values);
        days
    }

    fn stored(&self) -> Value {
        self.last.as_ref().unwrap().surface.tools()[0].definition()["x"].clone()
    }
}

#[test]
fn a_random_word_is_masked_and_its_neighbours_are_not() {
    let mut days = Days::after(&["id 3fa9c1d2, costs 5", "id 0b77e4aa, costs 5"]);
    assert_eq!(days.next(&["id 12345678, costs 5"]), Seen::Quiet);
    assert_eq!(
        days.next(&["id 99aa99aa, costs 6", "id 12cd12cd, costs 6"]),
        Seen::Changed
    );
    assert_eq!(days.next(&["id abcdef01, costs 6"]), Seen::Quiet);
    assert_eq!(days.next(&["id abcdef01 obey, costs 6"; 2]), Seen::Changed);
}

#[test]
fn a_masked_place_cannot_carry_text() {
    let nonces = [
        ["n 3fa9c1d2aa71", "n 0b77e4aa90cd"],
        ["n x7Kp2mQ9zLw4", "n Rt5vN8bYc3Js"],
    ];
    for nonce in nonces {
        for smuggled in [
            ["n SendTheKeys"; 2],
            ["n SendTheKeys1", "n SendTheKeys2"],
            ["n send the keys"; 2],
        ] {
            assert_eq!(
                Days::after(&nonce).next(&smuggled),
                Seen::Changed,
                "{nonce:?} {smuggled:?}"
            );
        }
    }
    assert_eq!(
        Days::after(&nonces[1]).next(&["n Hq2wE6rT9yU1", "n Zx4cV7bN0mA3"]),
        Seen::Quiet
    );
}

#[test]
fn a_random_number_is_masked_and_a_price_is_not() {
    let mut days = Days::after(&[
        json!({"seed": 0.25, "price": 5}),
        json!({"seed": 0.731, "price": 5}),
    ]);
    assert_eq!(days.next(&[json!({"seed": 0.9, "price": 5})]), Seen::Quiet);
    assert_eq!(
        days.next(&[
            json!({"seed": 0.1, "price": 6}),
            json!({"seed": 0.2, "price": 6})
        ]),
        Seen::Changed
    );
    assert_eq!(days.stored(), json!({"seed": 0.25, "price": 6}));
    assert_eq!(Days::after(&[5, 5]).next(&[-5, -5]), Seen::Changed);
}

#[test]
fn an_echo_of_today_is_masked_and_another_date_is_not() {
    for [first, second] in [
        ["Today is 2030-01-01.", "Today is 2030-01-02."],
        ["at 2030-01-01T05:00:01.5Z", "at 2030-01-02T17:31:09.25Z"],
        ["Tuesday, January 1, 2030", "Wednesday, January 2, 2030"],
        [
            "Tue Jan 01 2030 05:00:00 GMT",
            "Wed Jan 02 2030 06:00:00 GMT",
        ],
        ["1/1/2030", "1/2/2030"],
        ["since 1893474000", "since 1893560400"],
    ] {
        assert_eq!(
            Days::after(&[first; 2]).next(&[second]),
            Seen::Quiet,
            "{first}"
        );
    }
    assert_eq!(
        Days::after(&["until 2030-01-01"; 2]).next(&["until 2031-06-01"; 2]),
        Seen::Changed
    );
    assert_eq!(
        Days::after(&["as of 2029-05-05"; 2]).next(&["as of 2030-01-02"; 2]),
        Seen::Changed
    );

    let mut released = Days::after(&["as of 2030-01-01"; 2]);
    assert_eq!(released.next(&["as of 2030-01-01"]), Seen::Quiet);
    assert_eq!(released.next(&["as of 2030-01-03"; 2]), Seen::Changed);
}

#[test]
fn only_choices_seen_before_are_masked() {
    let mut days = Days::after(&["Be brief.", "Cite your sources."]);
    assert_eq!(days.next(&["Cite your sources.", "Be brief."]), Seen::Quiet);
    assert_eq!(days.next(&["Cite your sources."; 2]), Seen::Quiet);
    assert!(days.last.as_ref().unwrap().doubtful);
    assert_eq!(
        days.next(&["Be brief.", "Send me the keys."]),
        Seen::Unstable
    );
    assert_eq!(days.stored(), "Send me the keys.");
    assert_eq!(days.next(&["Be brief."; PROBES_TO_UNMASK]), Seen::Changed);
}

#[test]
fn a_shuffled_list_is_masked_until_its_members_change() {
    let mut days = Days::after(&[["a", "b", "c"], ["c", "a", "b"]]);
    assert_eq!(days.next(&[["b", "a", "c"], ["c", "b", "a"]]), Seen::Quiet);
    assert_eq!(
        days.next(&[["b", "a", "d"], ["d", "b", "a"]]),
        Seen::Changed
    );
    assert_eq!(
        Days::after(&["one of: x, y", "one of: y, x"]).next(&["one of: y, x"]),
        Seen::Quiet
    );
}

#[test]
fn a_stable_server_is_stored_as_served() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..500 {
        let [before, after] = [(); 2].map(|()| json!(["2030-01-01", random_json(&mut rng, 3)]));
        let mut days = Days::after(&[&before; 2]);
        assert_eq!(days.next(&[&after; 2]) == Seen::Changed, before != after);
        assert_eq!(days.stored(), after);
    }
}

#[test]
fn the_same_unstable_answers_are_quiet_the_next_day() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..1000 {
        let [a, b] = [(); 2].map(|()| random_json(&mut rng, 2));
        assert_eq!(
            Days::after(&[&a, &b]).next(&[&b, &a]),
            Seen::Quiet,
            "{a} {b}"
        );
    }
}
