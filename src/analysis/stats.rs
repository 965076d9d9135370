//! Shares and their 95% intervals: exact ones, and a bootstrap over servers.

use serde::Serialize;
use statrs::distribution::{Beta, ContinuousCDF};

/// The probability that a 95% interval leaves out on each side.
const TAIL: f64 = 0.025;
const RESAMPLES: usize = 10_000;
/// For the shares other than the rate, of which each group has many.
const RESAMPLES_OF_A_SHARE: usize = 2_000;
/// Fixed, so that the same data gives the same interval.
const SEED: u64 = 1;

/// In JSON it is `[LOW, HIGH]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(into = "[f64; 2]")]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl From<Interval> for [f64; 2] {
    fn from(interval: Interval) -> Self {
        [interval.low, interval.high]
    }
}

impl Interval {
    pub(super) fn widened_to_cover(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }
}

/// `count` out of `of`, with its exact interval. Where `of` is zero there is no share.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Share {
    pub count: usize,
    pub of: usize,
    pub share: Option<f64>,
    pub interval: Option<Interval>,
}

impl Share {
    pub fn new(count: usize, of: usize) -> Self {
        Self {
            count,
            of,
            share: ratio(count, of),
            interval: (of > 0).then(|| clopper_pearson(count, of)),
        }
    }

    /// The share over several packages. What one package does is not independent, so the interval
    /// also covers a bootstrap over whole packages.
    pub(super) fn clustered(clusters: &[ClusterCounts]) -> Self {
        let mut clusters = clusters.to_vec();
        clusters.retain(|cluster| cluster.of > 0);
        let mut share = Self::new(
            clusters.iter().map(|cluster| cluster.count).sum(),
            clusters.iter().map(|cluster| cluster.of).sum(),
        );
        if let (Some(exact), Some(resampled)) =
            (share.interval, resample(&clusters, RESAMPLES_OF_A_SHARE))
        {
            share.interval = Some(exact.widened_to_cover(resampled));
        }
        share
    }
}

pub fn ratio(count: usize, of: usize) -> Option<f64> {
    (of > 0).then(|| count as f64 / of as f64)
}

fn clopper_pearson(count: usize, of: usize) -> Interval {
    let hits = count as f64;
    let misses = of.saturating_sub(count) as f64;
    // `Beta::new` fails with no hits or no misses. The bound is then 0 or 1.
    Interval {
        low: Beta::new(hits, misses + 1.0).map_or(0.0, |beta| beta.inverse_cdf(TAIL)),
        high: Beta::new(hits + 1.0, misses).map_or(1.0, |beta| beta.inverse_cdf(1.0 - TAIL)),
    }
}

/// The numerator and the denominator of one server's share.
#[derive(Debug, Clone, Copy)]
pub(super) struct ClusterCounts {
    pub count: usize,
    pub of: usize,
}

/// The percentile interval of a pooled rate, from resampling whole servers. No denominator may
/// be zero.
pub(super) fn bootstrap(servers: &[ClusterCounts]) -> Option<Interval> {
    resample(servers, RESAMPLES)
}

fn resample(servers: &[ClusterCounts], resamples: usize) -> Option<Interval> {
    if servers.len() < 2 {
        return None;
    }
    // With no hit, every draw is zero.
    if servers.iter().all(|server| server.count == 0) {
        return Some(Interval {
            low: 0.0,
            high: 0.0,
        });
    }
    let mut rng = fastrand::Rng::with_seed(SEED);
    let mut rates = Vec::with_capacity(resamples);
    for _ in 0..resamples {
        rates.push(resampled_rate(servers, &mut rng));
    }
    rates.sort_by(f64::total_cmp);
    let rates_in_tail = (resamples as f64 * TAIL) as usize;
    Some(Interval {
        low: rates[rates_in_tail - 1],
        high: rates[resamples - rates_in_tail],
    })
}

/// The pooled rate of as many servers as there are, drawn with replacement.
fn resampled_rate(servers: &[ClusterCounts], rng: &mut fastrand::Rng) -> f64 {
    let mut count = 0;
    let mut of = 0;
    for _ in 0..servers.len() {
        // Drawn as a `u64`, so that the draw does not depend on the platform's word size.
        let drawn = servers[rng.u64(..servers.len() as u64) as usize];
        count += drawn.count;
        of += drawn.of;
    }
    count as f64 / of as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values come from `binomtest(k, n).proportion_ci(method="exact")`.
    #[test]
    fn exact_intervals_match_scipy() {
        let is_close = |found: f64, expected: f64| (found - expected).abs() <= 1e-5 * expected;
        for (count, of, low, high) in [
            (0, 1, 0.0, 0.975),
            (1, 3, 0.00840375865961, 0.905700675949),
            (0, 28, 0.0, 0.1234361185),
            (2, 28, 0.00877049670353, 0.235034773175),
            (28, 28, 0.8765638815, 1.0),
            (2000, 39600, 0.0483686266771, 0.0527076866449),
            (1, 400_000, 6.32945172022e-08, 1.3929028878e-05),
        ] {
            let found = Share::new(count, of).interval.unwrap();
            assert!(is_close(found.low, low), "{count}/{of}: {found:?}");
            assert!(is_close(found.high, high), "{count}/{of}: {found:?}");
        }
        assert_eq!(Share::new(0, 0), Share::default());
    }

    /// The expected values come from a paired percentile `bootstrap` with 200,000 resamples.
    #[test]
    fn the_bootstrap_matches_scipy_and_allows_for_a_few_busy_servers() {
        let server = |count, of| ClusterCounts { count, of };
        let mut servers = vec![server(0, 100); 10];
        servers.extend([server(0, 50); 4]);
        servers.extend([1, 1, 2, 3, 20, 35].map(|count| server(count, 100)));

        let found = bootstrap(&servers).unwrap();
        assert!((found.low - 0.00263).abs() < 0.0005, "{found:?}");
        assert!((found.high - 0.0811).abs() < 0.003, "{found:?}");

        let exact = Share::new(62, 1800).interval.unwrap();
        assert!(found.high > 1.5 * exact.high);
        assert_eq!(bootstrap(&servers[..1]), None);
    }
}
