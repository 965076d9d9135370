//! The words and lines of a review, which every format shares.

use std::collections::BTreeMap;

use super::verdict::{VerdictLine, noun};
use crate::drift::{Impact, Span};
use crate::report::change::proof_sentence;
use crate::review::{
    EditGroup, ItemName, Passage, PassageGroup, PassageKind, Review, ServerReview,
};
use crate::surface::Kind;
use crate::text::{count, inert, label, shorten};

const MAX_LISTED_ITEMS: usize = 100;

const MAX_SIGNATURE_CHARACTERS: usize = 2_000;
/// A list this long is referred to, and not repeated.
const LONG_LIST: usize = 5;

pub struct ReviewLayout {
    pub verdicts: Vec<VerdictLine>,
    pub sections: Vec<ReviewSection>,
    /// What is only counted.
    pub folded: Option<String>,
}

pub struct ReviewSection {
    pub impact: Impact,
    pub lines: Vec<ReviewLine>,
}

/// All of its text is inert.
pub struct ReviewLine {
    pub depth: usize,
    pub spans: Vec<Span>,
}

impl ReviewSection {
    pub fn title(&self) -> &'static str {
        match self.impact {
            Impact::Suspicious => "Suspicious",
            Impact::Breaking => "Breaking",
            Impact::Permissions => "Permissions",
            Impact::Text => "Text to read",
            Impact::Stricter => "Stricter",
            Impact::Compatible => "Compatible",
            Impact::Notation => "Notation",
        }
    }
}

impl ReviewLayout {
    pub fn new(review: &Review) -> Self {
        let mut lines_by_impact = BTreeMap::<Impact, Vec<ReviewLine>>::new();
        let names_servers = review.servers.len() > 1;
        for server in &review.servers {
            for (impact, mut lines) in server_lines(server) {
                if names_servers {
                    put_under_heading(&mut lines, &label(server.server));
                }
                lines_by_impact.entry(impact).or_default().extend(lines);
            }
        }
        Self {
            verdicts: review.servers.iter().map(VerdictLine::new).collect(),
            sections: lines_by_impact
                .into_iter()
                .map(|(impact, lines)| ReviewSection { impact, lines })
                .collect(),
            folded: folded_sentence(review),
        }
    }
}

fn put_under_heading(lines: &mut Vec<ReviewLine>, heading: &str) {
    for line in lines.iter_mut() {
        line.depth += 1;
    }
    lines.insert(0, plain_line(0, heading));
}

fn folded_sentence(review: &Review) -> Option<String> {
    let mut parts = Vec::new();
    for (impact, changes) in &review.folded {
        parts.push(count(*changes, &format!("{impact} change")));
    }
    if review.excepted > 0 {
        parts.push(count(review.excepted, "excepted change"));
    }
    if parts.is_empty() {
        return None;
    }
    Some(format!(
        "Not shown: {}. --verbose lists every change.",
        parts.join(", ")
    ))
}

fn plain_line(depth: usize, text: &str) -> ReviewLine {
    ReviewLine {
        depth,
        spans: vec![Span::Same(inert(text))],
    }
}

fn server_lines(server: &ServerReview) -> BTreeMap<Impact, Vec<ReviewLine>> {
    let mut lister = ItemLister::default();
    let mut lines = BTreeMap::<Impact, Vec<ReviewLine>>::new();
    let shown_edits = server.edits.iter().filter(|edit| edit.is_shown);
    let (serious, minor): (Vec<_>, Vec<_>) =
        shown_edits.partition(|edit| edit.impact < Impact::Text);
    for edit in serious {
        lines
            .entry(edit.impact)
            .or_default()
            .extend(edit_lines(edit, &mut lister));
    }
    for group in &server.text {
        lines
            .entry(Impact::Text)
            .or_default()
            .extend(text_lines(group, &mut lister));
    }
    for edit in minor {
        lines
            .entry(edit.impact)
            .or_default()
            .extend(edit_lines(edit, &mut lister));
    }
    lines
}

/// Names the items of each group, in the order in which the groups are shown.
#[derive(Default)]
struct ItemLister<'a> {
    last_long_list: Vec<ItemName<'a>>,
}

