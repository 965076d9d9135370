//! A whole tool or parameter for a reader: its signature, and its texts. No raw JSON.

use serde_json::Value;

use super::places::{PlacedText, beyond_signature, is_below};
use super::signature;
use crate::drift::wording::{AuthoredText, TextRole, authored_texts};
use crate::surface::Item;

/// None of its text is inert.
pub struct DefinitionOutline {
    pub signature: String,
    pub texts: Vec<PlacedText>,
}

impl DefinitionOutline {
    pub fn of_item(item: &Item) -> Self {
        let definition = item.normal();
        let signature = signature::of_item(item.kind(), item.name(), &definition);
        let texts = authored_texts(item.kind(), &definition);
        Self {
            texts: beyond_signature(texts.iter().collect(), &signature, ""),
            signature,
        }
    }

    /// `texts` are the parameter's name, and then everything inside it.
    pub(super) fn of_parameter(definition: &Value, texts: &[AuthoredText]) -> Self {
        let name = &texts[0];
        let signature = signature::of_parameter(definition, &name.path, name.text, &name.owner);
        Self {
            texts: beyond_signature(texts.iter().collect(), &signature, &name.owner),
            signature,
        }
    }

    /// The parameter at a JSON Pointer, if there is one there.
    pub fn at_path(item: &Item, path: &str) -> Option<Self> {
        let definition = item.normal();
        let mut texts = authored_texts(item.kind(), &definition);
        texts.retain(|text| is_below(text, path));
        let first = texts.first()?;
        let is_parameter = first.role == TextRole::Parameter && *first.path == *path;
        is_parameter.then(|| Self::of_parameter(&definition, &texts))
    }
}
