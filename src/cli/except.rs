//! `driftlog except`.

use std::collections::BTreeSet;

use chrono::{Datelike, Days, NaiveDate};
use serde_json::{Value, json};

use super::check::impact;
use super::day::DayInputs;
use super::output::{Output, OutputFormat};
use super::probing::{ProbeOptions, unknown_server};
use super::unrecorded::{ReviewedCheck, keep_check};
use super::{Context, Error, Outcome, Result, lock_as_it_is, now, usable_baseline};
use crate::dataset::approve::LastCheck;
use crate::dataset::exceptions::{Exceptable, ExceptionWrite, ExceptionsEditor, checked_rule};
use crate::drift::{Exception, Impact};
use crate::json::{FormatVersion, pretty};
use crate::text::{count, inert, label};
use crate::watchlist::Watchlist;

#[derive(clap::Args)]
pub struct Args {
    /// The server, or one of its tools; * alone stands for any server, or any tool
    #[arg(value_name = "SERVER[/TOOL]")]
    subject: String,
    /// Why the change is acceptable
    #[arg(long, value_name = "TEXT", value_parser = reason)]
    reason: String,
    /// The impacts to except [default without --rule: those that the last check shows there]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = impact)]
    impact: Vec<Impact>,
    /// The rule to except, by its id or name
    #[arg(long, value_parser = |text: &str| checked_rule(text.to_owned()))]
    rule: Option<String>,
    /// The last date on which the exception applies
    #[arg(long, value_name = "DATE", value_parser = date, conflicts_with = "days")]
    expires: Option<NaiveDate>,
    /// For how many days after today it applies
    #[arg(long, value_name = "N", default_value_t = 30)]
    days: u16,
    /// Write it even if it matches no change of the last check; needs --rule or --impact
    #[arg(long)]
    allow_unmatched: bool,
    /// The result's format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    probing: ProbeOptions,
}

fn reason(text: &str) -> std::result::Result<String, &'static str> {
    match text.trim() {
        "" => Err("write why the change is acceptable"),
        reason => Ok(reason.to_owned()),
    }
}

fn date(text: &str) -> std::result::Result<NaiveDate, &'static str> {
    match text.parse::<NaiveDate>() {
        Ok(date) if (1000..=9999).contains(&date.year()) => Ok(date),
        _ => Err("write a date as YYYY-MM-DD"),
    }
}

struct WrittenLine {
    exception: Exception,
    action: ExceptionWrite,
    /// `None` where no check was consulted.
    matches: Option<usize>,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let dataset = context.dataset(&args.probing.baseline)?;
    let watchlist = args.probing.config.load(context)?;
    let _lock = lock_as_it_is(&dataset)?;
    let now = now()?;
    let today = now.date_naive();
    let mut editor = ExceptionsEditor::open(&dataset)?;
    let template = args.template(&watchlist, today)?;

    let mut exceptable = None;
    if !args.allow_unmatched {
        let inputs = DayInputs {
            context,
            dataset: &dataset,
            watchlist: &watchlist,
            baseline: &usable_baseline(&dataset)?,
            now,
        };
        exceptable = Some(read_last_check(&inputs, args)?);
    }

    let mut written = Vec::new();
    for exception in args.exceptions(&template, exceptable.as_ref())? {
        let matches = exceptable.as_ref().map(|it| it.matches(&exception));
        if matches == Some(0) {
            return Err(unmatched(&exception));
        }
        let action = editor.add(&exception, today);
        written.push(WrittenLine {
            exception,
            action,
            matches,
        });
    }
    editor.save()?;
    args.output.write(&match args.format {
        OutputFormat::Text => as_text(&written),
        OutputFormat::Json => as_json(&written, today),
    })?;
    Ok(Outcome::Fine)
}

fn read_last_check(inputs: &DayInputs, args: &Args) -> Result<Exceptable> {
    if inputs.dataset.has_recorded_days()? {
        let check = LastCheck::recorded(inputs.dataset)?;
        return Ok(Exceptable::in_check(&check, inputs.baseline));
    }
    let reviewed = ReviewedCheck::find(inputs, &args.probing, false)?;
    reviewed.show_if_new(inputs, args.format, &args.output)?;
    if reviewed.is_new {
        keep_check(inputs, &args.probing, &reviewed.day);
    }
    let check = LastCheck::unrecorded(&reviewed.day.observed);
    Ok(Exceptable::in_check(&check, inputs.baseline))
}

