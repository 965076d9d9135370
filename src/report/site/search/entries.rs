//! What a search can find: how each result is shown, and the text by which it is found.

use serde::Serialize;

use crate::analysis::{DefinitionHistory, EventChange, ServerProfile};
use crate::drift::{Impacts, Span};
use crate::report::change::{first_words, last_words};
use crate::report::numbers::source_name;
use crate::report::site::event;
use crate::report::site::fragments::{as_words, short_text};
use crate::report::site::paths::{INDEX_PAGE, change_address, definition_address, server_link};
use crate::report::site::quoted::{self, marked_text, start_of};
use crate::review::DefinitionOutline;
use crate::text::escape_invisible;

/// How much unchanged text stays on either side of an edit, so that a phrase across it is found.
const CONTEXT_CHARACTERS: usize = 40;
// These bound what a result shows. All of its text can be searched.
const MAX_SPAN_CHARACTERS: usize = 240;
const MAX_EXCERPT_BYTES: usize = 1200;

/// No text in it has an invisible character.
#[derive(Serialize)]
pub struct SearchEntry {
    title: String,
    about: String,
    url: String,
    #[serde(skip_serializing_if = "Impacts::is_empty")]
    impacts: Impacts,
    /// Lines, as spans that each start with their mark. The script shows the line that fits best.
    excerpts: Vec<Vec<String>>,
}

pub struct FindableEntry {
    pub entry: SearchEntry,
    /// A match in this ranks higher.
    pub name: String,
    pub text: String,
}

impl FindableEntry {
    /// `lines` are shown and searched. `keywords` are only searched.
    fn new(name: &str, about: String, url: String, lines: &[Vec<Span>], keywords: &str) -> Self {
        let mut text = keywords.to_owned();
        let mut excerpts = Vec::new();
        let mut room = MAX_EXCERPT_BYTES;
        for line in lines {
            let mut excerpt = Vec::new();
            for span in line {
                let marked = marked_text(span).replace(['\n', '\t', '\r'], " ");
                text = text + " " + &marked;
                if room > 0 {
                    let shown = start_of(&marked, MAX_SPAN_CHARACTERS);
                    room = room.saturating_sub(shown.len());
                    excerpt.push(escape_invisible(&shown).into_owned());
                }
            }
            if !excerpt.is_empty() {
                excerpts.push(excerpt);
            }
        }
        let entry = SearchEntry {
            title: short_text(name),
            about,
            url,
            impacts: Impacts::default(),
            excerpts,
        };
        Self {
            entry,
            name: name.to_owned(),
            text,
        }
    }
}

pub fn of_server(server: &ServerProfile) -> FindableEntry {
    let finding = server.latest.finding.as_ref();
    let package = finding.and_then(|it| it.capture.package.as_ref());
    let mut facts = Vec::new();
    facts.extend(package.map(|package| package.name.as_str()));
    facts.extend(server.version());
    facts.extend(server.rates.tier.as_deref());
    let about = facts.join(" · ");
    let url = server_link(server, INDEX_PAGE);
    FindableEntry::new(server.name(), short_text(&about), url, &[], &about)
}

pub fn of_definition(server: &ServerProfile, definition: &DefinitionHistory) -> FindableEntry {
    let mut lines = Vec::new();
    for current in &definition.current {
        let outline = DefinitionOutline::of_item(current.item);
        let texts = outline.texts.into_iter().map(|placed| placed.text);
        lines.extend(
            texts
                .chain([outline.signature])
                .map(|it| vec![Span::Same(it)]),
        );
    }
    let kind = as_words(definition.kind.as_str());
    let mut about = format!("{kind} of {}", short_text(server.name()));
    if definition.current.is_empty() && server.has_known_surface() {
        about += ", no longer served";
    }
    let address = definition_address(definition.kind, definition.name);
    let url = server_link(server, &address);
    FindableEntry::new(definition.name, about, url, &lines, server.name())
}

pub fn of_change(server: &ServerProfile, change: EventChange) -> FindableEntry {
    let (revision, recorded) = (&change.event.revision, &change.edit.recorded);
    let fields = change.edit.change.iter().flat_map(quoted::changed_fields);
    let mut paths = Vec::new();
    let mut lines = Vec::new();
    for field in fields {
        lines.push(with_little_context(quoted::spans(&field)));
        paths.push(field.path);
    }
    let subject = format!(
        "{} {}",
        short_text(server.name()),
        event::versions(revision)
    );
    let about = format!(
        "{} in {}, {}, {}",
        recorded.op.as_str(),
        subject.trim_end(),
        revision.date,
        source_name(change.event.is_reconstructed())
    );
    let keywords = format!(
        "{about} {} {} {} {} {}",
        recorded.was.as_deref().unwrap_or_default(),
        recorded.impacts,
        recorded.cause,
        recorded.rules.join(" "),
        paths.join(" ")
    );
    let url = server_link(server, &change_address(change));
    let mut findable = FindableEntry::new(&recorded.name, about, url, &lines, &keywords);
    findable.entry.impacts = recorded.impacts.clone();
    findable
}

fn with_little_context(mut spans: Vec<Span>) -> Vec<Span> {
    let span_count = spans.len();
    for (index, span) in spans.iter_mut().enumerate() {
        if let Span::Same(text) = span
            && text.chars().count() > 2 * CONTEXT_CHARACTERS
        {
            let start = first_words(text, CONTEXT_CHARACTERS);
            let end = last_words(text, CONTEXT_CHARACTERS);
            *text = match index {
                0 => format!("… {end}"),
                _ if index + 1 == span_count => format!("{start} …"),
                _ => format!("{start} … {end}"),
            };
        }
    }
    spans
}
