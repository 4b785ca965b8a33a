//! One draw's state with named fields, and what has changed since the draw before.

use serde_json::{Map, Value, json};
use xenos_emu_gpu::record::Indices;
use xenos_emu_gpu::registers::Group;
use xenos_emu_gpu::registers::{self, RegisterFile, index};
use xenos_emu_gpu::texture::TextureFetch;
use xenos_shader_xlate::Shader;

use crate::failure::Result;
use crate::outline::{Draw, Outline};
use crate::output::{self, say as line};
use crate::table::{Cell, Table, row};

/// The text wraps an entry's fields at this width.
const LINE_WIDTH: usize = 100;
const NAME_WIDTH: usize = 30;
/// The name of an entry's only field.
const VALUE: &str = "value";

/// A register, a constant or a resource.
struct Entry {
    name: String,
    fields: Vec<(String, String)>,
}

impl Entry {
    fn new<N: Into<String>>(name: String, fields: impl IntoIterator<Item = (N, String)>) -> Self {
        Self { name, fields: fields.into_iter().map(|(name, text)| (name.into(), text)).collect() }
    }

    fn plain(name: impl Into<String>, value: String) -> Self {
        Self::new(name.into(), [(VALUE, value)])
    }

    fn register(registers: &RegisterFile, number: u32) -> Self {
        let (name, text) =
            (registers::name(number), registers::describe(number, registers.word(number)));
        let Some((_, fields)) = text.trim_end_matches(" }").split_once(" { ") else {
            return Self::plain(name, text);
        };
        let fields = fields.split(", ").filter_map(|field| field.split_once(": "));
        Self::new(name, fields.map(|(name, value)| (name, value.to_owned())))
    }

    fn is_zero(&self) -> bool {
        let [(name, text)] = self.fields.as_slice() else { return false };
        name == VALUE && matches!(&**text, "0.0" | "0x00000000" | "[0.0, 0.0, 0.0, 0.0]")
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("{:NAME_WIDTH$}", self.name)];
        for (name, value) in &self.fields {
            let field =
                if name == VALUE { format!(" {value}") } else { format!(" {name}={value}") };
            let has_room =
                |line: &str| line.len() == NAME_WIDTH || line.len() + field.len() <= LINE_WIDTH;
            match lines.last_mut().filter(|line| has_room(line)) {
                Some(line) => *line += &field,
                None => lines.push(format!("{:NAME_WIDTH$}{field}", "")),
            }
        }
        lines
    }

    fn json(&self) -> (String, Value) {
        let fields = self.fields.iter().map(|(name, text)| (name.clone(), typed(text)));
        (self.name.clone(), Value::Object(fields.collect()))
    }
}

/// A field as a number, a truth value or an array where it is one.
fn typed(text: &str) -> Value {
    let is_hash = text.len() == 16 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    if is_hash {
        return text.into();
    }
    let hexadecimal =
        text.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
    hexadecimal.map(Value::from).or(serde_json::from_str(text).ok()).unwrap_or_else(|| text.into())
}

pub fn say(outline: &Outline, frame: usize, number: usize, as_json: bool) -> Result {
    let draw = &outline.frames[frame].draws[number];
    let earlier = outline.frames[..frame].iter().flat_map(|frame| &frame.draws);
    let before = earlier.chain(&outline.frames[frame].draws[..number]).next_back();
    let [old_registers, registers] = outline.registers(frame, number)?;
    let mut entries: Vec<_> = of_record(draw).chain(of_registers(draw, &registers)).collect();
    let old = before.map(|before| of_record(before).chain(of_registers(draw, &old_registers)));
    let changes = changes(old.into_iter().flatten(), &entries);
    let dumps = crate::textures::dump_names(outline, frame, number)?.into_iter();
    entries.extend(dumps.map(|(slot, name)| Entry::plain(format!("{slot}.dump"), name)));
    if as_json {
        let state: Map<_, _> = entries.iter().map(Entry::json).collect();
        return output::say_json(
            &json!({ "frame": frame, "draw": number, "state": state, "changes": changes }),
        );
    }
    line(format!("Draw {number} of frame {frame}: {draw}\n"))?;
    line("Changed since the draw before:\n")?;
    changes.say(false)?;
    line("\nIts state, without the values that are zero:\n")?;
    entries.iter().filter(|entry| !entry.is_zero()).flat_map(Entry::lines).try_for_each(line)
}

