//! What a server's pages share.

use maud::{Markup, html};
use url::Url;

use crate::analysis::{Analysis, DefinitionHistory, ServerProfile};
use crate::report::site::comparison::VersionComparisons;
use crate::report::site::fragments::short_text;
use crate::report::site::page;
use crate::report::site::paths::{
    COMPARE_PAGE, INDEX_PAGE, SERVER_TO_ROOT, SiteFile, TOOLS_PAGE, year_page,
};

pub struct ServerPages<'a> {
    pub analysis: &'a Analysis<'a>,
    pub server: &'a ServerProfile<'a>,
    pub definitions: &'a [DefinitionHistory<'a>],
    pub comparisons: Option<&'a VersionComparisons<'a>>,
    pub base_url: Option<&'a Url>,
}

impl ServerPages<'_> {
    /// The page's title is the server's name, followed by `title_end`.
    pub(super) fn page(&self, file: &str, title_end: &str, content: Markup) -> SiteFile {
        let title = format!("{}{title_end}", short_text(self.server.name()));
        let content = html! { h1 { (title) } (self.navigation(file)) (content) };
        let text = page::frame(self.analysis, &title, SERVER_TO_ROOT, content);
        SiteFile::of_server(self.server, file, text)
    }

    fn navigation(&self, current_file: &str) -> Markup {
        let mut tabs = vec![(INDEX_PAGE.to_owned(), "Overview".to_owned())];
        if !self.definitions.is_empty() {
            tabs.push((TOOLS_PAGE.to_owned(), "Tools".to_owned()));
        }
        if self.comparisons.is_some() {
            tabs.push((COMPARE_PAGE.to_owned(), "Compare versions".to_owned()));
        }
        for year in self.server.years() {
            tabs.push((year_page(year), year.to_string()));
        }
        html! {
            nav.tabs aria-label="This server" {
                @for (file, name) in tabs {
                    a href=(file) aria-current=[(file == current_file).then_some("page")] { (name) }
                }
            }
        }
    }
}
