//! A review as part of a web page.

use maud::{Markup, html};

use super::layout::{ReviewLayout, ReviewSection};
use super::verdict::VerdictLine;
use crate::report::change::html_span;

pub fn verdicts(layout: &ReviewLayout) -> Markup {
    html! { ul { @for line in &layout.verdicts { li { (verdict(line)) } } } }
}

fn verdict(line: &VerdictLine) -> Markup {
    html! {
        (line.subject) ": "
        @for (index, (impact, reason)) in line.impacts.iter().enumerate() {
            @if index > 0 { ", " }
            b { (impact) }
            @if let Some(reason) = reason { " (" (reason) ")" }
        }
        "; " (line.figures)
    }
}

pub fn sections(layout: &ReviewLayout) -> Markup {
    html! {
        @for section in &layout.sections { h2 { (section.title()) } (lines(section)) }
        @if let Some(folded) = &layout.folded { p { (folded) } }
    }
}

fn lines(section: &ReviewSection) -> Markup {
    html! {
        pre {
            @for line in &section.lines {
                ("  ".repeat(line.depth))
                @for span in &line.spans { (html_span(span)) }
                "\n"
            }
        }
    }
}