/// Both sides have the same entries, with the same fields.
fn changes(old: impl Iterator<Item = Entry>, new: &[Entry]) -> Table {
    let mut rows = Vec::new();
    for (old, new) in old.zip(new) {
        for ((_, before), (field, after)) in old.fields.iter().zip(&new.fields) {
            if before != after {
                let [before, after] = [before, after].map(|text| Cell::new(text, typed(text)));
                rows.push(row![&*new.name, &**field, before, after]);
            }
        }
    }
    Table::new(&["name", "field", "before", "after"], rows)
}

fn of_record(draw: &Draw) -> impl Iterator<Item = Entry> {
    let indices = match draw.indices {
        Indices::Auto => "counted from 0".into(),
        Indices::Guest { address, size, endian } => {
            format!("{size} bytes at {address:#010X}, {endian:?}")
        }
        Indices::Inline(_) => "in the packet".into(),
    };
    let names = draw.programs.each_ref().map(|it| it.as_ref().map(|it| it.name()));
    let [vertex, pixel] = names.map(|name| name.unwrap_or("none".into()));
    let written: Vec<_> = draw.written.iter().map(|it| format!("{it} {:?}", it.rect)).collect();
    let written = if written.is_empty() { "nothing".into() } else { written.join(", ") };
    [("vertex_shader", vertex), ("pixel_shader", pixel), ("indices", indices), ("writes", written)]
        .into_iter()
        .map(|(name, value)| Entry::plain(name, value))
}

/// What `draw` depends on, with the values that `registers` have.
fn of_registers(draw: &Draw, registers: &RegisterFile) -> Vec<Entry> {
    let has_name = |number: u32| !registers::name(number).starts_with("0x");
    let matters = |number: u32| match Group::of(number) {
        Some(
            Group::Targets
            | Group::WriteMasks
            | Group::Viewport
            | Group::Scissor
            | Group::ClipControl,
        ) => true,
        Some(Group::ClipPlanes) => false,
        Some(_) => !draw.is_resolve,
        None if draw.is_resolve => {
            (index::RB_COPY_CONTROL..=index::RB_COLOR_CLEAR_LO).contains(&number)
        }
        None => number == index::VGT_DRAW_INITIATOR,
    };
    let numbers =
        (index::RB_SURFACE_INFO..index::FLOAT_CONSTANTS).filter(|&n| matters(n) && has_name(n));
    let mut entries: Vec<_> = numbers.map(|number| Entry::register(registers, number)).collect();
    let plane =
        |n| Entry::plain(format!("clip_plane{n}"), format!("{:?}", registers.clip_plane(n)));
    entries.extend((0..6).filter(|_| !draw.is_resolve).map(plane));
    if draw.shaders().any(|shader| shader.reads_flow_constants()) {
        let numbers = index::BOOL_CONSTANTS..index::LOOP_CONSTANTS_END;
        entries.extend(numbers.map(|number| Entry::register(registers, number)));
    }
    entries.extend(draw.shaders().flat_map(|shader| read_by(shader, registers)));
    entries
}

/// A shader's vertex buffers, textures and float constants, named as its disassembly names them.
fn read_by(shader: &Shader, registers: &RegisterFile) -> Vec<Entry> {
    let stage = ["vs", "ps"][shader.stage() as usize];
    let buffers = shader.vertex_slots().iter().map(|&slot| {
        let fetch = registers.vertex_fetch(slot.into());
        let fields = [
            ("kind", format!("{:?}", fetch.kind())),
            ("address", format!("{:#010X}", fetch.address())),
            ("size_words", fetch.size_words().to_string()),
            ("endian", format!("{:?}", fetch.endian())),
        ];
        Entry::new(format!("{stage}.vf{slot}"), fields)
    });
    let is_sampled = |&slot: &u32| shader.textures().iter().any(|it| it.constant() == slot);
    let textures = (0..32).filter(is_sampled).map(|slot| {
        let fetch = TextureFetch::from_words(registers.texture_fetch_words(slot));
        let address = ("address", format!("{:#010X}", fetch.base_address()));
        Entry::new(format!("{stage}.tf{slot}"), [address].into_iter().chain(fetch.fields()))
    });
    let is_read = |&n: &u8| shader.float_blocks().iter().any(|block| block.place(n).is_some());
    let constants = (0..=u8::MAX).filter(is_read).map(|n| {
        let value = registers.float_constants(shader.stage())[usize::from(n)].map(f32::from_bits);
        Entry::plain(format!("{stage}.c{n}"), format!("{value:?}"))
    });
    buffers.chain(textures).chain(constants).collect()
}
