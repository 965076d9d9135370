//! The lines that observed and reconstructed figures share.

use std::fmt::Write;

use crate::analysis::Survival;
use crate::report::numbers::percent;
use crate::text::count;

/// The ages, in days, at which the text gives the share of surfaces that are still valid.
const REPORTED_AGES: [i64; 3] = [30, 90, 365];

/// Writes nothing for an empty value.
pub fn write_field(out: &mut String, title: &str, value: &str) {
    if !value.is_empty() {
        let _ = writeln!(out, "{title:<16}{value}");
    }
}

pub fn lifetime(survival: &Survival, noun: &str) -> String {
    let median = match survival.median_days {
        Some(days) => count(days as usize, "day"),
        None => "not reached".to_owned(),
    };
    let spells = count(survival.spells, noun);
    let mut text = format!("median {median} ({spells}, {} censored)", survival.censored);
    let mut shares = Vec::new();
    for days in REPORTED_AGES {
        if let Some(valid) = survival.valid_after(days) {
            shares.push(format!("{} after {days} days", percent(valid)));
        }
    }
    if !shares.is_empty() {
        text += &format!("; {}", shares.join(", "));
    }
    text
}
