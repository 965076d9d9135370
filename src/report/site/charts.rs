//! The charts that are shown on the front page and also written as files.

use super::paths::{SiteFile, chart_path};
use crate::analysis::DatasetProfile;
use crate::report::chart::{self, Chart};

pub struct SiteCharts {
    pub observed: Vec<Chart>,
    pub reconstructed: Vec<Chart>,
    pub past_days: Option<Chart>,
}

impl SiteCharts {
    pub fn draw(dataset: &DatasetProfile) -> Self {
        let analysis = dataset.analysis;
        Self {
            observed: vec![
                chart::daily(analysis),
                chart::rates(analysis),
                chart::calendar(analysis),
                chart::rules(&analysis.headline),
            ],
            reconstructed: vec![chart::releases(dataset), chart::release_rules(dataset)],
            past_days: chart::causes(dataset),
        }
    }

    pub fn files(&self, dataset: &DatasetProfile) -> Vec<SiteFile> {
        let mut files = svg_files(&self.observed, &observed_source(dataset));
        files.extend(svg_files(&self.reconstructed, &releases_source(dataset)));
        let source = "driftlog · reconstructed from past releases and dependencies";
        files.extend(svg_files(self.past_days.as_slice(), source));
        files
    }
}

/// A file may be shown without the site around it, so it says where its data comes from.
fn svg_files(charts: &[Chart], source: &str) -> Vec<SiteFile> {
    charts
        .iter()
        .map(|chart| SiteFile::new(chart_path(chart), chart.svg_file(source)))
        .collect()
}

fn observed_source(dataset: &DatasetProfile) -> String {
    match dataset.analysis.recorded_range() {
        Some(range) if range.has_several_days() => {
            format!("driftlog · recorded from {} to {}", range.first, range.last)
        }
        Some(range) => format!("driftlog · recorded on {}", range.last),
        None => "driftlog".to_owned(),
    }
}

fn releases_source(dataset: &DatasetProfile) -> String {
    match dataset.publication_range() {
        Some(range) => format!(
            "driftlog · releases published from {} to {}",
            range.first, range.last
        ),
        None => "driftlog".to_owned(),
    }
}
