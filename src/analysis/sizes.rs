//! How many tools each server had over time, and what they cost.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;

use super::days::ServerDay;
use super::stats::ratio;
use crate::assess;
use crate::capture::Status;
use crate::surface::Surface;

/// The size of a server's surface, from this date until its next size.
#[derive(Debug, Clone, Serialize)]
pub struct SurfaceSize {
    pub date: NaiveDate,
    pub version: Option<String>,
    pub tools: usize,
    pub tokens: usize,
}

impl SurfaceSize {
    pub(super) fn of(date: NaiveDate, version: Option<&str>, surface: &Surface) -> Self {
        Self {
            date,
            version: version.map(str::to_owned),
            tools: surface.tools().len(),
            tokens: surface.tools().iter().map(assess::tokens).sum(),
        }
    }
}

/// By server, oldest first.
pub type SurfaceSizes = BTreeMap<String, Vec<SurfaceSize>>;

/// The sums over the servers that answered in a period, each at its last answer.
#[derive(Debug, Clone, Default, Serialize)]
pub struct SizeTotals {
    pub answering_servers: usize,
    pub tools: usize,
    pub tokens: usize,
}

impl SizeTotals {
    pub(super) fn add(&mut self, sizes: &[SurfaceSize], days: &[&ServerDay]) {
        if let Some(last_answer) = days.iter().rfind(|day| day.status == Status::Ok)
            && let Some(size) = sizes.iter().rfind(|size| size.date <= last_answer.date)
        {
            self.answering_servers += 1;
            self.tools += size.tools;
            self.tokens += size.tokens;
        }
    }

    pub fn tools_per_server(&self) -> Option<f64> {
        ratio(self.tools, self.answering_servers)
    }

    pub fn tokens_per_server(&self) -> Option<f64> {
        ratio(self.tokens, self.answering_servers)
    }
}
