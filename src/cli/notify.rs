//! `driftlog notify`.

use std::path::PathBuf;

use chrono::Days;

use super::analyse::HistoryOptions;
use super::event_loop::block_on;
use super::output::{Output, OutputFormat, note};
use super::probing::ConfigOption;
use super::{Context, Error, Outcome, Result, now};
use crate::dataset::git::GitRepository;
use crate::drift::{FailOn, Impact};
use crate::history::HistoryError;
use crate::news::{News, NewsFinder, NewsQuery};
use crate::notify::{GitHub, IssueTracker, Notifier, NotifyError, Receipts, Webhook};
use crate::report::news::result::NotifyResult;
use crate::watchlist::Watchlist;

const USUAL_IMPACTS: [Impact; 3] = [Impact::Suspicious, Impact::Breaking, Impact::Permissions];

const VARIABLES: &str = "\
Variables:
  GITHUB_TOKEN          A token that may write issues, and commit statuses for a webhook's receipts
  GITHUB_API_URL        The API's address [default: https://api.github.com]
  DRIFTLOG_WEBHOOK_URL  A Slack-compatible webhook to post to";

#[derive(clap::Args)]
#[command(after_help = VARIABLES)]
pub struct Args {
    /// Tell of changes with one of these impacts, or of this severity or above; or none [default:
    /// DRIFTLOG_NOTIFY_ON, or else the watchlist's watch.notify_on, or else
    /// suspicious,breaking,permissions]
    #[arg(long, value_name = "LIST")]
    on: Option<FailOn>,
    /// Tell of what was recorded today, and on this many days before
    #[arg(long, value_name = "DAYS", default_value_t = 7)]
    look_back: u16,
    /// Show what would be sent, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// The repository on GitHub [default: GITHUB_REPOSITORY]
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<String>,
    /// Open no issues, as with DRIFTLOG_ISSUES=off
    #[arg(long)]
    no_issues: bool,
    /// Also take this account's issues for driftlog's own; may be repeated
    #[arg(long, value_name = "LOGIN")]
    issue_author: Vec<String>,
    /// Note in this file what the webhook has been sent, in place of commit statuses on GitHub
    #[arg(long, value_name = "FILE")]
    receipts: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t, help = "The result's format")]
    format: OutputFormat,
    #[command(flatten)]
    config: ConfigOption,
    #[command(flatten)]
    history: HistoryOptions,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, args: &Args) -> Result<Outcome> {
    let watchlist = args.config.load(context)?;
    let chosen = choose_impacts(args, &watchlist)?;
    let since = now()?.date_naive() - Days::new(args.look_back.into());
    let mut result = NotifyResult {
        since,
        on: chosen.to_string(),
        notifications: Vec::new(),
        errors: Vec::new(),
    };

    let news;
    if !chosen.is_off() {
        let channels = Channels::choose(args)?;
        news = find_news(context, args, &watchlist, &chosen, &mut result)?;
        let mut notifier = Notifier::new(&news, &chosen, args.dry_run);
        block_on(async {
            channels.notify(context, args, &mut notifier).await;
            Ok(())
        })?;
        result.notifications = notifier.notifications;
        let errors = notifier.errors.iter().map(NotifyError::to_string);
        result.errors.extend(errors);
    }

    args.output.write(&match args.format {
        OutputFormat::Text => result.text(),
        OutputFormat::Json => result.json(),
    })?;
    for error in &result.errors {
        note(format_args!("error: {error}"));
    }
    if result.errors.is_empty() {
        Ok(Outcome::Fine)
    } else {
        Ok(Outcome::Refused)
    }
}

/// A workflow passes a variable or a secret that is not set as an empty one.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

fn choose_impacts(args: &Args, watchlist: &Watchlist) -> Result<FailOn> {
    if let Some(chosen) = &args.on {
        return Ok(chosen.clone());
    }
    if let Some(list) = variable("DRIFTLOG_NOTIFY_ON") {
        let chosen = list.parse::<FailOn>();
        return chosen.map_err(|error| Error::Usage(format!("DRIFTLOG_NOTIFY_ON: {error}")));
    }
    let usual = FailOn::default().with(USUAL_IMPACTS.into_iter());
    Ok(project_impacts(watchlist)?.unwrap_or(usual))
}

pub fn project_impacts(watchlist: &Watchlist) -> Result<Option<FailOn>> {
    let Some(setting) = &watchlist.notify_on else {
        return Ok(None);
    };
    match setting.text.parse() {
        Ok(chosen) => Ok(Some(chosen)),
        Err(error) => {
            let problem = format!("watch.notify_on: {error}");
            Err(setting.location.invalid(problem).into())
        }
    }
}