impl Args {
    /// The exception, apart from its impact.
    fn template(&self, watchlist: &Watchlist, today: NaiveDate) -> Result<Exception> {
        let after_days = today.checked_add_days(Days::new(self.days.into()));
        let last_day = self.expires.or(after_days).unwrap_or(today);
        if last_day < today {
            return Err(Error::Usage(format!(
                "--expires {last_day} has passed, so the exception would have no effect. Today is {today}"
            )));
        }
        let (server, tool) = split_subject(&self.subject, watchlist)?;
        Ok(Exception {
            rule: self.rule.clone().unwrap_or_default(),
            server: server.to_owned(),
            tool: tool.map(str::to_owned),
            reason: self.reason.clone(),
            expires: Some(last_day.to_string()),
            ..Exception::default()
        })
    }

    /// One for each impact. Left to itself, it never excepts more kinds of change than it has seen.
    fn exceptions(
        &self,
        template: &Exception,
        seen: Option<&Exceptable>,
    ) -> Result<Vec<Exception>> {
        let mut impacts: BTreeSet<Impact> = self.impact.iter().copied().collect();
        if impacts.is_empty() {
            if self.rule.is_some() {
                return Ok(vec![template.clone()]);
            }
            let Some(seen) = seen else {
                return Err(Error::Usage(
                    "--allow-unmatched needs --impact or --rule, to say what is excepted".into(),
                ));
            };
            impacts = seen.impacts_within(template);
        }
        if impacts.is_empty() {
            return Err(unmatched(template));
        }
        let with_impact = |impact| Exception {
            impact: Some(impact),
            ..template.clone()
        };
        Ok(impacts.into_iter().map(with_impact).collect())
    }
}

/// Both a server's name and a tool's may hold a slash, so the longest server's name is taken.
fn split_subject<'s>(
    subject: &'s str,
    watchlist: &Watchlist,
) -> Result<(&'s str, Option<&'s str>)> {
    let is_server = |name: &str| name == Exception::WILDCARD || watchlist.get(name).is_some();
    if is_server(subject) {
        return Ok((subject, None));
    }
    for (at, _) in subject.rmatch_indices('/') {
        let (server, tool) = (&subject[..at], &subject[at + 1..]);
        if is_server(server) && !tool.is_empty() {
            return Ok((server, Some(tool)));
        }
    }
    let written = subject
        .split_once('/')
        .map_or(subject, |(server, _)| server);
    let known = watchlist.entries.iter().map(|entry| entry.name.as_str());
    Err(unknown_server(written, known))
}

fn describe(exception: &Exception) -> String {
    match &exception.tool {
        Some(tool) => format!("{exception}/{}", label(tool)),
        None => exception.to_string(),
    }
}

fn unmatched(exception: &Exception) -> Error {
    Error::Usage(format!(
        "{} matches no unapproved change of the last check, so nothing was written. Compare it with \
         `driftlog check --verbose`, or add --allow-unmatched",
        describe(exception)
    ))
}

fn as_text(written: &[WrittenLine]) -> String {
    let mut text = String::new();
    for line in written {
        let expires = line.exception.expires.as_deref().unwrap_or_default();
        let subject = inert(&describe(&line.exception));
        text += &format!("{} {subject}, until {expires}", line.action);
        if let Some(matches) = line.matches {
            text += &format!(": it applies to {}", count(matches, "change"));
        }
        text += "\n";
    }
    text
}

fn as_json(written: &[WrittenLine], today: NaiveDate) -> String {
    let mut exceptions: Vec<Value> = Vec::new();
    for line in written {
        let exception = &line.exception;
        exceptions.push(json!({
            "action": line.action,
            "rule": Some(&exception.rule).filter(|rule| !rule.is_empty()),
            "impact": exception.impact,
            "server": exception.server,
            "tool": exception.tool,
            "reason": exception.reason,
            "added": today,
            "expires": exception.expires,
            "matches": line.matches,
        }));
    }
    pretty(&json!({"format": FormatVersion, "exceptions": exceptions}))
}
