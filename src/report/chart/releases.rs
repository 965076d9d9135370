//! How many of each package's past releases changed a definition.

use super::bars::{Bar, BarSegment, bar_plot};
use super::canvas::limit_rows;
use super::fill::{Fill, LegendItem};
use super::frame::Chart;
use super::trace::MarkSubject;
use crate::analysis::{DatasetProfile, ServerProfile};

const NAME: &str = "releases";
const TITLE: &str = "How many releases change a definition?";

pub fn releases(dataset: &DatasetProfile) -> Chart {
    if !dataset.has_past_releases() {
        return Chart::empty(NAME, TITLE, "No past releases have been reconstructed yet.");
    }
    let total = dataset.release_counts();
    let summary = format!(
        "{} of {} compared releases changed a definition; {} would not start.",
        total.changed,
        total.compared(),
        total.failed
    );
    let method = "Reconstructed, not observed. A release is compared with the one before it, \
        where both started. Frozen controls are included.";
    let mut notes = vec![summary, method.to_owned()];

    let servers = dataset.servers_by_changed_releases();
    let mut bars: Vec<Bar> = servers.into_iter().map(bar).collect();
    limit_rows(&mut bars, &mut notes);
    Chart {
        name: NAME,
        title: TITLE,
        notes,
        legend: vec![
            LegendItem::new(Fill::Changed, "changed a definition"),
            LegendItem::new(Fill::Quiet, "changed none"),
            LegendItem::new(Fill::Partly, "not compared"),
            LegendItem::new(Fill::Unseen, "would not start"),
        ],
        plot: Some(bar_plot(&bars, 0.0)),
    }
}

fn bar(server: &ServerProfile) -> Bar {
    let counts = server.release_counts();
    let value = if counts.compared() == 0 {
        String::new()
    } else {
        format!("{} of {}", counts.changed, counts.compared())
    };
    let segment = |fill, count| BarSegment { fill, count };
    Bar {
        name: server.name().to_owned(),
        segments: vec![
            segment(Fill::Changed, counts.changed),
            segment(Fill::Quiet, counts.unchanged),
            segment(Fill::Partly, counts.uncompared),
            segment(Fill::Unseen, counts.failed),
        ],
        value,
        id: None,
        subject: MarkSubject::Server(server.name().to_owned()),
    }
}
