//! Exact intervals, a bootstrap over servers, and Kaplan-Meier.

use serde::Serialize;
use statrs::distribution::{Beta, ContinuousCDF};

const TAIL: f64 = 0.025;
const RESAMPLES: usize = 10_000;
const SEED: u64 = 1;

pub type Interval = [f64; 2];

/// `count` out of `of`, with its exact 95% interval. Out of nothing, there is no share.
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
}

pub fn ratio(count: usize, of: usize) -> Option<f64> {
    (of > 0).then(|| count as f64 / of as f64)
}

fn clopper_pearson(count: usize, of: usize) -> Interval {
    let (hits, misses) = (count as f64, of.saturating_sub(count) as f64);
    // A shape of zero is no distribution, and there the bound is the end of the scale.
    let low = Beta::new(hits, misses + 1.0).map_or(0.0, |beta| beta.inverse_cdf(TAIL));
    let high = Beta::new(hits + 1.0, misses).map_or(1.0, |beta| beta.inverse_cdf(1.0 - TAIL));
    [low, high]
}

/// The percentile interval of a pooled rate, redrawing whole servers, each given as (change days, observed days).
pub fn bootstrap(servers: &[(usize, usize)]) -> Option<Interval> {
    let servers: Vec<_> = servers.iter().filter(|(_, days)| *days > 0).collect();
    if servers.len() < 2 {
        return None;
    }
    let mut rng = fastrand::Rng::with_seed(SEED);
    let mut rates: Vec<f64> = (0..RESAMPLES)
        .map(|_| {
            let drawn =
                (0..servers.len()).map(|_| servers[rng.u64(..servers.len() as u64) as usize]);
            let (changed, days) =
                drawn.fold((0, 0), |sum, server| (sum.0 + server.0, sum.1 + server.1));
            changed as f64 / days as f64
        })
        .collect();
    rates.sort_by(f64::total_cmp);
    let tail = (RESAMPLES as f64 * TAIL) as usize;
    Some([rates[tail - 1], rates[RESAMPLES - tail]])
}

/// A stretch of days for which a surface stayed valid.
#[derive(Debug, Clone, Copy)]
pub struct Spell {
    pub days: i64,
    /// Otherwise it is censored: still valid when last seen.
    pub changed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Survival {
    pub spells: usize,
    pub censored: usize,
    /// `None` while more than half are still valid.
    pub median_days: Option<i64>,
    pub curve: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Step {
    pub days: i64,
    pub at_risk: usize,
    pub changed: usize,
    pub valid: f64,
}

pub fn kaplan_meier(mut spells: Vec<Spell>) -> Survival {
    spells.sort_by_key(|spell| spell.days);
    let (mut curve, mut at_risk, mut valid) = (Vec::new(), spells.len(), 1.0);
    for ending in spells.chunk_by(|a, b| a.days == b.days) {
        let changed = ending.iter().filter(|spell| spell.changed).count();
        if changed > 0 {
            valid *= 1.0 - changed as f64 / at_risk as f64;
            curve.push(Step {
                days: ending[0].days,
                at_risk,
                changed,
                valid,
            });
        }
        at_risk -= ending.len();
    }
    Survival {
        spells: spells.len(),
        censored: spells.iter().filter(|spell| !spell.changed).count(),
        median_days: curve
            .iter()
            .find(|step| step.valid <= 0.5 + 1e-12)
            .map(|step| step.days),
        curve,
    }
}

/// The expected values are SciPy's: `binomtest(k, n).proportion_ci(method="exact")`, `ecdf` of `CensoredData`,
/// and a paired percentile `bootstrap` with 200,000 resamples.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_intervals_match_scipy() {
        for (count, of, expected) in [
            (0, 1, [0.0, 0.975]),
            (1, 3, [0.00840375865961, 0.905700675949]),
            (0, 28, [0.0, 0.1234361185]),
            (2, 28, [0.00877049670353, 0.235034773175]),
            (28, 28, [0.8765638815, 1.0]),
            (2000, 39600, [0.0483686266771, 0.0527076866449]),
            (1, 400_000, [6.32945172022e-08, 1.3929028878e-05]),
        ] {
            let found = Share::new(count, of).interval.unwrap();
            assert!(
                found
                    .iter()
                    .zip(expected)
                    .all(|(a, b)| (a - b).abs() <= 1e-5 * b),
                "{count}/{of}: {found:?}"
            );
        }
        assert_eq!(Share::new(0, 0), Share::default());
    }

    #[test]
    fn kaplan_meier_matches_scipy() {
        let spells = |days: [i64; 5], changed| days.map(|days| Spell { days, changed });
        let survival = kaplan_meier(
            [
                spells([1, 3, 3, 7, 12], true),
                spells([2, 3, 9, 20, 20], false),
            ]
            .concat(),
        );
        let curve: Vec<_> = survival
            .curve
            .iter()
            .map(|step| (step.days, (step.valid * 1000.0).round()))
            .collect();
        assert_eq!(curve, [(1, 900.0), (3, 675.0), (7, 540.0), (12, 360.0)]);
        assert_eq!((survival.median_days, survival.censored), (Some(12), 5));
    }

    #[test]
    fn the_bootstrap_matches_scipy_and_allows_for_a_few_busy_servers() {
        let servers = [
            &[(0, 100); 10][..],
            &[(0, 50); 4],
            &[1, 1, 2, 3, 20, 35].map(|changed| (changed, 100)),
        ]
        .concat();
        let [low, high] = bootstrap(&servers).unwrap();
        assert!(
            (low - 0.00263).abs() < 0.0005 && (high - 0.0811).abs() < 0.003,
            "{low} {high}"
        );
        assert!(high > 1.5 * Share::new(62, 1800).interval.unwrap()[1]);
        assert_eq!(bootstrap(&servers[..1]), None);
    }
}
