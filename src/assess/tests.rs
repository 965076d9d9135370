use serde_json::json;

use super::corpus::corpus;
use super::*;
use crate::json::pretty;

/// With `--nocapture`, prints the counts in `docs/findings.md`.
#[test]
fn real_servers_raise_no_alarm_and_take_little_room() {
    let Some(corpus) = corpus() else { return };
    let newest: Vec<(&str, &Surface)> =
        corpus.iter().map(|(name, versions)| (name.as_str(), versions.last().unwrap())).collect();
    let neighbours = Neighbours::new(newest.iter().copied());
    let assessments: BTreeMap<&str, Assessment> =
        newest.iter().map(|(name, surface)| (*name, assess(name, surface, &neighbours))).collect();
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for assessment in assessments.values() {
        let mut add = |key: &str, number| *counts.entry(key.to_owned()).or_default() += number;
        assessment.flags.iter().for_each(|flag| add(&flag.id, 1));
        assessment.more_flags.iter().for_each(|(id, more)| add(id, *more));
        for (effect, groups) in &assessment.effects {
            groups.values().for_each(|tools| add(effect.as_str(), tools.count));
        }
        add("tokens", assessment.tokens);
        add("annotated", assessment.annotated);
        add("conforming", assessment.conforming);
    }
    for group in duplicates(&newest) {
        *counts.entry(format!("duplicate groups, exact {}", group.exact)).or_default() += 1;
    }
    let bytes = pretty(&json!([[[assessments]]])).len();
    println!("{bytes} bytes; {counts:?}");
    assert!(bytes < 32_000);
    for (server, versions) in &corpus {
        let surface_flags = versions.iter().flat_map(|surface| {
            let setting = Setting { server, surface, neighbours: &neighbours };
            surface.parts().flat_map(|(_, items)| items).flat_map(move |item| signs(&item.normal(), setting))
        });
        for sign in surface_flags {
            assert!(
                sign.kind.flag().is_none_or(|(_, severity)| severity < Severity::High),
                "{server}: {sign:?}"
            );
        }
    }
}
