//! Adds exceptions to `exceptions.json`, and keeps its comments and layout as they are.

use std::path::PathBuf;

use chrono::NaiveDate;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde::Serialize;

use super::file;
use crate::dataset::files::Damage;
use crate::dataset::{Dataset, DatasetFile, DatasetReader, Result, failed_to, layout};
use crate::drift::{Exception, rules};
use crate::watchlist::Source;
use crate::watchlist::edit::replace_file;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const OWN_FILE: DatasetFile = DatasetFile::Record(layout::EXCEPTIONS);

#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ExceptionWrite {
    Added,
    /// The file had an exception for the same changes, which got the new reason and dates.
    Renewed,
}

pub struct ExceptionsEditor {
    pub path: PathBuf,
    has_byte_order_mark: bool,
    root: CstRootNode,
    list: CstArray,
    /// One for each element of `list`.
    exceptions: Vec<Exception>,
}

impl ExceptionsEditor {
    /// A missing file opens as an empty list. One with a mistake is an error.
    pub fn open(dataset: &Dataset) -> Result<Self> {
        let damaged = |problem: &str| dataset.damaged(OWN_FILE, Damage::Content(problem.into()));
        let bytes = dataset.bytes(OWN_FILE)?.unwrap_or(b"[]\n".to_vec());
        let exceptions = file::parse(&bytes).map_err(|it| dataset.damaged(OWN_FILE, it))?;
        let text = String::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| damaged("driftlog adds only to files in UTF-8"))?;

        let root = CstRootNode::parse(text.trim_start_matches(BYTE_ORDER_MARK), &Source::dialect())
            .map_err(|error| damaged(&error.to_string()))?;
        let list = list_in(&root).ok_or_else(|| damaged("it has no list of exceptions"))?;
        Ok(Self {
            path: dataset.folder.join(layout::EXCEPTIONS),
            has_byte_order_mark: text.starts_with(BYTE_ORDER_MARK),
            root,
            list,
            exceptions,
        })
    }

    pub fn add(&mut self, exception: &Exception, today: NaiveDate) -> ExceptionWrite {
        let expires = exception.expires.clone().unwrap_or_default();
        let terms = [
            ("reason", exception.reason.clone()),
            ("added", today.to_string()),
            ("expires", expires),
        ];
        if let Some(object) = self.same_as(exception) {
            for (key, text) in terms {
                set(&object, key, text);
            }
            return ExceptionWrite::Renewed;
        }

        let scope = [
            (
                "rule",
                Some(exception.rule.clone()).filter(|it| !it.is_empty()),
            ),
            ("impact", exception.impact.map(|impact| impact.to_string())),
            ("server", Some(exception.server.clone())),
            ("tool", exception.tool.clone()),
        ];
        let named = scope
            .into_iter()
            .filter_map(|(key, text)| Some((key, text?)));
        let members = named
            .chain(terms)
            .map(|(key, text)| (key.to_owned(), CstInputValue::String(text)));
        self.list.append(CstInputValue::Object(members.collect()));
        self.exceptions.push(exception.clone());
        ExceptionWrite::Added
    }

    fn same_as(&self, new: &Exception) -> Option<CstObject> {
        let index = self.exceptions.iter().position(|old| {
            rules::rule(&old.rule) == rules::rule(&new.rule)
                && (old.impact, &old.server, &old.tool) == (new.impact, &new.server, &new.tool)
        })?;
        self.list.elements().get(index)?.as_object()
    }

    pub fn save(&self) -> Result<()> {
        let mut text = self.root.to_string();
        if self.has_byte_order_mark {
            text.insert_str(0, BYTE_ORDER_MARK);
        }
        replace_file(&self.path, &text).map_err(failed_to("write", &self.path))
    }
}

fn list_in(root: &CstRootNode) -> Option<CstArray> {
    if let Some(list) = root.array_value() {
        return Some(list);
    }
    let mut object = root.object_value()?;
    while let Some(inner) = object.object_value("exceptions") {
        object = inner;
    }
    object.array_value("exceptions")
}

fn set(object: &CstObject, key: &str, text: String) {
    let value = CstInputValue::String(text);
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}
