//! Percentiles, and an interval for a median that assumes nothing of the distribution.

/// The value that `percent` of `values` lie below, interpolated; 0 if there are none.
pub fn percentile(values: &[f64], percent: f64) -> f64 {
    let sorted = sorted(values);
    let Some(last) = sorted.len().checked_sub(1) else { return 0.0 };
    let place = last as f64 * percent / 100.0;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + (above - below) * place.fract()
}

pub fn median(values: &[f64]) -> f64 {
    percentile(values, 50.0)
}

/// 0 if there are no values.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// An interval that holds the true median of independent samples with a confidence of at least
/// 95%, by the sign test. Fewer than six samples give none.
pub fn median_interval(samples: &[f64]) -> Option<[f64; 2]> {
    let (sorted, n) = (sorted(samples), samples.len());
    // The median lies below the sample at place k when at most k samples fell below it, whose
    // chance is the binomial tail. Logarithms keep the terms from vanishing for a large n.
    let (mut log_chance, mut tail) = (n as f64 * 0.5f64.ln(), 0.0);
    let within_risk = |&k: &usize| {
        tail += log_chance.exp();
        log_chance += ((n - k) as f64 / (k + 1) as f64).ln();
        tail <= 0.025
    };
    let k = (0..n).take_while(within_risk).last()?;
    Some([sorted[k], sorted[n - 1 - k]])
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counting(to: u32) -> Vec<f64> {
        (1..=to).rev().map(f64::from).collect()
    }

    #[test]
    fn percentiles_interpolate() {
        assert_eq!([median(&counting(4)), percentile(&counting(21), 95.0)], [2.5, 20.0]);
    }

    #[test]
    fn intervals_are_those_of_the_binomial_tables() {
        assert_eq!(median_interval(&counting(5)), None);
        assert_eq!(median_interval(&counting(6)), Some([1.0, 6.0]));
        assert_eq!(median_interval(&counting(12)), Some([3.0, 10.0]));
        assert_eq!(median_interval(&counting(100)), Some([40.0, 61.0]));
        assert_eq!(median_interval(&counting(10_000)), Some([4902.0, 5099.0]));
    }
}
