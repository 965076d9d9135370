//! `surfaces/DATE.json`: which surface each server served.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::day::DayRecord;
use super::observations::Run;
use crate::dataset::layout;
use crate::surface::Digest;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SurfacesRun {
    pub id: String,
    pub servers: BTreeMap<String, Digest>,
}

impl DayRecord for SurfacesRun {
    const FOLDER: &'static str = layout::SURFACES;
}

impl SurfacesRun {
    pub fn of(run: &Run) -> Self {
        let mut servers = BTreeMap::new();
        for (name, observation) in &run.servers {
            if let Some(digest) = observation.surface {
                servers.insert(name.clone(), digest);
            }
        }
        Self {
            id: run.id.clone(),
            servers,
        }
    }
}