impl<'a> ItemLister<'a> {
    fn list(&mut self, items: &[ItemName<'a>]) -> String {
        let kind = items[0].kind;
        if kind == Kind::Instructions {
            return "the instructions".to_owned();
        }
        let how_many = count(items.len(), &noun(kind));
        if items == self.last_long_list {
            return format!("the same {how_many}");
        }
        if items.len() >= LONG_LIST {
            self.last_long_list = items.to_vec();
        }

        let mut names: Vec<String> = items
            .iter()
            .take(MAX_LISTED_ITEMS)
            .map(item_label)
            .collect();
        if items.len() > MAX_LISTED_ITEMS {
            names.push(format!("and {} more", items.len() - MAX_LISTED_ITEMS));
        }
        let names = names.join(", ");
        match (items.len(), kind) {
            (LONG_LIST.., _) => format!("{how_many} ({names})"),
            (_, Kind::Tool) => names,
            _ => format!("{} {names}", noun(kind)),
        }
    }
}

fn item_label(item: &ItemName) -> String {
    match item.was {
        Some(was) => format!("{} → {}", label(was), label(item.name)),
        None => label(item.name),
    }
}

fn edit_lines<'a>(edit: &EditGroup<'a>, lister: &mut ItemLister<'a>) -> Vec<ReviewLine> {
    let grade = format!("{}, {}", edit.rule.id, edit.rule.severity.as_str());
    let heading = format!("{} ({grade}): {}", edit.detail, lister.list(&edit.items));
    let mut lines = vec![plain_line(0, &heading)];
    if let Some((item, proof)) = edit.proof {
        lines.push(plain_line(1, &proof_sentence(item, proof)));
    }
    lines
}

fn text_lines<'a>(group: &PassageGroup<'a>, lister: &mut ItemLister<'a>) -> Vec<ReviewLine> {
    let heading = match &group.kind {
        PassageKind::NewItem(signature) => {
            format!(
                "new {} {}",
                noun(group.items[0].kind),
                shorten(signature, MAX_SIGNATURE_CHARACTERS)
            )
        }
        PassageKind::NewParameter(signature) => {
            format!(
                "new parameter {}, in {}",
                shorten(signature, MAX_SIGNATURE_CHARACTERS),
                lister.list(&group.items)
            )
        }
        PassageKind::Edit => match label(&group.passages[0].place).as_str() {
            "" if group.items[0].kind == Kind::Instructions => lister.list(&group.items),
            "" => format!("description of {}", lister.list(&group.items)),
            place => format!("`{place}` in {}", lister.list(&group.items)),
        },
    };
    let mut lines = vec![plain_line(0, &heading)];
    let is_all_new = group.kind != PassageKind::Edit;
    lines.extend(
        group
            .passages
            .iter()
            .map(|passage| passage_line(passage, is_all_new)),
    );
    lines
}

/// The text of something wholly new needs no marks, but does need its place.
fn passage_line(passage: &Passage, is_all_new: bool) -> ReviewLine {
    let mut spans = Vec::new();
    if is_all_new && !passage.place.is_empty() {
        spans.push(Span::Same(format!("{}: ", label(&passage.place))));
    }
    let mut needs_space = false;
    for sentence in &passage.sentences {
        if needs_space {
            spans.push(Span::Same(" ".to_owned()));
        }
        spans.extend(sentence.spans.iter().map(|span| match span {
            Span::Added(text) if !is_all_new => Span::Added(inert(text)),
            Span::Added(text) | Span::Same(text) => Span::Same(inert(text)),
            Span::Removed(text) => Span::Removed(inert(text)),
        }));
        // As in any word diff, what is removed stands right against what replaces it.
        needs_space = !sentence.is_removal();
    }
    match (passage.sentences.len(), passage.repeated) {
        (_, 0) => {}
        (0, _) => spans.push(Span::Same("(as above)".to_owned())),
        (_, repeated) => spans.push(Span::Same(format!(
            " (and {} shown above)",
            count(repeated, "sentence")
        ))),
    }
    ReviewLine { depth: 1, spans }
}
