//! A reconstructed answer is stored as it was served, so what varies is masked on reading.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use chrono::{NaiveDate, NaiveTime, TimeDelta};

use crate::dataset::DatasetReader;
use crate::dataset::files::{DayProbe, Release, Releases};
use crate::surface::mask::{Mask, Samples, settle};
use crate::surface::{Digest, Surface};

#[derive(Clone)]
pub struct PastAnswer {
    pub surface: Rc<Surface>,
    masks: Vec<Mask>,
    starts: usize,
    probed: NaiveDate,
}

/// Two surfaces that have the same value wherever either was seen to vary.
pub struct MaskedPair {
    pub before: Surface,
    pub after: Surface,
}

impl PastAnswer {
    pub fn masked_with(&self, later: &Self) -> MaskedPair {
        let after = later.settled_on(&self.surface, &self.masks);
        let before = if later.masks.is_empty() {
            Surface::clone(&self.surface)
        } else {
            // Few starts may have missed the variation, so they must not count against it.
            let unsure = Self {
                starts: 1,
                ..self.clone()
            };
            unsure.settled_on(&after, &later.masks)
        };
        MaskedPair { before, after }
    }

    pub fn agrees_with(&self, later: &Self) -> bool {
        if self.surface == later.surface {
            return true;
        }
        let pair = self.masked_with(later);
        pair.after.agrees_with(&pair.before)
    }

    /// This surface, with the kept one's value at each masked place.
    fn settled_on(&self, kept: &Surface, masks: &[Mask]) -> Surface {
        // Only a surface that was the same at every start can show that a variation has ended.
        let agreeing_starts = if self.masks.is_empty() {
            self.starts
        } else {
            1
        };
        let samples = Samples {
            surfaces: vec![Surface::clone(&self.surface)],
            probes: agreeing_starts.max(1),
        };
        let noon = self.probed.and_time(NaiveTime::MIN).and_utc() + TimeDelta::hours(12);
        settle(&samples, Some((kept, masks)), noon).surface
    }

    /// With the parts that it could not list as they were in an earlier answer.
    pub fn completed_from(self, earlier: &Self) -> Self {
        let mut earlier_parts = earlier.surface.parts();
        if earlier_parts.all(|(kind, _)| self.surface.covers(kind)) {
            return self;
        }
        Self {
            surface: Rc::new(self.surface.completed_from(&earlier.surface)),
            ..self
        }
    }
}

/// Reads one server's reconstructed answers, each surface once.
pub struct PastAnswers<'d, D> {
    dataset: &'d D,
    pub file: &'d Releases,
    surfaces: RefCell<HashMap<Digest, Rc<Surface>>>,
}

impl<'d, D: DatasetReader> PastAnswers<'d, D> {
    pub fn new(dataset: &'d D, file: &'d Releases) -> Self {
        Self {
            dataset,
            file,
            surfaces: RefCell::default(),
        }
    }

    /// Makes a surface readable that is not stored.
    pub fn remember(&self, surface: &Surface) {
        let mut surfaces = self.surfaces.borrow_mut();
        surfaces.insert(surface.digest(), Rc::new(surface.clone()));
    }

    pub fn of_probe(&self, probe: &DayProbe) -> Result<Option<PastAnswer>, D::Error> {
        let Some(digest) = probe.surface else {
            return Ok(None);
        };
        Ok(Some(PastAnswer {
            surface: self.surface(digest)?,
            masks: probe.masks.clone(),
            starts: probe.starts,
            probed: probe.probed,
        }))
    }

    pub fn of_release(&self, release: &Release) -> Result<Option<PastAnswer>, D::Error> {
        let Some(digest) = release.surface else {
            return Ok(None);
        };
        Ok(Some(PastAnswer {
            surface: self.surface(digest)?,
            masks: release.masks.clone(),
            starts: 1,
            probed: release.probed,
        }))
    }

    /// Whether two probes have the same outcome and, if they served, the same surface.
    pub fn agree(&self, earlier: &DayProbe, later: &DayProbe) -> Result<bool, D::Error> {
        match (self.of_probe(earlier)?, self.of_probe(later)?) {
            (Some(earlier), Some(later)) => Ok(earlier.agrees_with(&later)),
            _ => Ok(earlier.outcome == later.outcome),
        }
    }

    fn surface(&self, digest: Digest) -> Result<Rc<Surface>, D::Error> {
        if let Some(known) = self.surfaces.borrow().get(&digest) {
            return Ok(Rc::clone(known));
        }
        let surface = Rc::new(self.dataset.release_surface(self.file, digest)?);
        let mut surfaces = self.surfaces.borrow_mut();
        surfaces.insert(digest, Rc::clone(&surface));
        Ok(surface)
    }
}
