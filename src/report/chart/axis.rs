//! Scales and their ticks.

use chrono::{Datelike, NaiveDate};
use maud::{Markup, html};

use super::{Canvas, px, thousands};

/// Beyond this, a column would be too thin to see.
const MAX_COLUMNS: usize = 180;
/// A few days are not stretched across the whole plot.
const WIDEST_COLUMN: f64 = 80.0;
const ROOM_FOR_A_DATE: f64 = 76.0;

/// Counts from zero to a round number.
pub struct Scale {
    step: usize,
    pub top: usize,
}

impl Scale {
    pub fn holding(most: usize) -> Self {
        let steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
        let step = steps
            .into_iter()
            .find(|step| most.div_ceil(*step) <= 6)
            .unwrap_or(most);
        Self {
            step,
            top: most.max(1).next_multiple_of(step),
        }
    }

    pub fn ticks(&self) -> impl Iterator<Item = usize> {
        (0..=self.top).step_by(self.step)
    }

    pub fn share(&self, value: usize) -> f64 {
        value as f64 / self.top as f64
    }

    /// Level lines across the columns, with zero at `floor`.
    pub fn upright(
        &self,
        Columns { left, canvas, .. }: &Columns,
        floor: f64,
        height: f64,
    ) -> Markup {
        html! {
            @for tick in self.ticks() {
                @let y = px(floor - height * self.share(tick));
                path.grid d={ "M" (left) " " (y) "H" (canvas.right()) } {}
                text.soft x=(left - 8.0) y=(px(y + 4.0)) text-anchor="end" { (thousands(tick)) }
            }
        }
    }
}

/// Dates in columns: a day each while they fit, then whole weeks.
#[derive(Clone, Copy)]
pub struct Period {
    first: NaiveDate,
    days: usize,
    pub days_each: usize,
    pub columns: usize,
}

impl Period {
    pub fn new((first, last): (NaiveDate, NaiveDate)) -> Self {
        let days = (last - first).num_days().max(0) as usize + 1;
        let days_each = if days <= MAX_COLUMNS {
            1
        } else {
            7 * days.div_ceil(7 * MAX_COLUMNS)
        };
        Self {
            first,
            days,
            days_each,
            columns: days.div_ceil(days_each),
        }
    }

    fn day(&self, date: NaiveDate) -> usize {
        ((date - self.first).num_days().max(0) as usize).min(self.days - 1)
    }

    pub fn column_of(&self, date: NaiveDate) -> usize {
        self.day(date) / self.days_each
    }

    pub fn unit(&self) -> String {
        match self.days_each {
            1 => "day".to_owned(),
            7 => "week".to_owned(),
            days => format!("{} weeks", days / 7),
        }
    }

    pub fn across(self, canvas: Canvas, left: f64) -> Columns {
        let width = ((canvas.right() - left) / self.columns as f64).min(WIDEST_COLUMN);
        Columns {
            period: self,
            canvas,
            left,
            width,
        }
    }
}

/// A period, laid out.
pub struct Columns {
    period: Period,
    canvas: Canvas,
    left: f64,
    pub width: f64,
}

impl Columns {
    pub fn start(&self, column: usize) -> f64 {
        self.left + self.width * column as f64
    }

    /// The middle of a date, inside its column.
    pub fn x(&self, date: NaiveDate) -> f64 {
        px(self.left
            + self.width * (self.period.day(date) as f64 + 0.5) / self.period.days_each as f64)
    }

    /// Dates under a plot that ends at `floor`.
    pub fn labels(&self, floor: f64) -> Markup {
        let apart = (ROOM_FOR_A_DATE * self.period.days_each as f64 / self.width).ceil() as usize;
        let dates = self.period.first.iter_days().take(self.period.days);
        let (ticks, format): (Vec<NaiveDate>, _) =
            match [1, 2, 7, 14].into_iter().find(|days| *days >= apart) {
                Some(days) => (dates.step_by(days).collect(), "%-d %b"),
                None => {
                    let months = [1, 2, 3, 6].into_iter().find(|months| 30 * months >= apart);
                    let months = months.unwrap_or(12 * apart.div_ceil(365)) as i32;
                    let is_tick = |date: &NaiveDate| {
                        date.day() == 1 && (12 * date.year() + date.month0() as i32) % months == 0
                    };
                    (dates.filter(is_tick).collect(), "%b %Y")
                }
            };
        html! {
            @for date in ticks {
                path.whisker d={ "M" (self.x(date)) " " (floor + 2.0) "v4" } {}
                text.soft x=(self.x(date).clamp(30.0, self.canvas.width - 30.0)) y=(floor + 20.0)
                    text-anchor="middle" {
                    (date.format(format))
                }
            }
        }
    }
}
