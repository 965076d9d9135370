//! The colours of a chart's marks.

use crate::drift::Severity;

/// The height of a mark that is drawn as a dash.
pub const DASH_HEIGHT: f64 = 3.0;

/// Each has a class in `chart.css`, which gives it a light and a dark colour.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Fill {
    /// A release that changed nothing. It is drawn as an upright line.
    Tick,
    /// Reconstructed days.
    Past,
    /// A reconstructed change. It is drawn as a diamond.
    PastChange,
    Changed,
    /// A first answer, or a frozen control.
    First,
    /// Nothing changed, as far as is known.
    Partly,
    Quiet,
    /// Missing data.
    Unseen,
    Severity(Severity),
}

impl Fill {
    pub fn class(self) -> &'static str {
        match self {
            Self::Severity(severity) => severity.as_str(),
            other => other.into(),
        }
    }

    /// Missing data is drawn as a dash, so that it differs from data in shape as well as colour.
    pub fn is_dash(self) -> bool {
        self == Self::Unseen
    }

    /// The height of a mark with this fill, where other marks have `full_height`.
    pub fn height(self, full_height: f64) -> f64 {
        if self.is_dash() {
            DASH_HEIGHT
        } else {
            full_height
        }
    }
}

/// What one fill means in one chart.
pub struct LegendItem {
    pub fill: Fill,
    pub meaning: &'static str,
}

impl LegendItem {
    pub fn new(fill: Fill, meaning: &'static str) -> Self {
        Self { fill, meaning }
    }

    pub fn of_severity(severity: Severity) -> Self {
        Self::new(Fill::Severity(severity), severity.as_str())
    }
}
