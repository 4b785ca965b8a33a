//! Vertex and texture fetch instructions.

use super::operand::{Relative, Usage, components, numbered, split_components};
use super::{Parsed, split_operands};

/// A `key=value` option: its name, word, first bit, width and default.
type Field = (&'static str, usize, u32, u32, u32);

const VERTEX_FIELDS: &[Field] = &[
    ("signed", 1, 12, 1, 0),
    ("integer", 1, 13, 1, 0),
    ("no_zero", 1, 14, 1, 0),
    ("round", 1, 15, 1, 0),
    ("format", 1, 16, 6, 0),
    ("exp", 1, 24, 6, 0),
    ("stride", 2, 0, 8, 0),
    ("offset", 2, 8, 23, 0),
];

const TEXTURE_FIELDS: &[Field] = &[
    ("unnormalized", 0, 25, 1, 0),
    ("mag", 1, 12, 2, 3),
    ("min", 1, 14, 2, 3),
    ("mip", 1, 16, 2, 3),
    ("aniso", 1, 18, 3, 7),
    ("arbitrary", 1, 21, 3, 7),
    ("volume_mag", 1, 24, 2, 3),
    ("volume_min", 1, 26, 2, 3),
    ("computed_lod", 1, 28, 1, 1),
    ("register_lod", 1, 29, 1, 0),
    ("register_gradients", 2, 0, 1, 0),
    ("lod_bias", 2, 2, 7, 0),
    ("offset_x", 2, 16, 5, 0),
    ("offset_y", 2, 21, 5, 0),
    ("offset_z", 2, 26, 5, 0),
];

const TEXTURE_OPERATIONS: [(&str, u32); 8] = [
    ("tfetch", 1),
    ("getBCF", 16),
    ("getCompTexLOD", 17),
    ("getGradients", 18),
    ("getWeights", 19),
    ("setTexLOD", 24),
    ("setGradientH", 25),
    ("setGradientV", 26),
];

const DIMENSIONS: [(&str, u32); 5] = [("1D", 0), ("2D", 1), ("3D", 2), ("Cube", 3), ("", 1)];

/// The swizzle code that leaves a component as it was.
const KEEP: u32 = 7;

pub fn is_fetch(name: &str) -> bool {
    matches!(name, "vfetch" | "vfetch_mini") || texture_operation(name).is_some()
}

/// The opcode and dimension of a name such as `tfetch2D`.
fn texture_operation(name: &str) -> Option<(u32, u32)> {
    TEXTURE_OPERATIONS.iter().find_map(|&(operation, opcode)| {
        let suffix = name.strip_prefix(operation)?;
        DIMENSIONS.iter().find(|(known, _)| *known == suffix).map(|&(_, code)| (opcode, code))
    })
}

/// Encodes one fetch instruction; `predicate` is the value that `p0` must have.
pub fn encode(text: &str, predicate: Option<bool>, usage: &mut Usage) -> Parsed<[u32; 3]> {
    let (name, operands) = split_operands(text);
    let [target, source, slot, options @ ..] = operands.as_slice() else {
        return Err("a fetch takes a destination, a source and a fetch constant".into());
    };
    let (target, letters) = split_components(target);
    let (target, source) = (usage.destination(target)?, usage.source(source)?);
    if target.export || !source.temporary {
        return Err("a fetch reads and writes temporary registers only".into());
    }
    let mut swizzle = components(letters, "xyzw01?_")?;
    swizzle.resize(4, KEEP);

    let source_register = source.index | u32::from(source.relative == Relative::Loop) << 6;
    let target_register = target.index | u32::from(target.loop_relative) << 6;
    let mut words = [
        source_register << 5 | target_register << 12 | 1 << 19,
        pack(&swizzle, 3) | u32::from(predicate.is_some()) << 31,
        u32::from(predicate == Some(true)) << 31,
    ];
    if let Some((opcode, dimension)) = texture_operation(name) {
        words[0] |= opcode | numbered(slot, "tf", 32)? << 20 | pack(&source.swizzle[..3], 2) << 26;
        words[2] |= dimension << 14;
        with_options(words, TEXTURE_FIELDS, options)
    } else {
        let slot = numbered(slot, "vf", 96)?;
        words[0] |= (slot / 3) << 20 | (slot % 3) << 25 | source.swizzle[0] << 30;
        words[1] |= u32::from(name == "vfetch_mini") << 30;
        with_options(words, VERTEX_FIELDS, options)
    }
}

fn pack(values: &[u32], width: u32) -> u32 {
    values.iter().rev().fold(0, |packed, value| packed << width | value)
}

fn with_options(mut words: [u32; 3], fields: &[Field], options: &[&str]) -> Parsed<[u32; 3]> {
    let mut values: Vec<i64> = fields.iter().map(|field| field.4.into()).collect();
    for option in options {
        let (key, value) = option.split_once('=').unwrap_or((option, ""));
        let place = fields.iter().position(|field| field.0 == key);
        let place = place.ok_or_else(|| format!("`{key}` is not an option of this fetch"))?;
        let width = fields[place].3;
        values[place] = value
            .strip_prefix("0x")
            .map_or_else(|| value.parse(), |digits| i64::from_str_radix(digits, 16))
            .ok()
            .filter(|number| (-(1 << (width - 1))..1 << width).contains(number))
            .ok_or_else(|| format!("`{key}` takes a number of {width} bits"))?;
    }
    for (&(_, word, first, width, _), value) in fields.iter().zip(values) {
        words[word] |= (value as u32 & ((1 << width) - 1)) << first;
    }
    Ok(words)
}
