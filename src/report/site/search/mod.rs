//! The search page, and its index of servers, definitions and changed text.
//!
//! `entries` says what is found and by which text. `words` lists the entries that have each word.
//! Both are cut into small files, so that a search loads only the few that it needs. Those are
//! scripts, because a page that was opened from a file can load nothing else.
//! `script/search.js` reads them.

mod entries;
mod words;

use std::cmp::Reverse;

use chrono::NaiveDate;
use maud::html;
use serde::Serialize;

use super::assets::edition;
use super::page::frame;
use super::paths::{INDEX_PAGE, SEARCH_PAGE, SiteFile};
use crate::analysis::{Analysis, DefinitionHistory, ServerProfile};
use crate::json::compact;
use entries::{FindableEntry, SearchEntry};
use words::WordIndex;

const TITLE: &str = "Search";
const ENTRIES_PER_FILE: usize = 100;

/// The servers have the lowest numbers, then come the definitions, and then the changes.
pub struct SearchIndex {
    words: WordIndex,
    servers: EntryFiles,
    first_definition: usize,
    /// The definitions and, at the end, the changes.
    later_entries: EntryFiles,
    /// They are numbered last, when they can be put newest first.
    changes: Vec<(NaiveDate, FindableEntry)>,
}

/// Numbers entries, and cuts them into files.
struct EntryFiles {
    next_number: usize,
    /// Those of the file that is not full yet.
    pending: Vec<SearchEntry>,
    /// The editions of the files so far, joined.
    editions: String,
}

impl EntryFiles {
    fn starting_at(number: usize) -> Self {
        Self {
            next_number: number,
            pending: Vec::new(),
            editions: String::new(),
        }
    }

    /// Returns the file that the entry fills, if it does.
    fn add(&mut self, findable: FindableEntry, words: &mut WordIndex) -> Option<SiteFile> {
        words.add(self.next_number, &findable.name, &findable.text);
        self.next_number += 1;
        self.pending.push(findable.entry);
        if self.pending.len() < ENTRIES_PER_FILE {
            return None;
        }
        self.close_file()
    }

    fn close_file(&mut self) -> Option<SiteFile> {
        if self.pending.is_empty() {
            return None;
        }
        let number = (self.next_number - 1) / ENTRIES_PER_FILE;
        let file = script_file(&format!("entries-{number}"), &self.pending);
        self.pending.clear();
        self.editions += &edition(&file.text);
        Some(file)
    }
}

/// What the script needs in order to find its way among the files.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SearchManifest {
    edition: String,
    entries_per_file: usize,
    first_definition: usize,
    first_change: usize,
    /// The first word in each file of words.
    first_words: Vec<String>,
}

impl SearchIndex {
    pub fn new(server_count: usize) -> Self {
        let first_definition = server_count.next_multiple_of(ENTRIES_PER_FILE);
        Self {
            words: WordIndex::default(),
            servers: EntryFiles::starting_at(0),
            first_definition,
            later_entries: EntryFiles::starting_at(first_definition),
            changes: Vec::new(),
        }
    }

    /// Returns the files that are now full.
    pub fn add_server(
        &mut self,
        server: &ServerProfile,
        definitions: &[DefinitionHistory],
    ) -> Vec<SiteFile> {
        let mut files = Vec::new();
        files.extend(
            self.servers
                .add(entries::of_server(server), &mut self.words),
        );
        for definition in definitions {
            let entry = entries::of_definition(server, definition);
            files.extend(self.later_entries.add(entry, &mut self.words));
        }
        for event in server.events.iter().rev().filter(|it| it.has_changes()) {
            for change in event.changes() {
                let entry = entries::of_change(server, change);
                self.changes.push((event.revision.date, entry));
            }
        }
        files
    }

    /// Returns the remaining files, and the search page.
    pub fn finish(mut self, analysis: &Analysis) -> Vec<SiteFile> {
        let first_change = self.later_entries.next_number;
        let mut files = Vec::new();
        self.changes.sort_by_key(|(date, _)| Reverse(*date));
        for (_, entry) in self.changes {
            files.extend(self.later_entries.add(entry, &mut self.words));
        }
        files.extend(self.servers.close_file());
        files.extend(self.later_entries.close_file());

        let mut editions = self.servers.editions + &self.later_entries.editions;
        let mut first_words = Vec::new();
        for (number, words) in self.words.in_files().into_iter().enumerate() {
            let file = script_file(&format!("words-{number}"), &words);
            editions += &edition(&file.text);
            first_words.push(words[0].0.clone());
            files.push(file);
        }
        let manifest = SearchManifest {
            edition: edition(&editions),
            entries_per_file: ENTRIES_PER_FILE,
            first_definition: self.first_definition,
            first_change,
            first_words,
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
