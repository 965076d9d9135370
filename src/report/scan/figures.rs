//! A scan's summary in words, for the text and the page alike.

use crate::analysis::stats::Share;
use crate::capture::Status;
use crate::report::rates::percent;
use crate::scan::summary::{Coverage, OfTools, Spread, Summary};
use crate::text::count;

type Rows = Vec<(String, String)>;

fn of_servers(
    Share {
        count,
        of,
        share,
        interval,
    }: &Share,
) -> String {
    let range =
        interval.map(|[low, high]| format!(" ({} to {})", percent(Some(low)), percent(Some(high))));
    format!(
        "{count} of {of}, {}{}",
        percent(*share),
        range.unwrap_or_default()
    )
}

fn of_tools(OfTools { count, of, share }: &OfTools) -> String {
    format!("{count} of {of}, {}", percent(*share))
}

pub fn overview(summary: &Summary) -> String {
    let answered = summary
        .outcomes
        .get(&Status::Ok)
        .map_or(0, |share| share.count);
    let mut line = format!(
        "{answered} of {} answered",
        count(summary.servers - summary.skipped, "server")
    );
    if summary.skipped > 0 {
        line += &format!(", and {} more skipped", summary.skipped);
    }
    if let Some((tools, tokens)) = summary.tools.as_ref().zip(summary.tokens.as_ref()) {
        let (context, tools, tokens) = (
            &summary.context,
            count(tools.total, "tool"),
            count(tokens.total, "token"),
        );
        line += &format!(
            ": {tools} and {tokens}, {} of a context of {}",
            percent(Some(context.share)),
            context.window
        );
        line.extend(context.cost.map(|cost| format!(", ${cost:.4} a request")));
    }
    line
}

fn coverage(coverage: &Coverage) -> Rows {
    let servers = [
        ("servers with all", &coverage.all),
        ("servers with some", &coverage.some),
        ("servers with none", &coverage.none),
    ];
    let servers = servers.map(|(name, share)| (name.to_owned(), of_servers(share)));
    std::iter::once(("tools".to_owned(), of_tools(&coverage.tools)))
        .chain(servers)
        .collect()
}

/// Those that have anything to say, each with its title.
pub fn tables(summary: &Summary) -> Vec<(&'static str, Rows)> {
    let outcomes = summary
        .outcomes
        .iter()
        .map(|(status, share)| (status.to_string(), of_servers(share)));
    let hosted = summary
        .hosted
        .iter()
        .map(|(class, share)| (class.in_words().to_owned(), of_servers(share)));
    let mut tables = vec![
        ("Outcomes, with exact 95% intervals", outcomes.collect()),
        ("Hosted endpoints", hosted.collect()),
    ];
    if let Some((tools, tokens)) = summary.tools.as_ref().zip(summary.tokens.as_ref()) {
        let spread = |(
            name,
            Spread {
                median, p90, max, ..
            },
        ): (&str, &Spread)| {
            (
                name.to_owned(),
                format!("median {median}, p90 {p90}, maximum {max}"),
            )
        };
        let duplicates = &summary.duplicates;
        let duplicates = [
            ("exact, same server", &duplicates.exact_within),
            ("exact, another server", &duplicates.exact_across),
            ("near, same server", &duplicates.near_within),
            ("near, another server", &duplicates.near_across),
        ];
        tables.extend([
            (
                "For each server that answered",
                [("tools", tools), ("tokens", tokens)].map(spread).to_vec(),
            ),
            ("Conforming schemas", coverage(&summary.conformance)),
            ("Annotations", coverage(&summary.annotations)),
            (
                "Tools with a duplicate (near includes exact)",
                duplicates
                    .map(|(name, tools)| (name.to_owned(), of_tools(tools)))
                    .to_vec(),
            ),
        ]);
    }
    tables.retain(|(_, rows): &(_, Rows)| !rows.is_empty());
    tables
}
