//! Results that print as aligned columns, or as a JSON array with an object for each row.

use serde::ser::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::failure::Result;
use crate::output;
use crate::target::Region;

pub struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

/// A value, for a reader and for a program.
pub struct Cell {
    text: String,
    json: Value,
}

/// A row of anything that converts to a [`Cell`].
macro_rules! row {
    ($($cell:expr),+ $(,)?) => { vec![$($crate::table::Cell::from($cell)),+] };
}
pub(crate) use row;

impl Table {
    pub fn new(columns: &[impl ToString], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        let columns = columns.iter().map(ToString::to_string).collect();
        Self { columns, rows: rows.into_iter().collect() }
    }

    pub fn say(&self, as_json: bool) -> Result {
        if as_json {
            return output::say_json(self);
        }
        let mut widths: Vec<_> = self.columns.iter().map(|name| name.len()).collect();
        for (place, cell) in self.rows.iter().flat_map(|row| row.iter().enumerate()) {
            widths[place] = widths[place].max(cell.text.len());
        }
        let line = |texts: Vec<&str>| {
            let padded = texts.iter().zip(&widths).map(|(text, &width)| format!("{text:width$}  "));
            output::say(padded.collect::<String>().trim_end())
        };
        line(self.columns.iter().map(String::as_str).collect())?;
        self.rows.iter().try_for_each(|row| line(row.iter().map(|cell| &*cell.text).collect()))
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows.iter().map(|row| {
            let keys = self.columns.iter().cloned();
            Value::Object(keys.zip(row.iter().map(|cell| cell.json.clone())).collect())
        }))
    }
}

impl Cell {
    pub fn new(text: impl ToString, json: impl Into<Value>) -> Self {
        Self { text: text.to_string(), json: json.into() }
    }

    pub fn address(address: u32) -> Self {
        Self::new(format!("{address:#010X}"), address)
    }

    pub fn size(sides: &[u32]) -> Self {
        Self::new(sides.iter().map(u32::to_string).collect::<Vec<_>>().join("x"), sides)
    }

    pub fn list(cells: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        let parts =
            cells.into_iter().map(|cell| cell.into()).map(|Self { text, json }| (text, json));
        let (texts, values): (Vec<_>, Vec<_>) = parts.unzip();
        Self::new(if texts.is_empty() { "-".into() } else { texts.join(", ") }, values)
    }
}

macro_rules! plain_cells {
    ($($type:ty),+) => {$(
        impl From<$type> for Cell {
            fn from(value: $type) -> Self {
                Self::new(value.to_string(), value)
            }
        }
    )+};
}

plain_cells!(usize, u32, bool, &str, String);

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(|| Self::new("-", Value::Null), Into::into)
    }
}

impl From<&Region> for Cell {
    fn from(region: &Region) -> Self {
        let Region { view, rect, .. } = region;
        let json = json!({
            "slot": region.slot_name(),
            "format": format!("{:?}", view.storage),
            "samples": view.samples.count(),
            "tile": view.base(),
            "rect": [rect.left, rect.top, rect.width(), rect.height()],
        });
        Self::new(region, json)
    }
}
