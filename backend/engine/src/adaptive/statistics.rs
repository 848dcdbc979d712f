//! The textbook statistics, in fixed point, so that they come out the same on every processor.

/// The tests compare so many chunks of equal length.
pub const CHUNKS: usize = 8;
/// A statistic or a logarithm has so many bits after the point.
const POINT: u32 = 16;
/// A slope has so many.
pub const SLOPE_POINT: u32 = 40;

/// The F statistic of a one-way analysis of variance over the chunks of `values`.
pub fn anova(values: &[u16]) -> u64 {
    let (count, chunks) = (values.len() as u128, CHUNKS as u128);
    let (mut total, mut squared_sums) = (0, 0);
    for chunk in values.chunks_exact(values.len() / CHUNKS) {
        let sum = u128::from(chunk.iter().map(|&value| u64::from(value)).sum::<u64>());
        (total, squared_sums) = (total + sum, squared_sums + sum * sum);
    }
    let squares: u64 = values.iter().map(|&value| u64::from(value).pow(2)).sum();
    // Both sums of squares are multiplied by the count, which keeps them whole.
    let between = chunks * squared_sums - total * total;
    let within = count * u128::from(squares) - chunks * squared_sums;
    match ((between * (count - chunks)) << POINT).checked_div(within * (chunks - 1)) {
        Some(ratio) => ratio.try_into().unwrap_or(u64::MAX),
        None if between == 0 => 0,
        None => u64::MAX,
    }
}

/// Levene's statistic in the median form (Brown and Forsythe), for values below 2^15.
pub fn levene(values: &[u16]) -> u64 {
    let mut spreads = values.to_vec();
    for chunk in spreads.chunks_exact_mut(values.len() / CHUNKS) {
        let (middle, is_even) = (chunk.len() / 2, chunk.len() % 2 == 0);
        let (below, &mut upper, _) = chunk.select_nth_unstable(middle);
        let lower = below.iter().copied().max().filter(|_| is_even).unwrap_or(upper);
        // Doubling keeps a median between two values whole, and F does not depend on the scale.
        chunk.iter_mut().for_each(|value| *value = (2 * *value).abs_diff(lower + upper));
    }
    anova(&spreads)
}

/// Whether either statistic, over 256, 512 and so on to 4,096 values, is significant at 1%.
pub fn is_significant(statistic: u64, count: usize) -> bool {
    const CRITICAL: [u64; 5] = [177_735, 175_299, 174_122, 173_543, 173_256];
    statistic > CRITICAL[(count / 256).ilog2() as usize]
}

/// The least-squares slope of ln(heat) against ticks. Heats are positive.
pub fn log_slope(points: &[(u32, u32)]) -> i64 {
    let (count, [mut x, mut y, mut xx, mut xy]) = (points.len() as i128, [0; 4]);
    for &(ticks, heat) in points {
        let (ticks, log) = (i128::from(ticks), i128::from(ln(heat)));
        (x, y, xx, xy) = (x + ticks, y + log, xx + ticks * ticks, xy + ticks * log);
    }
    let slope = ((count * xy - x * y) << (SLOPE_POINT - POINT)).checked_div(count * xx - x * x);
    slope.unwrap_or(0) as i64
}

/// Each squaring of the mantissa gives one more bit of the binary logarithm.
fn ln(value: u32) -> u64 {
    const LN_2: u64 = 2_977_044_472;
    let mut log = u64::from(value.ilog2());
    let mut mantissa = u64::from(value) << (31 - log);
    for _ in 0..POINT {
        mantissa = (mantissa * mantissa) >> 31;
        let bit = mantissa >> 32;
        (log, mantissa) = (2 * log + bit, mantissa >> bit);
    }
    (log * LN_2) >> 32
}

/// The expected values are those of scipy 1.17.1: `f_oneway`, `levene(center="median")`, `f.ppf`
/// and `linregress`.
#[cfg(test)]
mod tests {
    use super::*;

    fn series(count: u64, mut seed: u64, value: fn(u64, u64) -> u64) -> Vec<u16> {
        let next = |index| {
            seed = seed * 48_271 % 2_147_483_647;
            value(index, seed) as u16
        };
        (0..count).map(next).collect()
    }

    #[track_caller]
    fn check(values: &[u16], expected: [f64; 2]) {
        for (found, expected) in [anova(values), levene(values)].into_iter().zip(expected) {
            assert!((found as f64 / 65_536.0 - expected).abs() < 2e-5, "{found}, not {expected}");
        }
    }

    #[test]
    fn both_tests_agree_with_scipy() {
        check(&series(256, 1, |_, draw| draw % 4096), [0.967_366_491, 0.744_861_747]);
        let shifted = series(512, 2, |index, draw| draw % 1000 + if index < 384 { 0 } else { 300 });
        check(&shifted, [9.581_745_215, 0.593_420_302]);
        let narrowed =
            |index, draw| if index < 3584 { 1000 + draw % 2001 } else { 1200 + draw % 1601 };
        check(&series(4096, 3, narrowed), [1.369_980_927, 8.773_535_821]);
        check(&series(24, 4, |_, draw| draw % 50), [1.205_717_679, 0.42]);
    }

    #[test]
    fn chunks_without_variance_are_equal_or_plainly_not() {
        assert_eq!([anova(&[7; 256]), levene(&[7; 256])], [0, 0]);
        assert_eq!(anova(&[[0; 128], [32_767; 128]].concat()), u64::MAX);
    }

    #[test]
    fn the_critical_values_agree_with_scipy() {
        let critical = [2.712_017_672, 2.674_849_840, 2.656_890_520, 2.648_061_058, 2.643_683_163];
        for (count, critical) in [256, 512, 1024, 2048, 4096].into_iter().zip(critical) {
            let nearest = (critical * 65_536.0_f64).round() as u64;
            assert!(!is_significant(nearest, count) && is_significant(nearest + 1, count));
        }
    }

    #[test]
    fn the_slope_agrees_with_scipy() {
        let falling = [(0, 500), (1000, 310), (2100, 170), (2900, 120), (4000, 61)];
        let rising = [(0, 3), (131_072, 9), (262_144, 7), (400_000, 513)];
        for (points, expected) in [(&falling[..], -5.215_599_138e-4), (&rising, 1.148_155_790e-5)] {
            let found = log_slope(points) as f64 / (1_u64 << SLOPE_POINT) as f64;
            assert!((found / expected - 1.0).abs() < 1e-4, "{found}, not {expected}");
        }
        assert_eq!(log_slope(&[(5, 1), (5, u32::MAX)]), 0);
    }
}
