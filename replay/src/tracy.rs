//! Sends the libraries' spans and frame marks to Tracy, and each frame's figures as plots.

use std::sync::OnceLock;

use tracing_subscriber::prelude::*;
use tracy_client::{Client, PlotName};
use xenos_recorder::{Column, FrameStats};

pub fn start() {
    tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default()).init();
}

pub fn plot(stats: &FrameStats) {
    static NAMES: OnceLock<Vec<PlotName>> = OnceLock::new();
    let Some(client) = Client::running().filter(|_| Client::is_connected()) else { return };
    let columns = stats.columns();
    let name = |column: &Column| PlotName::new_leak(column.name.clone());
    let names = NAMES.get_or_init(|| columns.iter().map(name).collect());
    for (&name, column) in names.iter().zip(&columns) {
        client.plot(name, column.value as f64);
    }
}
