//! Whether what a date or a time has read, at several moments, follows from the clock.

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveTime, TimeDelta, Timelike, Utc, Weekday};

use super::stamp::{CalendarUnit, Reading};
use super::stored::Pace;

/// A date further from today than this is taken to be fixed, unless it is whole years away.
pub const MAX_DAYS_AWAY: i64 = 400;
const MAX_YEARS_AWAY: i64 = 10;
const SECONDS_PER_DAY: i64 = 24 * 60 * 60;
/// How far a time may be from the clock that it was read from.
const CLOCK_TOLERANCE_SECONDS: i64 = 120;
/// The time zones that are not whole hours from UTC, in minutes.
const UNEVEN_ZONES: [i64; 9] = [-210, -150, 210, 270, 330, 345, 390, 570, 630];

/// The date that a stamp gave in one run.
#[derive(Clone, Copy)]
pub struct DateSighting {
    pub run: DateTime<Utc>,
    pub date: NaiveDate,
}

/// `is_lenient` allows for summer time, and for a run that crosses the server's midnight.
pub fn keeps_pace(
    pace: Pace,
    unit: CalendarUnit,
    sightings: &[DateSighting],
    is_lenient: bool,
) -> bool {
    let names_a_day = matches!(unit, CalendarUnit::Day | CalendarUnit::UnixTime);
    if pace == Pace::Day {
        return names_a_day && keeps_its_distance(sightings, is_lenient);
    }
    let fits_unit = match pace {
        Pace::Week => names_a_day || unit == CalendarUnit::Week,
        Pace::Month => names_a_day || unit == CalendarUnit::Month,
        Pace::Quarter => names_a_day || unit == CalendarUnit::Quarter,
        Pace::Year => names_a_day || unit == CalendarUnit::Year,
        Pace::Day | Pace::SameDayOfMonth => names_a_day,
    };
    if !fits_unit {
        return false;
    }
    for zone_hours in -12..=14 {
        for week_start in [Weekday::Mon, Weekday::Sun] {
            let position = |sighting: &DateSighting| {
                let local = sighting
                    .run
                    .checked_add_signed(TimeDelta::hours(zone_hours))?;
                position(pace, sighting.date, local.date_naive(), week_start)
            };
            let first = sightings.first().and_then(position);
            if first.is_some() && sightings.iter().all(|other| position(other) == first) {
                return true;
            }
        }
    }
    false
}

/// In any time zone, the time since the start of "today minus N days" stays within one day's range.
fn keeps_its_distance(sightings: &[DateSighting], is_lenient: bool) -> bool {
    let ages = sightings
        .iter()
        .map(|sighting| sighting.run.naive_utc() - sighting.date.and_time(NaiveTime::MIN));
    let (Some(least), Some(most)) = (ages.clone().min(), ages.max()) else {
        return false;
    };
    let allowed_hours = if is_lenient { 26 } else { 24 };
    most - least < TimeDelta::hours(allowed_hours) && most.num_days().abs() <= MAX_DAYS_AWAY
}

/// Where a date lies from today, in terms that stay the same while it keeps the pace.
#[derive(PartialEq)]
struct RelativeDate {
    periods_away: i64,
    /// Which day of its period it is. The last is -1, and the first 0.
    day: i64,
}

fn position(
    pace: Pace,
    date: NaiveDate,
    today: NaiveDate,
    week_start: Weekday,
) -> Option<RelativeDate> {
    match pace {
        Pace::Day => None,
        Pace::SameDayOfMonth => same_day_of_month(date, today),
        Pace::Week => {
            let days = (date - today.week(week_start).checked_first_day()?).num_days();
            let is_midweek = matches!(date.weekday(), Weekday::Tue | Weekday::Wed | Weekday::Thu);
            (days.abs() <= 14 && !is_midweek).then_some(RelativeDate {
                periods_away: days.div_euclid(7),
                day: days.rem_euclid(7),
            })
        }
        Pace::Month => edge_of_period(date, today, 1, 12),
        Pace::Quarter => edge_of_period(date, today, 3, 4),
        Pace::Year => edge_of_period(date, today, 12, MAX_YEARS_AWAY),
    }
}

fn month_index(date: NaiveDate) -> i64 {
    12 * i64::from(date.year()) + i64::from(date.month0())
}

/// For the first or the last day of a period of so many months.
fn edge_of_period(
    date: NaiveDate,
    today: NaiveDate,
    months: i64,
    max_periods_away: i64,
) -> Option<RelativeDate> {
    let starts_period = |date: NaiveDate| date.day() == 1 && month_index(date) % months == 0;
    let day = if starts_period(date) {
        0
    } else if starts_period(date.succ_opt()?) {
        -1
    } else {
        return None;
    };
    let periods_away = month_index(date) / months - month_index(today) / months;
    (periods_away.abs() <= max_periods_away).then_some(RelativeDate { periods_away, day })
}

/// A month before 31 March is 28 February in some languages, and 3 March in JavaScript.
fn same_day_of_month(date: NaiveDate, today: NaiveDate) -> Option<RelativeDate> {
    let is_same_day = date.day() == today.day();
    let is_cut_short = date.day() < today.day() && date.succ_opt()?.day() == 1;
    let month_before = date.checked_sub_months(Months::new(1))?;
    let has_overflowed = u32::from(month_before.num_days_in_month()) + date.day() == today.day();
    let month = if is_same_day || is_cut_short {
        date
    } else if has_overflowed {
        month_before
    } else {
        return None;
    };
    Some(RelativeDate {
        periods_away: month_index(month) - month_index(today),
        day: 0,
    })
}

/// A time that a person would write, such as 17:00 or 09:15.
pub fn is_round(time: NaiveTime) -> bool {
    time.second() == 0 && time.minute().is_multiple_of(5)
}

/// Whether a difference between two times of day is small, going either way round the clock.
fn is_negligible(difference: TimeDelta) -> bool {
    let seconds = difference.num_seconds().rem_euclid(SECONDS_PER_DAY);
    seconds.min(SECONDS_PER_DAY - seconds) <= CLOCK_TOLERANCE_SECONDS
}

/// Whether a time of day has moved as far as the clock has.
pub fn moved_with_clock(before: NaiveTime, after: NaiveTime, elapsed: TimeDelta) -> bool {
    is_negligible(after - before - elapsed)
}

/// Whether a reading gives the clock's time of day, in some time zone.
pub fn shows_clock(reading: &Reading, clock: DateTime<Utc>) -> bool {
    let Some(time) = reading.time else {
        return false;
    };
    let ahead = time - clock.time();
    if reading.spelling.unit == CalendarUnit::UnixTime {
        return is_negligible(ahead);
    }
    let mut zones = (0..24).map(|hours| 60 * hours).chain(UNEVEN_ZONES);
    zones.any(|minutes| is_negligible(ahead - TimeDelta::minutes(minutes)))
}