/// A damaged day or a mistake in the exceptions is added to the result's errors, and holds up no news.
fn find_news(
    context: &Context,
    args: &Args,
    watchlist: &Watchlist,
    chosen: &FailOn,
    result: &mut NotifyResult,
) -> Result<Vec<News>> {
    let since = result.since;
    let dataset = context.dataset(&args.history.baseline)?;
    let (committed, history) = args.history.open(context)?;
    let baseline = committed.required_baseline()?;
    let exceptions = match dataset.exceptions_in_force(&baseline, watchlist, since) {
        Ok(in_force) => in_force.exceptions,
        Err(error) => {
            let problem = format!("no exception was applied: {error}");
            result.errors.push(problem);
            Vec::new()
        }
    };
    let query = NewsQuery {
        since,
        chosen,
        exceptions: &exceptions,
    };
    let repository = GitRepository::around(&dataset.folder).map_err(HistoryError::from)?;
    let finder = NewsFinder::new(&repository, &committed, query)?;
    for date in &finder.damaged_days {
        let problem = format!("the observations of {date} cannot be read. Run `driftlog verify`");
        result.errors.push(problem);
    }
    Ok(finder.find(&history)?)
}

/// Where to send the news.
struct Channels {
    repository: Option<String>,
    has_issues: bool,
    webhook_url: Option<String>,
}

impl Channels {
    fn choose(args: &Args) -> Result<Self> {
        let setting = variable("DRIFTLOG_ISSUES").map(|text| text.to_lowercase());
        let allows_issues = match setting.as_deref() {
            None | Some("on") => !args.no_issues,
            Some("off") => false,
            Some(_) => return Err(Error::Usage("DRIFTLOG_ISSUES must be on or off".into())),
        };
        let repository = args.repo.clone().or(variable("GITHUB_REPOSITORY"));
        let webhook_url = variable("DRIFTLOG_WEBHOOK_URL");
        let is_bare_dry_run = args.dry_run && webhook_url.is_none();
        let has_issues = allows_issues && (repository.is_some() || is_bare_dry_run);
        if !has_issues && webhook_url.is_none() {
            return Err(Error::Usage(
                "there is nowhere to send to. For issues, leave them on and give --repo and \
                 GITHUB_TOKEN. For a webhook, set DRIFTLOG_WEBHOOK_URL. To be told nothing, use \
                 --on none"
                    .into(),
            ));
        }
        Ok(Self {
            repository,
            has_issues,
            webhook_url,
        })
    }

    /// A mistake in one channel's settings does not keep the news from the other.
    async fn notify(&self, context: &Context, args: &Args, notifier: &mut Notifier<'_>) {
        let github = self.github().unwrap_or_else(|error| {
            notifier.errors.push(error);
            None
        });
        if self.has_issues {
            match &github {
                Some(github) => {
                    let mut tracker = IssueTracker::new(github, &args.issue_author);
                    notifier.open_issues(&mut tracker).await;
                }
                // The mistake in GitHub's settings has just been noted.
                None if !notifier.errors.is_empty() => {}
                None if args.dry_run => {
                    note("without --repo and GITHUB_TOKEN, what was sent earlier is shown too");
                    notifier.preview_issues();
                }
                None => notifier.errors.push(NotifyError::Setting(
                    "set GITHUB_TOKEN to open issues, or pass --no-issues".into(),
                )),
            }
        }
        if let Some(url) = &self.webhook_url {
            match (Webhook::new(url), receipts(context, args, github.as_ref())) {
                (Ok(webhook), Ok(mut receipts)) => {
                    notifier.post_messages(&webhook, &mut receipts).await;
                }
                (Err(error), _) | (_, Err(error)) => notifier.errors.push(error),
            }
        }
    }

    fn github(&self) -> std::result::Result<Option<GitHub>, NotifyError> {
        let (Some(repository), Some(token)) = (&self.repository, variable("GITHUB_TOKEN")) else {
            return Ok(None);
        };
        GitHub::new(variable("GITHUB_API_URL").as_deref(), repository, &token).map(Some)
    }
}

fn receipts<'a>(
    context: &Context,
    args: &Args,
    github: Option<&'a GitHub>,
) -> std::result::Result<Receipts<'a>, NotifyError> {
    match (&args.receipts, github) {
        (Some(path), _) => Receipts::in_file(&context.folder.join(path), args.dry_run),
        (None, Some(github)) => Ok(Receipts::Statuses(github)),
        (None, None) => Err(NotifyError::Setting(
            "a webhook cannot say what it has been sent. Give --receipts FILE to note that in a \
             file, or --repo and GITHUB_TOKEN to note it on GitHub"
                .into(),
        )),
    }
}
