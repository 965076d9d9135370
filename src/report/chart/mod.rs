//! SVG charts. Each is drawn once, and then framed as a file of its own or as a figure in a page.
//!
//! The charts are in `daily`, `rates`, `calendar`, `rules`, `releases`, `causes`, `timeline` and
//! `tokens`. They share:
//!
//! - `frame`: the [`Chart`] itself, with its title, notes and legend.
//! - `canvas`: the room that a plot has, and the shapes that are drawn in it.
//! - `fill`: the colours, which are classes in `chart.css`.
//! - `axis`: scales of counts and of dates.
//! - `bars`: a plot with one bar in each row.
//! - `trace`: what each mark stands for, which a page turns into a link.

mod axis;
mod bars;
mod calendar;
mod canvas;
mod causes;
mod daily;
mod fill;
mod frame;
mod rates;
mod releases;
mod rules;
mod timeline;
mod tokens;
mod trace;

pub use calendar::calendar;
pub use causes::causes;
pub use daily::daily;
pub use frame::{Chart, STYLE};
pub use rates::rates;
pub use releases::releases;
pub use rules::{release_rules, rules};
pub use timeline::{server_timeline, timeline};
pub use tokens::tokens;
pub use trace::MarkSubject;
