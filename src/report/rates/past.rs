//! The head of `analyse --reconstructed`.

use std::fmt::Write;

use super::fields::{lifetime, write_field};
use crate::analysis::Analysis;
use crate::analysis::stats::Share;
use crate::report::backfill::coverage_in_words;
use crate::report::numbers::{percent, percent_range};
use crate::text::count;

pub fn write_past_scope(out: &mut String, analysis: &Analysis) {
    let servers = analysis.servers.values();
    let with_days = servers.filter(|server| server.figures.observed_days > 0);
    let _ = writeln!(
        out,
        "Reconstructed, not observed: {}, {} of them with days that count, at commit {}",
        count(analysis.servers.len(), "package"),
        with_days.count(),
        analysis.commit
    );
    if let Some(coverage) = &analysis.coverage {
        let _ = writeln!(out, "{}.", coverage_in_words(coverage));
    }
    *out += "\n";
}

pub fn write_past_rates(out: &mut String, analysis: &Analysis) {
    let figures = &analysis.headline;
    if figures.observed_days == 0 {
        let reason = if analysis.has_rates() {
            "none: only frozen controls have days that count"
        } else {
            "none: no day counts. To reconstruct days, run `driftlog backfill --all --daily --commit`"
        };
        write_field(out, "rate", reason);
        return;
    }
    let rate = Share {
        interval: figures.interval,
        ..Share::new(figures.change_days, figures.observed_days)
    };
    write_field(out, "rate", &with_interval(&rate, "server-days"));
    write_field(
        out,
        "  without gaps",
        &with_interval(&figures.without_gaps, "server-days"),
    );
    write_field(
        out,
        "no release",
        &with_interval(&figures.without_release, "change days"),
    );
    write_field(
        out,
        "breaking",
        &with_interval(&figures.breaking_days, "change days"),
    );
    write_field(
        out,
        "availability",
        &with_interval(&figures.availability, "server-days"),
    );
    write_field(out, "stays valid", &lifetime(&figures.survival, "spell"));
    write_field(out, "once pinned", &lifetime(&figures.pinned, "version"));
}

/// `25.0% (95% interval 3.2% to 65.1%): 2 of 8 change days`. Empty for a share of nothing.
fn with_interval(share: &Share, plural: &str) -> String {
    let (Some(value), Some(interval)) = (share.share, share.interval) else {
        return String::new();
    };
    let (value, interval) = (percent(value), percent_range(interval));
    format!(
        "{value} (95% interval {interval}): {} of {} {plural}",
        share.count, share.of
    )
}
