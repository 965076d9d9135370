//! Judges the keywords of one pair of schemas.

use std::collections::BTreeSet;

use serde_json::Value;

use super::limits::{Move, allowed_types, allowed_values, implied_types, limit_move, set_move};
use super::shape::{Place, Shape};
use super::{Pair, Polarity, Position, Walk, weight};
use crate::assess::spaced;
use crate::drift::fields::{edit, shown, text_hit};
use crate::drift::{Hit, rules};
use crate::surface::normal::{SCHEMA_MAP_KEYWORDS, SUBSCHEMA_KEYWORDS, same_value};
use crate::text::label;

impl<'a> Walk<'a> {
    pub(super) fn compare(
        &mut self,
        Pair {
            mut old,
            mut new,
            at,
        }: Pair<'a>,
    ) {
        if old.never != new.never {
            let (how, word) = if new.never {
                (Move::Narrowed, "refused")
            } else {
                (Move::Widened, "allowed")
            };
            return self.moved(
                how,
                &at,
                &new.place.path,
                format!("{} became {word}", at.subject),
            );
        }
        if self.spend(listed(&old) + listed(&new)) {
            self.null(&old, &new, &at);
        }
        self.unions(&mut old, &mut new, &at);
        if self.is_new_work(&["type", "enum", "const"], &old, &new, &at) {
            self.types_and_values(&old, &new, &at);
        }
        if self.is_new_work(&["properties", "required"], &old, &new, &at) {
            self.properties(&old, &new, &at);
        }
        let keywords: BTreeSet<&str> = old
            .keywords
            .keys()
            .chain(new.keywords.keys())
            .copied()
            .collect();
        for keyword in keywords {
            let (olds, news) = (old.all(keyword), new.all(keyword));
            let is_nested =
                SUBSCHEMA_KEYWORDS.contains(&keyword) || SCHEMA_MAP_KEYWORDS.contains(&keyword);
            match keyword {
                "type" | "enum" | "const" => {}
                "properties" if olds.iter().chain(news).all(|place| place.value.is_object()) => {}
                "required" if olds.iter().chain(news).all(|place| place.value.is_array()) => {}
                _ if is_nested => {
                    for index in 0..olds.len().max(news.len()) {
                        self.nested(keyword, olds.get(index), news.get(index), &at);
                    }
                }
                _ => self.leaves(keyword, olds, news, &at),
            }
        }
    }

    fn null(&mut self, old: &Shape, new: &Shape, at: &Position) {
        let (Some(was), Some(is), false) = (old.nullable(), new.nullable(), at.is_branch) else {
            return;
        };
        let path = &*new.place.path;
        if was && !is {
            self.moved(
                Move::Narrowed,
                at,
                path,
                format!("{} can no longer be null", at.subject),
            );
        } else if is && !was {
            let detail = format!("{} can now be null", at.subject);
            match self.is_output || at.polarity != Polarity::Same {
                true => self.moved(Move::Widened, at, path, detail),
                false => self.hits.push(Hit::new(rules::NULLABLE, path, detail)),
            }
        }
    }

    fn types_and_values(&mut self, old: &Shape, new: &Shape, at: &Position) {
        let stated = |keywords: &[&str]| {
            let places = [new, old]
                .into_iter()
                .flat_map(|shape| keywords.iter().flat_map(|keyword| shape.all(keyword)));
            places
                .map(|place| (place.path.clone(), weight(place.value)))
                .reduce(|first, next| (first.0, first.1 + next.1))
        };
        let (types, values) = (stated(&["type"]), stated(&["enum", "const"]));
        if !self.spend(types.iter().chain(&values).map(|(_, weight)| weight).sum()) {
            return;
        }
        let (was, is) = (allowed_types(old), allowed_types(new));
        let covers = |shape, types: &Option<BTreeSet<String>>| {
            implied_types(shape)
                .is_some_and(|implied| types.as_ref().is_none_or(|types| implied.is_subset(types)))
        };
        let values_decide = covers(old, &was) && covers(new, &is);
        if let (Some(how), Some((path, _)), false) =
            (set_move(was.as_ref(), is.as_ref()), types, values_decide)
        {
            let detail = format!(
                "{} went from {} to {}",
                at.subject,
                type_names(was),
                type_names(is)
            );
            self.moved(how, at, &path, detail);
        }
        let (was, is) = (allowed_values(old), allowed_values(new));
        let (Some(how), Some((path, _))) = (set_move(was.as_ref(), is.as_ref()), values) else {
            return;
        };
        match (was, is) {
            (Some(was), Some(is)) => {
                for (how, verb, values) in [
                    (Move::Narrowed, "lost", &was - &is),
                    (Move::Widened, "gained", &is - &was),
                ] {
                    if !values.is_empty() {
                        self.moved(
                            how,
                            at,
                            &path,
                            format!("{} {verb} {}", at.subject, list(values, ", ")),
                        );
                    }
                }
            }
            (None, Some(is)) => self.moved(
                how,
                at,
                &path,
                format!("{} became limited to {}", at.subject, list(is, ", ")),
            ),
            _ => self.moved(
                how,
                at,
                &path,
                format!("{} is no longer limited to listed values", at.subject),
            ),
        }
    }

