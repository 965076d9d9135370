//! Collapses random subdomains, so that one habit is one name.
//!
//! `*.example.com` stands for names under that domain which differ from start to start, look
//! random, or are very many. It hides no other name: `api.example.com` is still listed beside it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

/// More names than this under one domain are listed as one.
const MAX_SIBLINGS: usize = 16;
/// Under a country's code, these are suffixes that anyone can register a domain in, as in `co.uk`.
const PUBLIC_SECOND_LEVELS: [&str; 10] = [
    "ac", "co", "com", "edu", "go", "gov", "ne", "net", "or", "org",
];

/// Whether a second start is needed to tell if this name is the same each time.
pub fn may_vary(name: &str) -> bool {
    !parents(name).is_empty() && without_random_labels(name) == name
}

/// One list from the names of one start, and those of a second start if there was one.
pub fn collapse(first: &BTreeSet<String>, second: &BTreeSet<String>) -> BTreeSet<String> {
    let mut names: BTreeSet<String> = first.intersection(second).cloned().collect();
    names.extend(collapse_unrepeated(first, second));
    names.extend(collapse_unrepeated(second, first));
    let names = names.iter().map(|name| without_random_labels(name));
    collapse_siblings(names.collect())
}

/// The names that only `start` has. One varies if the other start has a name of its own nearby.
fn collapse_unrepeated(start: &BTreeSet<String>, other: &BTreeSet<String>) -> Vec<String> {
    let only_in_other = other.difference(start);
    let domains: BTreeSet<&str> = only_in_other.flat_map(|name| parents(name)).collect();
    let mut names = Vec::new();
    for name in start.difference(other) {
        match parents(name).into_iter().find(|it| domains.contains(it)) {
            Some(domain) => names.push(format!("*.{domain}")),
            None => names.push(name.clone()),
        }
    }
    names
}

fn collapse_siblings(names: BTreeSet<String>) -> BTreeSet<String> {
    let mut children = BTreeMap::<&str, usize>::new();
    for name in &names {
        if let Some(parent) = parents(name).first() {
            *children.entry(parent).or_default() += 1;
        }
    }
    let mut collapsed = BTreeSet::new();
    for name in &names {
        collapsed.insert(match parents(name).first() {
            Some(parent) if children[parent] > MAX_SIBLINGS => format!("*.{parent}"),
            _ => name.clone(),
        });
    }
    collapsed
}

/// Puts `*` for the last label that looks random, and for all that comes before it.
fn without_random_labels(name: &str) -> String {
    let labels_and_parents: Vec<(&str, &str)> = name.split('.').zip(parents(name)).collect();
    for (label, parent) in labels_and_parents.into_iter().rev() {
        if looks_random(label) {
            return format!("*.{parent}");
        }
    }
    name.to_owned()
}

/// The domains above a name, nearest first, up to the one that somebody registered.
fn parents(name: &str) -> Vec<&str> {
    if name.parse::<IpAddr>().is_ok() {
        return Vec::new();
    }
    let last_labels: Vec<&str> = name.rsplit('.').take(2).collect();
    let registered_labels = match last_labels[..] {
        [country, second] if country.len() == 2 && PUBLIC_SECOND_LEVELS.contains(&second) => 3,
        _ => 2,
    };
    let dots = name.match_indices('.');
    let mut parents: Vec<&str> = dots.map(|(at, _)| &name[at + 1..]).collect();
    parents.retain(|parent| parent.split('.').count() >= registered_labels);
    parents
}

/// An id, a hash or a time. A name such as `ec2`, `k8s-api` or `us-east-1` is none.
fn looks_random(label: &str) -> bool {
    let bytes = label.as_bytes();
    let is_hex = bytes.iter().all(|it| it.is_ascii_hexdigit() || *it == b'-');
    let has_long_number = bytes
        .windows(6)
        .any(|run| run.iter().all(u8::is_ascii_digit));
    let is_turn = |pair: &&[u8]| {
        pair.iter().any(u8::is_ascii_digit) && pair.iter().any(u8::is_ascii_alphabetic)
    };
    let turns = bytes.windows(2).filter(is_turn).count();
    let is_one_long_word = bytes.len() >= 24 && !bytes.contains(&b'-');
    has_long_number || is_one_long_word || (bytes.len() >= 8 && (is_hex || turns >= 4))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collapsed(first: &str, second: &str) -> String {
        let set = |names: &str| names.split_whitespace().map(str::to_owned).collect();
        Vec::from_iter(collapse(&set(first), &set(second))).join(" ")
    }

    #[test]
    fn ordinary_names_and_addresses_stay() {
        let names =
            "192.0.2.1 2001:db8::1 deadbeef01.test ec2.us-east-1.example.com k8s-api.a.test";
        assert_eq!(collapsed(names, ""), names);
        assert_eq!(collapsed("192.0.2.1", "192.1.2.1"), "192.0.2.1 192.1.2.1");
    }

    #[test]
    fn a_wildcard_hides_neither_a_steady_name_nor_a_public_suffix() {
        assert_eq!(
            collapsed("abc.a.test api.a.test", "xyz.a.test api.a.test"),
            "*.a.test api.a.test"
        );
        assert_eq!(collapsed("x.1700000000.t.a.test", ""), "*.t.a.test");
        assert_eq!(collapsed("a.co.zz", "b.co.zz"), "a.co.zz b.co.zz");
        assert_eq!(
            collapsed("late.a.test b.test", "b.test"),
            "b.test late.a.test"
        );
    }

    #[test]
    fn any_random_subdomains_give_one_name() {
        let mut rng = fastrand::Rng::with_seed(19);
        for _ in 0..500 {
            let (length, names) = (rng.usize(6..40), rng.usize(1..30));
            let mut start = || {
                let mut text = String::new();
                for _ in 0..names {
                    text.extend((0..length).map(|_| rng.alphanumeric().to_ascii_lowercase()));
                    text += ".t.example.com ";
                }
                text
            };
            assert_eq!(collapsed(&start(), &start()), "*.t.example.com");
        }
    }
}
