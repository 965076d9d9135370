//! Says where in a definition each text stands, in a reader's terms.

use std::collections::{HashMap, HashSet};

use crate::drift::wording::{AuthoredText, TextRole};

/// All the texts that stand in one place.
pub struct PlacedText {
    /// As in `query` or `query examples`. Empty for the main description.
    pub place: String,
    pub text: String,
}

/// Whether a text lies at this JSON Pointer or below it.
pub fn is_below(text: &AuthoredText, path: &str) -> bool {
    let rest = text.path.strip_prefix(path);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// All the text of an item, or of its parameter `subject`, except what its signature shows.
pub fn beyond_signature(
    mut texts: Vec<&AuthoredText>,
    signature: &str,
    subject: &str,
) -> Vec<PlacedText> {
    let prose = texts.iter().filter(|text| text.role == TextRole::Prose);
    let described: HashSet<String> = prose.map(|text| owner_of(text)).collect();
    let field_names: HashSet<&str> = texts
        .iter()
        .filter(|text| text.field == "properties")
        .map(|text| text.text)
        .collect();
    texts.retain(|text| {
        let is_named_elsewhere = match text.field {
            "properties" => described.contains(&owner_of(text)),
            "required" => field_names.contains(text.text),
            _ => false,
        };
        text.role == TextRole::Prose || !(is_named_elsewhere || signature.contains(text.text))
    });
    // The main description is read first, and the result last.
    texts.sort_by_cached_key(|text| (!place_of(text, subject).is_empty(), text.is_in_output));
    join_by_place(&texts, subject)
}

/// Joins the texts that stand in one place, such as the members of an `enum`. Keeps their order.
pub fn join_by_place(texts: &[&AuthoredText], subject: &str) -> Vec<PlacedText> {
    let mut joined: Vec<PlacedText> = Vec::new();
    let mut position_by_place: HashMap<String, usize> = HashMap::new();
    for text in texts {
        let place = place_of(text, subject);
        if let Some(&position) = position_by_place.get(&place) {
            let separator = if text.field == "description" {
                "\n\n"
            } else {
                ", "
            };
            joined[position].text += separator;
            joined[position].text += text.text;
        } else {
            position_by_place.insert(place.clone(), joined.len());
            joined.push(PlacedText {
                place,
                text: text.text.to_owned(),
            });
        }
    }
    joined
}

fn owner_of(text: &AuthoredText) -> String {
    match (text.is_in_output, &*text.owner) {
        (false, owner) => owner.to_owned(),
        (true, "") => "result".to_owned(),
        (true, owner) => format!("result.{owner}"),
    }
}

/// Where a text stands, as seen from the item or from the parameter `subject`.
pub fn place_of(text: &AuthoredText, subject: &str) -> String {
    let mut owner = owner_of(text);
    if owner == subject {
        owner.clear();
    }
    let field = match text.field {
        "description" if text.owner.is_empty() && text.path.starts_with("/inputSchema") => "input",
        "description" => "",
        // The names of fields are listed together, whichever object has them.
        "properties" if text.is_in_output => return "result fields".to_owned(),
        "properties" => return "fields".to_owned(),
        other => other,
    };
    format!("{owner} {field}").trim().to_owned()
}
