//! Reads what `--csv` writes, also after a spreadsheet has saved it.

use std::fs;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::failure::{Failure, Result};
use crate::output;

/// The column by which the header is recognised.
const FRAME_TIME: &str = "frame_ns";

/// A row for each frame. Cells stay text until they are asked for, so added columns do no harm.
pub struct Frames {
    source: String,
    header: Vec<String>,
    rows: Vec<StringRecord>,
}

impl Frames {
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(|error| Failure::file(path, error))?;
        let not_text = |_| Failure::file(path, "not UTF-8 text; save it as \"CSV UTF-8\"");
        Self::parse(&path.display().to_string(), str::from_utf8(&bytes).map_err(not_text)?)
    }

    pub fn parse(source: &str, text: &str) -> Result<Self> {
        let refuse = |cause: String| Failure::Input(format!("{source}: {cause}"));
        let (header, mut rows) = [b',', b';', b'\t']
            .into_iter()
            .find_map(|delimiter| split(text, delimiter))
            .ok_or_else(|| refuse(format!("no header row has a column {FRAME_TIME:?}")))?;
        let is_repeat = |&(n, name): &(usize, &String)| header[..n].contains(name);
        if let Some((_, name)) =
            header.iter().enumerate().filter(is_repeat).find(|c| !c.1.is_empty())
        {
            return Err(refuse(format!("the column {name:?} is there twice")));
        }
        if !text.ends_with(['\n', '\r']) && rows.pop_if(|row| row.len() < header.len()).is_some() {
            output::note(format!("warning: {source}: left out the last row, which is cut short"));
        }
        let overflows = |row: &&StringRecord| row.iter().skip(header.len()).any(|c| !c.is_empty());
        if let Some(row) = rows.iter().find(overflows) {
            return Err(refuse(format!("line {}: more cells than the header has", line(row))));
        }
        let frames = Self { source: source.into(), header, rows };
        if frames.column("frame")?.is_empty() {
            return Err(refuse("there are no frames".into()));
        }
        Ok(frames)
    }

    /// Without the first of `parts` equal stretches of frames.
    pub fn after_first_of(mut self, parts: u32) -> Self {
        self.rows.drain(..self.rows.len() / parts as usize);
        self
    }

    /// The name of the file.
    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The cells of a column as they were written.
    pub fn cells(&self, name: &str) -> Result<Vec<&str>> {
        let place = self.header.iter().position(|column| column == name);
        let missing = || Failure::Input(format!("{}: there is no column {name:?}", self.source));
        let place = place.ok_or_else(missing)?;
        Ok(self.rows.iter().map(|row| row.get(place).unwrap_or("")).collect())
    }

    pub fn column(&self, name: &str) -> Result<Vec<f64>> {
        let read = |(cell, row): (&str, &StringRecord)| {
            count(cell).ok_or_else(|| {
                Failure::Input(format!(
                    "{}: line {}: {name} is {cell:?}, not plainly a whole number; format the column as General",
                    self.source,
                    line(row),
                ))
            })
        };
        self.cells(name)?.into_iter().zip(&self.rows).map(read).collect()
    }

    /// Each frame's sum of several columns.
    pub fn sum(&self, names: &[&str]) -> Result<Vec<f64>> {
        names.iter().try_fold(vec![0.0; self.rows.len()], |sums, name| {
            Ok(sums.iter().zip(self.column(name)?).map(|(sum, value)| sum + value).collect())
        })
    }
}

/// The header and the rows below it that hold anything, if this delimiter finds a header.
fn split(text: &str, delimiter: u8) -> Option<(Vec<String>, Vec<StringRecord>)> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    let mut rows = builder.from_reader(text.as_bytes()).into_records().flatten();
    let header = rows.find(|row| row.iter().any(|cell| cell.eq_ignore_ascii_case(FRAME_TIME)))?;
    let holds_data = |row: &StringRecord| *row != header && row.iter().any(|c| !c.is_empty());
    Some((header.iter().map(str::to_lowercase).collect(), rows.filter(holds_data).collect()))
}

fn line(row: &StringRecord) -> u64 {
    row.position().map_or(0, csv::Position::line)
}

/// Every value is a whole number, so `12.0`, `1,2E+10` and `12.500` can each mean only one.
/// `12.000` can mean two.
fn count(cell: &str) -> Option<f64> {
    let ungrouped = |separator: char| {
        let groups: Vec<&str> = cell.split(separator).collect();
        let are_thousands = groups[1..].iter().all(|group| group.len() == 3);
        groups.concat().parse::<u64>().ok().filter(|_| groups[0].len() <= 3 && are_thousands)
    };
    let grouped = [',', '.', ' ', '\'', '\u{A0}', '\u{202F}'].into_iter().find_map(ungrouped);
    let is_whole = |value: &f64| (0.0..=u64::MAX as f64).contains(value) && value.fract() == 0.0;
    match (grouped.map(|value| value as f64), cell.replace(',', ".").parse().ok().filter(is_whole))
    {
        (Some(grouped), Some(decimal)) if grouped != decimal => None,
        (grouped, decimal) => grouped.or(decimal),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(text: &str) -> Result<Vec<f64>, String> {
        Frames::parse("f", text).and_then(|f| f.column(FRAME_TIME)).map_err(|e| e.to_string())
    }

    #[test]
    fn what_spreadsheets_do_to_a_file_changes_nothing() {
        for text in [
            "frame,frame_ns\n0,1500\n1,20\n",
            "\u{FEFF}Tuesday's run\r\n\r\n\"frame\";\"Frame_NS\";\r\n0;1,5E+03;\r\n;;\r\n1;20,00;",
            "notes\tframe_ns\tframe\nslow?\t 1500.0 \t0\n\t20\t1\n",
            "frame,frame_ns\n0,\"1,500\"\n1,20\n",
            "frame,frame_ns,draws\n0,1500,1\n1,20,1\n2,3",
        ] {
            assert_eq!(times(text), Ok(vec![1500.0, 20.0]), "{text:?}");
        }
    }

    #[test]
    fn what_could_be_misread_is_refused_by_name() {
        for (text, cause) in [
            ("frame;frame_ns\n0;12.000\n", "line 2: frame_ns is \"12.000\""),
            ("frame,frame_ns\n0,12,000\n", "line 2: more cells"),
            ("frame,frame_ns\n0,5\nTotal,5\n", "line 3: frame is \"Total\""),
            ("frame,frame_ns,frame_ns\n0,1,2\n", "twice"),
            ("frame,frame_ns\n", "no frames"),
            ("a,b\n1,2\n", "no header"),
        ] {
            assert!(times(text).unwrap_err().contains(cause), "{text:?}");
        }
    }
}
