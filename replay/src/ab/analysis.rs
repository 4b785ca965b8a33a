//! Turns pairs of runs into a verdict for each time that is measured.

use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};
use crate::frames::Frames;
use crate::image::Image;
use crate::statistics::{mean, median, median_interval, percentile};

/// The version of the JSON form.
pub const VERSION: u32 = 1;
/// With fewer pairs, not even unanimity is significant.
pub const FEWEST_PAIRS: u32 = 6;

/// Each time that is compared, and the columns whose sum it is.
pub const TIMES: [(&str, &[&str]); 6] = [
    ("frame", &["frame_ns"]),
    ("gpu", &["gpu_ns"]),
    ("decoder_cpu", &["decoder_cpu_ns"]),
    ("recorder_cpu", &["recorder_cpu_ns"]),
    ("submitter_cpu", &["submitter_cpu_ns"]),
    ("total_cpu", &["decoder_cpu_ns", "recorder_cpu_ns", "submitter_cpu_ns"]),
];

/// Consecutive frames of one side: for each frame, each of [`TIMES`].
pub type Run = Vec<[f64; TIMES.len()]>;

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub version: u32,
    /// What each side is, in words.
    pub a: String,
    pub b: String,
    pub pairs: usize,
    pub times: Vec<Time>,
    /// `None` for an in-run comparison, whose sides show different frames.
    pub pictures: Option<Pictures>,
}

