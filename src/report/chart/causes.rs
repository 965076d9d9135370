//! On how many past days each package changed its definitions, and why.

use super::bars::{Bar, BarSegment, bar_plot};
use super::canvas::limit_rows;
use super::fill::{Fill, LegendItem};
use super::frame::Chart;
use super::trace::MarkSubject;
use crate::analysis::DatasetProfile;
use crate::analysis::coverage::PastDayCounts;
use crate::drift::Severity;
use crate::report::numbers::thousands;

const NO_RELEASE: Fill = Fill::Severity(Severity::Critical);

/// `None` where no past day can be compared with the one before it.
pub fn causes(dataset: &DatasetProfile) -> Option<Chart> {
    let mut servers: Vec<(&str, PastDayCounts)> = dataset
        .servers
        .iter()
        .map(|server| (server.name(), server.past_days))
        .filter(|(_, counts)| counts.compared > 0)
        .collect();
    if servers.is_empty() {
        return None;
    }
    servers.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.changed()));

    let total = dataset.past_day_counts();
    let summary = format!(
        "Definitions changed on {} of {} server-days; {} of those had no release.",
        thousands(total.changed()),
        thousands(total.compared),
        thousands(total.without_release),
    );
    let method = "Reconstructed, not observed. Frozen controls are included.";
    let mut notes = vec![summary, method.to_owned()];
    let mut bars: Vec<Bar> = servers.into_iter().map(bar).collect();
    limit_rows(&mut bars, &mut notes);
    Some(Chart {
        name: "causes",
        title: "On how many days did definitions change?",
        notes,
        legend: vec![
            LegendItem::new(Fill::Changed, "with a release"),
            LegendItem::new(NO_RELEASE, "with no release"),
        ],
        plot: Some(bar_plot(&bars, 0.0)),
    })
}

fn bar((name, counts): (&str, PastDayCounts)) -> Bar {
    let segment = |fill, count| BarSegment { fill, count };
    Bar {
        name: name.to_owned(),
        segments: vec![
            segment(Fill::Changed, counts.with_release),
            segment(NO_RELEASE, counts.without_release),
        ],
        value: format!("{} of {}", counts.changed(), counts.compared),
        id: None,
        subject: MarkSubject::Server(name.to_owned()),
    }
}
