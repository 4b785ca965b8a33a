//! Vector and scalar instructions.

use super::operand::{Relative, Source, Usage, components, split_components};
use super::{Parsed, split_operands};

/// The vector operations in opcode order, each with its number of sources.
#[rustfmt::skip]
pub const VECTOR_OPERATIONS: [(&str, usize); 30] = [
    ("add", 2), ("mul", 2), ("max", 2), ("min", 2), ("seq", 2), ("sgt", 2), ("sge", 2), ("sne", 2),
    ("frc", 1), ("trunc", 1), ("floor", 1), ("mad", 3), ("cndeq", 3), ("cndge", 3), ("cndgt", 3),
    ("dp4", 2), ("dp3", 2), ("dp2add", 3), ("cube", 2), ("max4", 1), ("setp_eq_push", 2),
    ("setp_ne_push", 2), ("setp_gt_push", 2), ("setp_ge_push", 2), ("kill_eq", 2), ("kill_gt", 2),
    ("kill_ge", 2), ("kill_ne", 2), ("dst", 2), ("maxa", 2),
];

/// The scalar operations in opcode order. Those that end in `sc` take two opcodes.
#[rustfmt::skip]
pub const SCALAR_OPERATIONS: [&str; 51] = [
    "adds", "adds_prev", "muls", "muls_prev", "muls_prev2", "maxs", "mins", "seqs", "sgts", "sges",
    "snes", "frcs", "truncs", "floors", "exp", "logc", "log", "rcpc", "rcpf", "rcp", "rsqc", "rsqf",
    "rsq", "maxas", "maxasf", "subs", "subs_prev", "setp_eq", "setp_ne", "setp_gt", "setp_ge",
    "setp_inv", "setp_pop", "setp_clr", "setp_rstr", "kills_eq", "kills_gt", "kills_ge", "kills_ne",
    "kills_one", "sqrt", "", "mulsc", "", "addsc", "", "subsc", "", "sin", "cos", "retain_prev",
];

const MAX: u32 = 2;
const RETAIN_PREVIOUS: u32 = 50;

/// A vector and a scalar operation, which share three sources.
struct Pair {
    /// The destinations, masks and saturation bits of the first word.
    results: u32,
    vector: u32,
    scalar: u32,
    sources: [Source; 3],
    /// The register of `mulsc`, `addsc` or `subsc`, whose number is spread over three fields.
    scalar_temporary: Option<u32>,
}

/// Encodes one ALU instruction; `predicate` is the value that `p0` must have.
pub fn encode(text: &str, predicate: Option<bool>, usage: &mut Usage) -> Parsed<[u32; 3]> {
    let mut pair = Pair {
        results: 0,
        vector: MAX,
        scalar: RETAIN_PREVIOUS,
        sources: [Source::UNUSED; 3],
        scalar_temporary: None,
    };
    for operation in text.split(" + ") {
        pair.add(operation, usage)?;
    }
    Ok(pair.words(predicate))
}

impl Pair {
    fn add(&mut self, text: &str, usage: &mut Usage) -> Parsed<()> {
        let (name, operands) = split_operands(text);
        let saturate = u32::from(name.ends_with("_sat"));
        let name = name.strip_suffix("_sat").unwrap_or(name);
        let vector_name = if name == "mov" { "max" } else { name };
        let vector = VECTOR_OPERATIONS.iter().position(|&(known, _)| known == vector_name);
        let scalar = SCALAR_OPERATIONS.iter().position(|&known| known == name && !name.is_empty());
        let opcode = vector.or(scalar).ok_or_else(|| format!("`{name}` is not an operation"))?;

        let (target, sources) = operands.split_first().ok_or("the destination is missing")?;
        let (target, letters) = split_components(target);
        let target = usage.destination(target)?;
        let mask = components(letters, "xyzw_")?.iter().fold(0, |mask, c| mask | 1 << c) & 15;
        let register = target.index | u32::from(target.loop_relative) << 6;
        let mut sources = sources.iter().map(|s| usage.source(s)).collect::<Parsed<Vec<_>>>()?;
        if name == "mov" {
            sources.extend_from_within(..);
        }

        self.results |= u32::from(target.export) << 15;
        if vector.is_none() {
            // An export has one destination, in the vector operation's field.
            self.results |= if target.export { register } else { register << 8 };
            self.results |= mask << 20 | saturate << 25;
            self.scalar = opcode as u32;
            return self.set_scalar_sources(name, &sources);
        }
        if sources.len() != VECTOR_OPERATIONS[opcode].1 {
            return Err(format!("`{name}` has the wrong number of sources"));
        }
        self.results |= register | mask << 16 | saturate << 24;
        self.vector = opcode as u32;
        self.sources[..sources.len()].copy_from_slice(&sources);
        Ok(())
    }

    fn set_scalar_sources(&mut self, name: &str, sources: &[Source]) -> Parsed<()> {
        let takes_constant = matches!(name, "mulsc" | "addsc" | "subsc");
        let (source, second) = match *sources {
            [] if !takes_constant => return Ok(()),
            [source] if !takes_constant => (source, source.swizzle[1]),
            [constant, register] if takes_constant && register.temporary => {
                self.scalar_temporary = Some(register.index);
                (constant, register.swizzle[0])
            }
            _ if takes_constant => return Err(format!("`{name}` takes a constant and a register")),
            _ => return Err(format!("`{name}` takes one source, such as `r1.xy`")),
        };
        // A scalar operation reads W, then X (or Z, beside a three-source vector operation).
        let first = source.swizzle[0];
        self.sources[2] = Source { swizzle: [second, first, second, first], ..source };
        Ok(())
    }

    fn words(&self, predicate: Option<bool>) -> [u32; 3] {
        let mut w0 = self.results | self.scalar << 26;
        let mut w1 = predicate.map_or(0, |wanted| 1 << 28 | u32::from(wanted) << 27);
        let mut w2 = self.vector << 24;
        let mut constant_seen = false;
        for (slot, source) in (0u32..).zip(self.sources) {
            let mut swizzle: u32 =
                (0..).zip(source.swizzle).map(|(i, c)| ((c + 4 - i) & 3) << (2 * i)).sum();
            let (mut select, mut field) = (u32::from(source.temporary), source.index);
            let relative = u32::from(source.relative != Relative::No);
            if source.temporary {
                field |= relative << 6 | u32::from(source.absolute) << 7;
            } else {
                w0 |= u32::from(source.absolute) << 7;
                w1 |= relative << if constant_seen { 30 } else { 31 };
                w1 |= u32::from(source.relative == Relative::Address) << 29;
                constant_seen = true;
            }
            if let (2, Some(register)) = (slot, self.scalar_temporary) {
                w0 |= (register & 1) << 26;
                select = register >> 1 & 1;
                swizzle = swizzle & 0xC3 | register & 0x3C;
            }
            w1 |= swizzle << (16 - 8 * slot) | u32::from(source.negate) << (26 - slot);
            w2 |= field << (16 - 8 * slot) | select << (31 - slot);
        }
        [w0, w1, w2]
    }
}