#[derive(Serialize, Deserialize)]
pub struct Time {
    pub name: String,
    pub a: Side,
    pub b: Side,
    /// B less A: the median over the pairs.
    pub difference_ns: f64,
    pub interval_ns: [f64; 2],
    pub difference_found: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Side {
    pub median_ns: f64,
    pub p95_ns: f64,
    /// The mean frame of each run.
    pub runs_ns: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Pictures {
    pub differ: bool,
    /// In words, with the sizes or the distances.
    pub summary: String,
    /// The share of pixels that differ, once a scaled picture is averaged down.
    pub share: Option<f64>,
}

pub fn run_of(frames: &Frames) -> Result<Run> {
    let columns = TIMES.iter().map(|(_, names)| frames.sum(names)).collect::<Result<Vec<_>>>()?;
    Ok((0..columns[0].len()).map(|n| std::array::from_fn(|time| columns[time][n])).collect())
}

/// Pairs the end of each window of an in-run A/B with the start of the next. That gives A then
/// B, B then A and so on, in which a steady drift cancels, and leaves the start as a warm-up.
pub fn pairs_of_windows(frames: &Frames) -> Result<Vec<[Run; 2]>> {
    let sides = frames.column("ab_side")?.into_iter().map(|side| side as u64);
    let marked: Vec<_> =
        sides.zip(run_of(frames)?).filter(|(side, _)| matches!(side, 1 | 2)).collect();
    let windows: Vec<_> = marked.chunk_by(|x, y| x.0 == y.0).filter(|w| w.len() > 1).collect();
    let flips = windows.windows(2).filter(|both| both[0][0].0 != both[1][0].0);
    let pair = |both: &[&[(u64, [f64; TIMES.len()])]]| {
        let mut halves = [&both[0][both[0].len() / 2..], &both[1][..both[1].len() / 2]];
        halves.sort_by_key(|half| half[0].0);
        halves.map(|half| half.iter().map(|&(_, times)| times).collect())
    };
    Ok(flips.map(pair).collect())
}

impl Verdict {
    pub fn new(
        [a, b]: [String; 2],
        pairs: &[[Run; 2]],
        pictures: Option<Pictures>,
    ) -> Result<Self> {
        let times: Option<Vec<Time>> = (0..TIMES.len()).map(|time| Time::of(time, pairs)).collect();
        let times = times.ok_or_else(|| {
            let found = pairs.len();
            Failure::Input(format!("{FEWEST_PAIRS} pairs of A and B are needed, not {found}"))
        })?;
        Ok(Self { version: VERSION, a, b, pairs: pairs.len(), times, pictures })
    }
}

impl Time {
    fn of(time: usize, pairs: &[[Run; 2]]) -> Option<Self> {
        let [a, b] = [0, 1].map(|side| {
            let frames = |pair: &[Run; 2]| pair[side].iter().map(|frame| frame[time]).collect();
            Side::of(&pairs.iter().map(frames).collect::<Vec<_>>())
        });
        let differences: Vec<f64> = b.runs_ns.iter().zip(&a.runs_ns).map(|(b, a)| b - a).collect();
        let [low, high] = median_interval(&differences)?;
        Some(Self {
            name: TIMES[time].0.into(),
            a,
            b,
            difference_ns: median(&differences),
            interval_ns: [low, high],
            difference_found: low > 0.0 || high < 0.0,
        })
    }

    pub const HEADINGS: [&str; 8] =
        ["ms a frame", "A median", "A p95", "B median", "B p95", "B - A", "95% interval", ""];

    /// A row under [`Self::HEADINGS`].
    pub fn cells(&self) -> [String; 8] {
        let Self { a, b, difference_ns, interval_ns: [low, high], .. } = self;
        let (plain, signed) = (|ns| format!("{:.3}", ns / 1e6), |ns| format!("{:+.3}", ns / 1e6));
        let percent = 100.0 * difference_ns.abs() / median(&a.runs_ns).max(1.0);
        let conclusion = match (self.difference_found, *difference_ns > 0.0) {
            (false, _) => "no difference found".into(),
            (true, true) => format!("B takes {percent:.1}% more"),
            (true, false) => format!("B takes {percent:.1}% less"),
        };
        [
            self.name.clone(),
            plain(a.median_ns),
            plain(a.p95_ns),
            plain(b.median_ns),
            plain(b.p95_ns),
            signed(*difference_ns),
            format!("{} to {}", signed(*low), signed(*high)),
            conclusion,
        ]
    }
}

impl Side {
    fn of(runs: &[Vec<f64>]) -> Self {
        let frames = runs.concat();
        let runs_ns = runs.iter().map(|run| mean(run).round()).collect();
        Self { median_ns: median(&frames), p95_ns: percentile(&frames, 95.0).round(), runs_ns }
    }
}

impl Pictures {
    pub fn of(a: &Image, b: &Image) -> Self {
        if a == b {
            return Self { differ: false, summary: "the same to the bit".into(), share: Some(0.0) };
        }
        let (small, large) = if a.width <= b.width { (a, b) } else { (b, a) };
        let sizes = format!("{}x{} and {}x{}", a.width, a.height, b.width, b.height);
        let Some(shrunk) = large.shrunk_to(small) else {
            return Self { differ: true, summary: format!("differ: {sizes}"), share: None };
        };
        let distances = shrunk.distances(small);
        let share = distances.iter().filter(|&&d| d > 0).count() as f64 / distances.len() as f64;
        let summary = format!(
            "differ{}: {:.3}% of pixels, worst {} and mean {:.3} of 255",
            if a.width == b.width { String::new() } else { format!(" ({sizes}, averaged down)") },
            100.0 * share,
            distances.iter().max().unwrap_or(&0),
            shrunk.mean_distance(small),
        );
        Self { differ: true, summary, share: Some(share) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Twelve windows on a machine that slows steadily, in which B's recorder costs `extra` more.
    fn in_run(extra: u32) -> Verdict {
        let mut text = String::from(
            "frame,ab_side,frame_ns,gpu_ns,decoder_cpu_ns,recorder_cpu_ns,submitter_cpu_ns\n",
        );
        for frame in 0..120 {
            let (side, extra) = if frame / 10 % 2 == 0 { (1, 0) } else { (2, extra) };
            let drift = 1000 + 3 * frame;
            text += &format!("{frame},{side},{drift},0,{drift},{},5\n", drift + extra);
        }
        let pairs = pairs_of_windows(&Frames::parse("", &text).unwrap()).unwrap();
        Verdict::new(Default::default(), &pairs, None).unwrap()
    }

    #[test]
    fn drift_is_not_a_difference_and_a_real_one_is_found() {
        let found = |verdict: Verdict| -> Vec<String> {
            verdict.times.into_iter().filter(|t| t.difference_found).map(|t| t.name).collect()
        };
        assert_eq!(found(in_run(0)), [""; 0]);
        assert_eq!(found(in_run(100)), ["recorder_cpu", "total_cpu"]);
    }
}
