//! How counts, shares and intervals are written for people.

use std::collections::BTreeMap;

use crate::analysis::stats::{Interval, Share};
use crate::drift::Impact;

/// Stands in plain text for a figure that does not exist, such as a share of nothing.
pub const NO_FIGURE: &str = "-";

/// Where a figure or an event comes from.
pub fn source_name(is_reconstructed: bool) -> &'static str {
    if is_reconstructed {
        "reconstructed"
    } else {
        "observed"
    }
}

/// `12,345`.
pub fn thousands(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", thousands(number / 1000), number % 1000)
    }
}

/// `1 tool`, `12,345 tools`.
pub fn thousands_of(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", thousands(number))
}

/// `12.5%`. A share that is not zero is never rounded to zero.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.0005 {
        "<0.1%".to_owned()
    } else {
        format!("{:.1}%", 100.0 * share)
    }
}

/// `0.8% to 90.6%`.
pub fn percent_range(interval: Interval) -> String {
    format!("{} to {}", percent(interval.low), percent(interval.high))
}

/// The text of a figure, or [`NO_FIGURE`].
pub fn or_no_figure(text: Option<String>) -> String {
    text.unwrap_or_else(|| NO_FIGURE.to_owned())
}

/// `1 of 8 (12.5%)`.
pub fn out_of(share: &Share) -> String {
    let percentage = or_no_figure(share.share.map(percent));
    format!("{} of {} ({percentage})", share.count, share.of)
}

/// `breaking 2, text 5`, the most serious first.
pub fn impact_counts(counts: &BTreeMap<Impact, usize>) -> String {
    let parts: Vec<String> = counts
        .iter()
        .map(|(impact, count)| format!("{impact} {count}"))
        .collect();
    parts.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_zero_reads_as_zero() {
        assert_eq!(percent(0.0), "0.0%");
        assert_eq!(percent(0.0004), "<0.1%");
        assert_eq!(percent(0.0006), "0.1%");
        assert_eq!(out_of(&Share::new(0, 0)), "0 of 0 (-)");
    }

    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!(thousands(999), "999");
        assert_eq!(thousands_of(1_002_030, "tool"), "1,002,030 tools");
    }
}
