//! A chart in a page, where each of its marks links to what it stands for.

use maud::{Markup, html};

use super::change_list::ChangePages;
use super::paths::{INDEX_PAGE, SEARCH_PAGE, chart_path, event_address, server_link};
use crate::analysis::{DatasetProfile, ServerProfile};
use crate::drift::rule;
use crate::report::chart::{Chart, MarkSubject};
use crate::report::numbers::source_name;

/// Puts charts into the front page.
pub struct FrontFigures<'a> {
    pub dataset: &'a DatasetProfile<'a>,
    pub change_pages: &'a ChangePages<'a>,
}

impl FrontFigures<'_> {
    pub fn figure(&self, chart: &Chart) -> Markup {
        card(chart.figure_content(|it| self.link_to(it)), html! {})
    }

    /// For a chart that is also a file.
    pub fn figure_with_download(&self, chart: &Chart) -> Markup {
        let label = format!("{}, as an SVG file", chart.title);
        let download = html! { a.download href=(chart_path(chart)) aria-label=(label) { "SVG" } };
        card(chart.figure_content(|it| self.link_to(it)), download)
    }

    fn link_to(&self, subject: &MarkSubject) -> Option<String> {
        match subject {
            MarkSubject::Server(name) => {
                let address = format!("{INDEX_PAGE}#timeline");
                Some(server_link(self.dataset.server(name)?, &address))
            }
            MarkSubject::ServerEvents { server, .. } => {
                let server = self.dataset.server(server)?;
                Some(server_link(server, &address_of(server, subject)?))
            }
            MarkSubject::Changes(dates) => self.change_pages.link_to(*dates),
            MarkSubject::Rule {
                id,
                is_reconstructed,
            } => {
                let (id, source) = (rule(id)?.id, source_name(*is_reconstructed));
                Some(format!("{SEARCH_PAGE}?q={id}+{source}"))
            }
        }
    }
}

/// For a page in the server's own folder.
pub fn server_figure(server: &ServerProfile, chart: &Chart) -> Markup {
    card(chart.figure_content(|it| address_of(server, it)), html! {})
}

fn card(content: Option<Markup>, download: Markup) -> Markup {
    html! { @if let Some(content) = content { figure.card { (content) (download) } } }
}

/// The newest event that a mark stands for. The others follow it on its page.
fn address_of(server: &ServerProfile, subject: &MarkSubject) -> Option<String> {
    let MarkSubject::ServerEvents {
        dates,
        is_reconstructed,
        ..
    } = subject
    else {
        return None;
    };
    let events = server.events_within(*dates).iter();
    let candidates = events.filter(|event| event.is_reconstructed() == *is_reconstructed);
    let newest = candidates.max_by_key(|event| event.is_drift())?;
    Some(event_address(newest))
}
