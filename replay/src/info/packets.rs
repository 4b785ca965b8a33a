//! The packets of a frame, and the memory records among them.

use std::ops::ControlFlow;

use xenos_emu_gpu::pm4::Header;
use xenos_emu_gpu::record::Record;
use xenos_emu_gpu::registers;
use xenos_emu_gpu::trace::{Step, Trace};

use crate::failure::{Failure, Result};
use crate::outline::Outline;
use crate::table::{Cell, Table, row};

/// The text shows this many words of a packet. JSON has them all.
const SHOWN_WORDS: usize = 6;

pub fn list(outline: &Outline, frame: usize, draw: Option<usize>) -> Result<Table> {
    let trace = outline.trace.parsed();
    let (mut rows, mut swaps, mut draws) = (Vec::new(), 0, 0);
    let walked = trace.walk_packets(|step, records| {
        let first = draws;
        draws +=
            records.iter().filter(|it| matches!(it, Record::Draw(_) | Record::Resolve(_))).count();
        if swaps == frame && draw.is_none_or(|draw| first == draw || (first..draws).contains(&draw))
        {
            let (offset, name, body) = describe(trace, step);
            rows.push(row![offset, Cell::list(first..draws), name, body.len(), words_cell(body)]);
        }
        if records.iter().any(|record| matches!(record, Record::Swap(_))) {
            (swaps, draws) = (swaps + 1, 0);
        }
        if swaps > frame { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    walked.map_err(Failure::no_guest_memory)?;
    Ok(Table::new(&["offset", "draws", "packet", "words", "body"], rows))
}

/// A step's place among the trace's packet words, its name, and the words after its header.
fn describe(trace: &Trace, step: &Step) -> (Option<usize>, String, Vec<u32>) {
    let name = match step {
        Step::Packets(range) => {
            let words = &trace.words()[range.clone()];
            let body = words[1..].iter().map(|&word| u32::from_be(word)).collect();
            return (Some(range.start), Header::from_raw(words[0]).to_string(), body);
        }
        Step::Registers { first, values, .. } => {
            return (
                None,
                format!("(registers from {})", registers::name(*first)),
                values.to_vec(),
            );
        }
        Step::CutPacket(header) => format!("{header}, cut short"),
        Step::Memory { address, bytes } => format!("({} bytes at {address:#010X})", bytes.len()),
        Step::Gamma(_) => "(gamma ramps)".into(),
        Step::Edram(..) => "(EDRAM snapshot)".into(),
    };
    (None, name, Vec::new())
}

fn words_cell(words: Vec<u32>) -> Cell {
    let shown: String = words.iter().take(SHOWN_WORDS).map(|word| format!("{word:08X} ")).collect();
    Cell::new(shown + if words.len() > SHOWN_WORDS { "..." } else { "" }, words)
}
