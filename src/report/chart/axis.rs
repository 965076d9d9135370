//! Scales of counts and of dates, with their ticks.

use chrono::{Datelike, NaiveDate};
use maud::{Markup, html};

use super::canvas::{Canvas, round_px};
use crate::analysis::periods::{DateRange, Periods};
use crate::report::numbers::thousands;

const MAX_TICKS_ABOVE_ZERO: usize = 6;
/// Beyond this, a column would be too thin to see.
const MAX_COLUMNS: usize = 180;
/// Keeps a few days from being stretched across the whole plot.
const MAX_COLUMN_WIDTH: f64 = 80.0;
const ROOM_FOR_A_DATE: f64 = 76.0;
/// Keeps the first and the last date from being cut off at the canvas's edge.
const DATE_MARGIN: f64 = 30.0;

/// Counts from zero to a round number.
pub struct CountScale {
    tick_step: usize,
    pub top: usize,
}

impl CountScale {
    pub fn reaching(highest: usize) -> Self {
        let tick_step = round_tick_step(highest);
        Self {
            tick_step,
            top: highest.max(1).next_multiple_of(tick_step),
        }
    }

    pub fn ticks(&self) -> impl Iterator<Item = usize> {
        (0..=self.top).step_by(self.tick_step)
    }

    /// How far up the scale a value is, from 0 to 1.
    pub fn fraction(&self, value: usize) -> f64 {
        value as f64 / self.top as f64
    }

    /// A labelled horizontal line for each tick, with zero at `bottom`.
    pub fn grid_lines(&self, dates: &DateAxis, bottom: f64, height: f64) -> Markup {
        html! {
            @for tick in self.ticks() {
                @let y = round_px(bottom - height * self.fraction(tick));
                path.grid d={ "M" (dates.left) " " (y) "H" (dates.canvas.right()) } {}
                text.soft x=(dates.left - 8.0) y=(round_px(y + 4.0)) text-anchor="end" {
                    (thousands(tick))
                }
            }
        }
    }
}

/// The smallest of 1, 2, 5, 10, 20, 50 and so on that reaches `highest` in few enough ticks.
fn round_tick_step(highest: usize) -> usize {
    for power in 0..18 {
        for digit in [1, 2, 5] {
            let step = digit * 10_usize.pow(power);
            if highest.div_ceil(step) <= MAX_TICKS_ABOVE_ZERO {
                return step;
            }
        }
    }
    highest
}

/// One period for each column: single days while they fit, and then as few whole weeks as fit.
pub fn column_periods(range: DateRange) -> Periods {
    let days = range.day_count();
    let days_each = if days <= MAX_COLUMNS {
        1
    } else {
        7 * days.div_ceil(7 * MAX_COLUMNS)
    };
    Periods { range, days_each }
}

/// `day`, `week` or `3 weeks`.
pub fn period_name(periods: Periods) -> String {
    match periods.days_each {
        1 => "day".to_owned(),
        7 => "week".to_owned(),
        days => format!("{} weeks", days / 7),
    }
}

/// Periods, laid out as columns from left to right.
pub struct DateAxis {
    periods: Periods,
    canvas: Canvas,
    left: f64,
    pub column_width: f64,
}

/// The dates that get a label, and the labels' `strftime` format.
struct DateTicks {
    dates: Vec<NaiveDate>,
    format: &'static str,
}

impl DateAxis {
    pub fn new(periods: Periods, canvas: Canvas, left: f64) -> Self {
        let room_per_column = (canvas.right() - left) / periods.count() as f64;
        Self {
            periods,
            canvas,
            left,
            column_width: room_per_column.min(MAX_COLUMN_WIDTH),
        }
    }

    pub fn column_left(&self, column: usize) -> f64 {
        self.left + self.column_width * column as f64
    }

    pub fn column_middle(&self, column: usize) -> f64 {
        self.column_left(column) + self.column_width / 2.0
    }

    /// The middle of a date, inside its column.
    pub fn x(&self, date: NaiveDate) -> f64 {
        let days = self.periods.range.day_index(date) as f64 + 0.5;
        round_px(self.left + self.column_width * days / self.periods.days_each as f64)
    }

    /// Dates under a plot that ends at `bottom`.
    pub fn labels(&self, bottom: f64) -> Markup {
        let ticks = self.ticks();
        html! {
            @for date in &ticks.dates {
                @let x = self.x(*date);
                @let label_x = x.clamp(DATE_MARGIN, self.canvas.width - DATE_MARGIN);
                path.whisker d={ "M" (x) " " (bottom + 2.0) "v4" } {}
                text.soft x=(label_x) y=(bottom + 20.0) text-anchor="middle" {
                    (date.format(ticks.format))
                }
            }
        }
    }

    /// Ticks every few days, months or years: as close together as their labels allow.
    fn ticks(&self) -> DateTicks {
        let days_per_label = ROOM_FOR_A_DATE * self.periods.days_each as f64 / self.column_width;
        let min_days_apart = days_per_label.ceil() as usize;
        let dates = self.periods.range.dates();

        let days_apart = [1, 2, 7, 14]
            .into_iter()
            .find(|days| *days >= min_days_apart);
        if let Some(days_apart) = days_apart {
            return DateTicks {
                dates: dates.step_by(days_apart).collect(),
                format: "%-d %b",
            };
        }

        let months_apart = [1, 2, 3, 6]
            .into_iter()
            .find(|months| 30 * months >= min_days_apart)
            .unwrap_or(12 * min_days_apart.div_ceil(365));
        let dates = dates.filter(|date| starts_nth_month(*date, months_apart));
        DateTicks {
            dates: dates.collect(),
            format: "%b %Y",
        }
    }
}

/// Whether the date is the first day of every `n`th month, counted from January of the year 0.
fn starts_nth_month(date: NaiveDate, n: usize) -> bool {
    let month_number = 12 * date.year() + date.month0() as i32;
    date.day() == 1 && month_number % n as i32 == 0
}
