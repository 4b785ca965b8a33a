//! Replays, times and explains Xbox 360 GPU traces.

fn main() {}
