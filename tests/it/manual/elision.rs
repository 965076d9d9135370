//! Compares shown output with printed output, where `…` marks what a page leaves out.

use regex::Regex;

const ELLIPSIS: &str = "…";

pub fn matches(shown: &[String], printed: &[String]) -> bool {
    let Some((first, rest)) = shown.split_first() else {
        return printed.is_empty();
    };
    if first == ELLIPSIS {
        return (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]));
    }
    let first_line_matches = printed
        .first()
        .is_some_and(|line| line_matches(first, line));
    first_line_matches && matches(rest, &printed[1..])
}

fn line_matches(shown: &str, printed: &str) -> bool {
    let Some((head, tail)) = shown.split_once(ELLIPSIS) else {
        return shown == printed;
    };
    let Some(rest) = printed.strip_prefix(head) else {
        return false;
    };
    (0..=rest.len())
        .filter_map(|skipped| rest.get(skipped..))
        .any(|ending| line_matches(tail, ending))
}

/// The printed lines as a page should show them.
///
/// Shown lines that are still printed are kept as they are written. So is a `…` line, unless a line
/// beside it changed: then that whole stretch is written out, so that the change can be seen.
pub fn update(shown: &[String], printed: &[String]) -> Vec<String> {
    let mut updated = Vec::new();
    let mut remaining = printed;
    // The shown lines since the last one that was found among the printed lines.
    let mut unmatched: Vec<&str> = Vec::new();
    for line in shown {
        let Some(index) = position_of(line, remaining) else {
            unmatched.push(line);
            continue;
        };
        updated.extend(update_stretch(&unmatched, &remaining[..index]));
        updated.push(line.clone());
        unmatched.clear();
        remaining = &remaining[index + 1..];
    }
    updated.extend(update_stretch(&unmatched, remaining));
    updated
}

fn position_of(shown: &str, printed: &[String]) -> Option<usize> {
    if shown == ELLIPSIS {
        return None;
    }
    printed.iter().position(|line| line_matches(shown, line))
}

fn update_stretch(shown: &[&str], printed: &[String]) -> Vec<String> {
    if shown == [ELLIPSIS] {
        return vec![ELLIPSIS.to_owned()];
    }
    // Commit ids differ from one reader to the next.
    let commit_id = Regex::new(r"\b[0-9a-f]{40}\b").unwrap();
    printed
        .iter()
        .map(|line| commit_id.replace_all(line, ELLIPSIS).into_owned())
        .collect()
}

fn lines(text: &str) -> Vec<String> {
    text.split('|').map(str::to_owned).collect()
}

#[test]
fn only_what_is_elided_may_differ() {
    let printed = lines("one|twö|three");
    for shown in ["one|twö|three", "…|three", "one|…", "…|t…|three|…", "o…e|…"] {
        assert!(matches(&lines(shown), &printed), "{shown}");
    }
    for shown in [
        "one|twö",
        "one|three",
        "…|twö",
        "three|…|one",
        "o…",
        "o…n|…",
    ] {
        assert!(!matches(&lines(shown), &printed), "{shown}");
    }
}

#[test]
fn an_update_keeps_the_elisions_that_still_hold() {
    let printed = lines("title|one|two|total 3|new end");
    let updated = update(&lines("title|…|total …|old end"), &printed);
    assert_eq!(updated, lines("title|…|total …|new end"));

    let updated = update(&lines("old title|…|total …|…"), &printed);
    assert_eq!(updated, lines("title|one|two|total …|…"));

    let commit = format!("commit {}", "0f".repeat(20));
    assert_eq!(update(&[], &[commit]), ["commit …"]);
}
