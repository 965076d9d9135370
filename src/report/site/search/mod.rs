//! The search page, and its index of servers, definitions and changed text.
//!
//! `entries` says what is found and by which text. `words` lists the entries that have each word.
//! Both are cut into small files, so that a search loads only the few that it needs. Those are
//! scripts, because a page that was opened from a file can load nothing else.
//! `script/search.js` reads them.

mod entries;
mod words;

use maud::html;
use serde::Serialize;

use super::assets::edition;
use super::page::frame;
use super::paths::{INDEX_PAGE, SEARCH_PAGE, SiteFile};
use crate::analysis::{Analysis, DatasetProfile, DefinitionHistory, EventOfServer, ServerProfile};
use crate::json::compact;
use entries::{FindableEntry, SearchEntry};
use words::WordIndex;

const TITLE: &str = "Search";
const ENTRIES_PER_FILE: usize = 100;

/// Entries are numbered as they are added: the servers, then the definitions, then the changes.
#[derive(Default)]
pub struct SearchIndex {
    entries: Vec<SearchEntry>,
    words: WordIndex,
    first_definition: usize,
    first_change: usize,
}

/// What the script needs in order to find its way among the files.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SearchManifest<'a> {
    edition: String,
    entries_per_file: usize,
    first_definition: usize,
    first_change: usize,
    /// The first word in each file of words.
    first_words: Vec<&'a str>,
}

impl SearchIndex {
    pub fn of_servers(dataset: &DatasetProfile) -> Self {
        let mut index = Self::default();
        for server in &dataset.servers {
            index.add(entries::of_server(server));
        }
        index.first_definition = index.entries.len();
        index
    }

    pub fn add_definitions(&mut self, server: &ServerProfile, definitions: &[DefinitionHistory]) {
        for definition in definitions {
            self.add(entries::of_definition(server, definition));
        }
    }

    /// To be called once, after all the definitions have been added.
    pub fn add_changes(&mut self, newest_first: &[EventOfServer]) {
        self.first_change = self.entries.len();
        for found in newest_first.iter().filter(|it| it.event.has_changes()) {
            for change in found.event.changes() {
                self.add(entries::of_change(found.server, change));
            }
        }
    }

    fn add(&mut self, findable: FindableEntry) {
        let number = self.entries.len();
        self.words.add(number, &findable.name, &findable.text);
        self.entries.push(findable.entry);
    }

    pub fn files(&self, analysis: &Analysis) -> Vec<SiteFile> {
        let word_files = self.words.in_files();
        let mut files = Vec::new();
        for (number, words) in word_files.iter().enumerate() {
            files.push(script_file(&format!("words-{number}"), words));
        }
        for (number, entries) in self.entries.chunks(ENTRIES_PER_FILE).enumerate() {
            files.push(script_file(&format!("entries-{number}"), &entries));
        }
        let editions: String = files.iter().map(|file| edition(&file.text)).collect();
        let manifest = SearchManifest {
            edition: edition(&editions),
            entries_per_file: ENTRIES_PER_FILE,
            first_definition: self.first_definition,
            first_change: self.first_change,
            first_words: word_files.iter().map(|words| words[0].0).collect(),
        };
        files.push(page(analysis, &manifest));
        files
    }
}

/// The script hands its content to the element that loaded it.
fn script_file(name: &str, content: &impl Serialize) -> SiteFile {
    let json = compact(content);
    let text = format!(
        "document.currentScript.dispatchEvent(new CustomEvent(\"content\", {{ detail: {json} }}));\n"
    );
    SiteFile::new(format!("search/{name}.js"), text)
}

fn page(analysis: &Analysis, manifest: &SearchManifest) -> SiteFile {
    let content = html! {
        h1 { (TITLE) }
        p.soft.needs-script {
            "Finds servers, tools and changed text that have all of your words, or words that "
            "start with them. A change is also found by its impacts, rules, cause and version."
        }
        p.without-script {
            "Searching needs JavaScript. Without it, pick a server from "
            a href={ (INDEX_PAGE) "#servers" } { "the list" }
            ". Its page of tools has every definition, with the text that changed in it."
        }
        p #found role="status" {}
        div #results data-manifest=(compact(manifest)) {}
    };
    SiteFile::new(SEARCH_PAGE, frame(analysis, TITLE, "", content))
}
