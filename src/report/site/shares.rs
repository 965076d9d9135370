//! How often definitions change, in words. The front page and a server's page say it alike.

use maud::{Markup, html};

use super::fragments::explained_source;
use super::terms;
use crate::analysis::stats::Share;
use crate::analysis::{ChangeShare, CountedUnit};
use crate::report::numbers::{percent, percent_range, source_name, thousands, thousands_of};

/// `11 of 17`.
pub fn count_of(share: &Share) -> String {
    format!("{} of {}", thousands(share.count), thousands(share.of))
}

pub fn unit_name(share: &ChangeShare) -> &'static str {
    match share.unit {
        CountedUnit::Days => "days",
        CountedUnit::Releases => "releases",
    }
}

/// A share, and the number of servers behind it if it is a share over all servers.
pub struct ScopedShare {
    pub figure: ChangeShare,
    pub servers: Option<usize>,
}

/// The first share in large type, and the others under it. They are never added up.
pub fn how_often(shares: &[ScopedShare]) -> Markup {
    let is_observed_rate =
        |it: &ScopedShare| !it.figure.reconstructed && it.figure.unit == CountedUnit::Days;
    html! {
        @if let Some((first, others)) = shares.split_first() {
            (first.as_headline())
            div.also {
                @for other in others { (other.as_line()) }
                @if !shares.iter().any(is_observed_rate) { p.soft { (no_observed_day()) } }
            }
        } @else {
            p.big.none { "None yet" }
            p { (no_observed_day()) }
        }
    }
}

fn no_observed_day() -> Markup {
    html! {
        "No " (terms::word("observed")) " day yet. The first is the one after a server is "
        (terms::word("adopted")) "."
    }
}

impl ScopedShare {
    fn unit(&self) -> Markup {
        match (self.figure.unit, self.servers) {
            (CountedUnit::Days, Some(_)) => terms::word_as("server-day", "server-days"),
            _ => html! { (unit_name(&self.figure)) },
        }
    }

    fn as_headline(&self) -> Markup {
        let (figure, share) = (&self.figure, &self.figure.share);
        let is_percentage = figure.is_well_founded() && figure.unit == CountedUnit::Days;
        let source = source_name(figure.reconstructed);
        html! {
            @if let (true, Some(rate)) = (is_percentage, share.share) {
                p class={ "big " (source) } { (percent(rate)) }
                p { "of " (self.unit()) " brought a " (terms::word("change")) ": " (count_of(share)) ". "
                    (explained_source(figure.reconstructed)) }
            } @else {
                p class={ "big " (source) } {
                    (thousands(share.count)) small { " of " (thousands(share.of)) }
                }
                p { (self.unit()) " changed a " (terms::word("definition")) ". "
                    (explained_source(figure.reconstructed)) }
            }
            p.soft { (self.certainty()) }
        }
    }

    fn as_line(&self) -> Markup {
        html! {
            p.minor {
                b { (count_of(&self.figure.share)) } " " (self.unit()) " changed "
                (explained_source(self.figure.reconstructed)) " "
                span.soft { (self.certainty()) }
            }
        }
    }

    fn certainty(&self) -> Markup {
        html! {
            @if let Some(interval) = self.figure.share.interval {
                (terms::word("95% interval")) " " (percent_range(interval))
            }
            @if let Some(servers) = self.servers { ", over " (thousands_of(servers, "server")) }
            "."
        }
    }
}
