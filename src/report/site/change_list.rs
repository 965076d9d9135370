//! The changes of all servers, newest first, in a page for each month.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};
use maud::{Markup, html};

use super::event;
use super::fragments::{explained_impacts, explained_source, page_links, short_text};
use super::page::frame;
use super::paths::{SiteFile, event_link, numbered_page};
use crate::analysis::periods::DateRange;
use crate::analysis::{Analysis, EventOfServer};

const MAX_LATEST: usize = 10;
/// A month with more has several pages.
const ROWS_PER_PAGE: usize = 500;

pub struct ChangePages<'a> {
    /// Newest first. Each has an event.
    months: Vec<ChangeMonth<'a>>,
    /// The page on which each date's observed changes begin.
    observed_pages: BTreeMap<NaiveDate, String>,
}

struct ChangeMonth<'a> {
    /// `2030-01`.
    name: String,
    events: Vec<EventOfServer<'a>>,
}

fn date_of(found: &EventOfServer) -> NaiveDate {
    found.event.revision.date
}

impl ChangeMonth<'_> {
    fn stem(&self) -> String {
        format!("changes-{}", self.name)
    }

    fn link(&self, text: &str) -> Markup {
        html! { a href=(numbered_page(&self.stem(), 0)) { (text) } }
    }
}

impl<'a> ChangePages<'a> {
    /// Takes the events that hold a change of a server's own.
    pub fn new(events: &[EventOfServer<'a>]) -> Self {
        let mut drift = events.to_vec();
        drift.retain(|found| found.event.is_drift());
        drift.sort_by_key(|found| (Reverse(date_of(found)), found.event.is_reconstructed()));

        let mut months = Vec::new();
        let mut observed_pages = BTreeMap::new();
        for of_month in drift.chunk_by(|a, b| date_of(a).with_day(1) == date_of(b).with_day(1)) {
            let month = ChangeMonth {
                name: date_of(&of_month[0]).format("%Y-%m").to_string(),
                events: of_month.to_vec(),
            };
            for (position, found) in of_month.iter().enumerate() {
                if !found.event.is_reconstructed() {
                    let page = numbered_page(&month.stem(), position / ROWS_PER_PAGE);
                    observed_pages.entry(date_of(found)).or_insert(page);
                }
            }
            months.push(month);
        }
        Self {
            months,
            observed_pages,
        }
    }

    /// Leads to the newest observed changes within these dates.
    pub fn link_to(&self, dates: DateRange) -> Option<String> {
        let mut within = self.observed_pages.range(dates.first..=dates.last);
        let (date, page) = within.next_back()?;
        Some(format!("{page}#{date}"))
    }

    /// For the front page.
    pub fn latest(&self) -> Markup {
        let events = self.months.iter().flat_map(|month| &month.events);
        html! {
            h2 #latest { "Latest changes" }
            @if self.months.is_empty() {
                p { "No server has changed a definition yet." }
            } @else {
                ul.card.steps { @for found in events.take(MAX_LATEST) { (row(found)) } }
                p.links {
                    "All, by month:"
                    @for month in &self.months { " " (month.link(&month.name)) }
                }
            }
        }
    }

    pub fn files(&self, analysis: &Analysis) -> Vec<SiteFile> {
        let mut files = Vec::new();
        for (position, month) in self.months.iter().enumerate() {
            let title = format!("Changes in {}", month.name);
            let pages = month.events.chunks(ROWS_PER_PAGE);
            let links = html! {
                (page_links(&month.stem(), pages.len()))
                (self.neighbours(position))
            };
            for (index, events) in pages.enumerate() {
                let content = html! { h1 { (title) } (links) (days(events)) (links) };
                let page = frame(analysis, &title, "", content);
                files.push(SiteFile::new(numbered_page(&month.stem(), index), page));
            }
        }
        files
    }

    fn neighbours(&self, position: usize) -> Markup {
        let later = position.checked_sub(1).map(|later| &self.months[later]);
        html! {
            p.links {
                @if let Some(month) = self.months.get(position + 1) {
                    (month.link(&format!("Earlier: {}", month.name))) " "
                }
                @if let Some(month) = later { (month.link(&format!("Later: {}", month.name))) }
            }
        }
    }
}

fn days(events: &[EventOfServer]) -> Markup {
    html! {
        @for of_day in events.chunk_by(|a, b| date_of(a) == date_of(b)) {
            @let date = date_of(&of_day[0]);
            h2.day id=(date) { (date) }
            ul.card.steps { @for found in of_day { (row(found)) } }
        }
    }
}

fn row(found: &EventOfServer) -> Markup {
    let revision = &found.event.revision;
    html! {
        li.step.summary.past[found.event.is_reconstructed()] {
            time { (revision.date) }
            (explained_source(found.event.is_reconstructed()))
            a href=(event_link(*found)) {
                b { (short_text(found.server.name())) } " " (event::versions(revision))
            }
            span { (explained_impacts(&found.event.impacts())) }
            span { (event::changed_names(found.event)) }
            (event::remarks(found.event))
        }
    }
}