    /// Keywords whose value is not a schema.
    pub(super) fn leaves(&mut self, keyword: &str, olds: &[Place], news: &[Place], at: &Position) {
        let cost: usize = olds
            .iter()
            .chain(news)
            .map(|place| weight(place.value))
            .sum();
        if !self.spend(cost * (olds.len() + news.len())) {
            return;
        }
        let [gone, came] = [(olds, news), (news, olds)].map(|(these, others)| {
            let differs = |place: &&Place| {
                !others
                    .iter()
                    .any(|other| same_value(other.value, place.value))
            };

            these
                .iter()
                .filter(differs)
                .map(|place| (place.value, &*place.path))
                .collect::<Vec<_>>()
        });
        for index in 0..gone.len().max(came.len()) {
            let (old, new) = (gone.get(index), came.get(index));
            let path = new.or(old).map_or("", |(_, path)| path);
            self.leaf(
                keyword,
                old.map(|(value, _)| *value),
                new.map(|(value, _)| *value),
                path,
                at,
            );
        }
    }

    fn leaf(
        &mut self,
        keyword: &str,
        old: Option<&Value>,
        new: Option<&Value>,
        path: &str,
        at: &Position,
    ) {
        let what = format!("the {} of {}", label(keyword), at.subject);
        let with_values = || match (old, new) {
            (Some(old), Some(new)) => format!("{what} went from {} to {}", shown(old), shown(new)),
            (None, Some(new)) => format!("{what} was set to {}", shown(new)),
            _ => format!("{what} was removed"),
        };
        if let Some(how) = limit_move(keyword, old, new) {
            return self.moved(how, at, path, with_values());
        }
        // Schema generators use names as titles, and give an optional parameter a null default.
        let is_root = !at.subject.starts_with('`');
        let is_name =
            |title: &str| spaced(title) == spaced(&at.subject) || is_root && !title.contains(' ');
        let echoes_name = |title: &Value| title.as_str().is_some_and(is_name);
        let mut sides = old.into_iter().chain(new);
        self.hits.push(match keyword {
            "description" => text_hit(rules::NESTED_DESCRIPTION, path, &what, old, new),
            "title" if !sides.all(echoes_name) => text_hit(rules::TITLE, path, &what, old, new),
            "default" if !self.is_output && !sides.all(Value::is_null) => {
                Hit::new(rules::DEFAULT, path, with_values())
            }
            _ => Hit::new(
                rules::SCHEMA_OTHER,
                path,
                format!("{what} {}", edit(old, new)),
            ),
        });
    }
}

/// How many types and values a look for `null` has to pass.
fn listed(shape: &Shape) -> usize {
    let lists = shape.all("type").iter().chain(shape.all("enum"));
    lists
        .filter_map(|place| place.value.as_array())
        .map(|list| list.len() / 8)
        .sum()
}

fn type_names(types: Option<BTreeSet<String>>) -> String {
    let Some(mut types) = types else {
        return "any type".to_owned();
    };
    if types.contains("number") {
        types.remove("integer");
    }
    if types.is_empty() {
        "null".to_owned()
    } else {
        list(types, " or ")
    }
}

fn list(members: BTreeSet<String>, separator: &str) -> String {
    label(&Vec::from_iter(members).join(separator))
}
