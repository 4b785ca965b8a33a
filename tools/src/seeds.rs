//! The seeds of a random test.

use std::env;
use std::ops::Range;

/// The `FIRST..END` in an environment variable, or without it the first `default_count` seeds.
pub fn seeds(variable: &str, default_count: u64) -> Range<u64> {
    let Ok(text) = env::var(variable) else { return 0..default_count };
    let parse = |(first, end): (&str, &str)| Some(first.parse().ok()?..end.parse().ok()?);
    let seeds = text.split_once("..").and_then(parse).filter(|seeds| !seeds.is_empty());
    seeds.unwrap_or_else(|| panic!("{variable} is {text:?}, not a range such as 0..100"))
}
