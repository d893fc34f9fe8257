//! How every benchmark sums up its samples and writes its figures.

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    f64::midpoint(samples[(samples.len() - 1) / 2], samples[samples.len() / 2])
}

/// The least sample that the given percentage of them do not exceed.
pub fn percentile(mut samples: Vec<f64>, percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() * percent).div_ceil(100) - 1]
}

pub fn per_second(rate: f64) -> String {
    format!("{rate:.*}/s", usize::from(rate < 100.0))
}

pub fn milliseconds(seconds: f64) -> String {
    format!("{:.*} ms", if seconds < 0.01 { 2 } else { 1 }, seconds * 1e3)
}

pub fn megabytes(amount: f64) -> String {
    format!("{amount:.1} MB")
}

pub fn verdict(met: bool) -> String {
    if met { "yes" } else { "**no**" }.to_owned()
}
