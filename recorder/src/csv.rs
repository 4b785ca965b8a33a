//! Frame statistics as CSV.

use std::io::{self, Write};

use crate::FrameStats;

/// Writes a header, and then a row for each frame, in the order of [`FrameStats::columns`].
///
/// A host calls [`write`](Self::write) from [`Host::frame_completed`](crate::Host::frame_completed).
/// Each row goes out whole and at once, so the rows in a file survive a crash of the process.
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    rows: csv::Writer<W>,
    has_header: bool,
}

impl<W: Write> CsvWriter<W> {
    /// Writes nothing until the first row. `out` needs no buffer.
    pub fn new(out: W) -> Self {
        Self { rows: csv::Writer::from_writer(out), has_header: false }
    }

    /// Writes a frame's row.
    pub fn write(&mut self, stats: &FrameStats) -> io::Result<()> {
        let columns = stats.columns();
        if !self.has_header {
            self.rows.write_record(columns.iter().map(|column| &column.name))?;
            self.has_header = true;
        }
        self.rows.write_record(columns.iter().map(|column| column.value.to_string()))?;
        self.rows.flush()
    }
}
