//! Each server's rate, with its interval.

use maud::html;

use super::axis::Scale;
use super::{Chart, Plot, ROW, keep_first, percent, px, row_middle, row_name, thousands};
use crate::analysis::Analysis;
use crate::text::count;
use crate::watchlist::is_control;

const ROOM_FOR_A_RATE: f64 = 62.0;
const ROOM_FOR_DAYS: f64 = 98.0;

pub fn rates(analysis: &Analysis) -> Chart {
    let (name, title) = ("rates", "How often each server changes");
    let rated = analysis.servers.iter().filter_map(|(name, server)| {
        Some((
            *name,
            server,
            server.figures.rate?,
            server.figures.interval?,
        ))
    });
    let mut rows: Vec<_> = rated.collect();
    if rows.is_empty() {
        return Chart::empty(
            name,
            title,
            "No rates yet: a server's first observed day is the one after its adoption.",
        );
    }
    let mut notes = vec![
        "The share of its observed days on which a definition changed, with an exact 95% interval."
            .to_owned(),
    ];
    if let unrated @ 1.. = analysis.servers.len() - rows.len() {
        notes.push(format!(
            "Left out, with no observed day and so no rate: {}.",
            count(unrated, "server")
        ));
    }
    rows.sort_by(|a, b| b.2.total_cmp(&a.2));
    keep_first(&mut rows, &mut notes);

    let highest = rows.iter().map(|(.., [_, high])| *high).fold(0.0, f64::max);
    let scale = Scale::holding((100.0 * highest).ceil() as usize);
    let floor = ROW * rows.len() as f64;
    let plot = Plot::new(floor + 22.0, |canvas| {
        let rates_end = canvas.right() - if canvas.is_narrow { 0.0 } else { ROOM_FOR_DAYS };
        let (left, right) = (canvas.names_end + 6.0, rates_end - ROOM_FOR_A_RATE);
        let x = |share: f64| px(left + (right - left) * 100.0 * share / scale.top as f64);
        html! {
            @for tick in scale.ticks() {
                @let x = x(tick as f64 / 100.0);
                path.grid d={ "M" (x) " 0V" (floor) } {}
                text.soft x=(x) y=(floor + 16.0) text-anchor="middle" { (tick) "%" }
            }
            @for (row, (name, server, rate, [low, high])) in rows.iter().enumerate() {
                @let y = row_middle(row);
                @let fill = if is_control(server.tier.as_deref()) { "first" } else { "changed" };
                (row_name(row, name, canvas.names_end))
                path.whisker d={ "M" (x(*low)) " " (y) "H" (x(*high)) } {}
                circle class=(fill) cx=(x(*rate)) cy=(y) r="4" {}
                text x=(rates_end) y=(y + 4.5) text-anchor="end" { (percent(*rate)) }
                @if !canvas.is_narrow {
                    text.soft x=(canvas.right()) y=(y + 4.5) text-anchor="end" {
                        (thousands(server.figures.change_days)) " of " (thousands(server.figures.observed_days))
                    }
                }
            }
        }
    });
    let legend = match rows
        .iter()
        .any(|(_, server, ..)| is_control(server.tier.as_deref()))
    {
        true => vec![("changed", "watched server"), ("first", "frozen control")],
        false => Vec::new(),
    };
    Chart {
        name,
        title,
        notes,
        legend,
        plot: Some(plot),
    }
}
