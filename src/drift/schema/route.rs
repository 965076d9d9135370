//! The way from the root of a call to the place of a difference, so that a witness can show it there.

use std::iter::successors;
use std::rc::Rc;

use serde_json::Value;

/// A longer route ends early. Its witness then shows some difference at or below its end.
const MAX_STEPS: usize = 48;

/// One keyword as it stands in a schema.
#[derive(Clone, Copy)]
pub struct WrittenKeyword<'a> {
    pub keyword: &'a str,
    pub value: &'a Value,
    pub holder: &'a Value,
}

/// Says something about the value that has been reached, or goes on to a part of it.
pub enum RouteStep<'a> {
    /// One of these subschemas accepts the value, and the other refuses it.
    Between {
        old: &'a Value,
        new: &'a Value,
    },
    Property(&'a str),
    /// A member that none of these schemas lists or has a pattern for.
    Unlisted(Vec<&'a Value>),
    /// A member whose name matches this pattern.
    Matching(&'a str),
    Item(usize),
    ItemFrom(usize),
    /// The value is an object without this member.
    Lacks(&'a str),
    IsNull,
    /// The value fails one of the refusing side's keywords. Nothing can follow this step.
    Fails {
        old: Vec<WrittenKeyword<'a>>,
        new: Vec<WrittenKeyword<'a>>,
    },
}

struct RouteLink<'a> {
    step: RouteStep<'a>,
    before: SchemaRoute<'a>,
}

/// Routes share their beginnings, so a copy is cheap.
#[derive(Clone, Default)]
pub struct SchemaRoute<'a> {
    last: Option<Rc<RouteLink<'a>>>,
    length: usize,
}

impl<'a> SchemaRoute<'a> {
    pub fn then(&self, step: RouteStep<'a>) -> Self {
        let last_step = self.steps_backwards().next();
        if self.length >= MAX_STEPS || matches!(last_step, Some(RouteStep::Fails { .. })) {
            return self.clone();
        }
        let before = self.clone();
        Self {
            last: Some(Rc::new(RouteLink { step, before })),
            length: self.length + 1,
        }
    }

    pub fn steps_backwards(&self) -> impl Iterator<Item = &RouteStep<'a>> {
        let links = successors(self.last.as_deref(), |link| link.before.last.as_deref());
        links.map(|link| &link.step)
    }
}
