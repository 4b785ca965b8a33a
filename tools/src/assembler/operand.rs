//! Registers, swizzles and conditions.

use super::Parsed;

/// What is added to a register's number at run time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relative {
    No,
    Address,
    Loop,
}

#[derive(Clone, Copy)]
pub struct Source {
    pub temporary: bool,
    pub index: u32,
    pub relative: Relative,
    pub negate: bool,
    pub absolute: bool,
    pub swizzle: [u32; 4],
}

#[derive(Clone, Copy)]
pub struct Destination {
    pub export: bool,
    pub index: u32,
    pub loop_relative: bool,
}

/// The test of an `if`, a jump, a call or a loop break.
#[derive(Clone, Copy)]
pub struct Condition {
    pub on_predicate: bool,
    pub constant: u32,
    pub wanted: bool,
}

/// What the operands seen so far ask of `SQ_PROGRAM_CNTL`.
#[derive(Default)]
pub struct Usage {
    highest_register: u32,
    relative_registers: bool,
    pub interpolators: u32,
    pub point_size: bool,
    pub depth: bool,
}

impl Source {
    /// What an operand that the instruction does not read is encoded as.
    pub const UNUSED: Self = Self {
        temporary: true,
        index: 0,
        relative: Relative::No,
        negate: false,
        absolute: false,
        swizzle: [0, 1, 2, 3],
    };
}

impl Usage {
    /// Room past the highest named register, for those reached through `aL`.
    const RELATIVE_REACH: u32 = 8;

    pub fn registers(&self) -> u32 {
        let reach = if self.relative_registers { Self::RELATIVE_REACH } else { 0 };
        (self.highest_register + 1 + reach).min(64)
    }

    pub fn source(&mut self, text: &str) -> Parsed<Source> {
        let (name, letters) = split_components(text);
        let (negate, name) = name.strip_prefix('-').map_or((false, name), |rest| (true, rest));
        let absolute = name.starts_with('|');
        let name = name.trim_matches('|');
        let temporary = name.starts_with('r');
        let (index, relative) =
            if temporary { self.temporary(name)? } else { indexed(name, "c", 256)? };
        let given = components(letters, "xyzw")?;
        let swizzle = std::array::from_fn(|i| given[i.min(given.len() - 1)]);
        Ok(Source { temporary, index, relative, negate, absolute, swizzle })
    }

    pub fn destination(&mut self, name: &str) -> Parsed<Destination> {
        if name.starts_with('r') {
            let (index, relative) = self.temporary(name)?;
            return Ok(Destination {
                export: false,
                index,
                loop_relative: relative != Relative::No,
            });
        }
        self.point_size |= name == "oPts";
        self.depth |= name == "oDepth";
        let index = match name {
            "eA" => 32,
            "oDepth" => 61,
            "oPos" => 62,
            "oPts" => 63,
            _ if name.starts_with("eM") => 33 + numbered(name, "eM", 5)?,
            _ if name.starts_with("oC") => numbered(name, "oC", 4)?,
            _ => {
                let interpolator = numbered(name, "o", 16)?;
                self.interpolators = self.interpolators.max(interpolator + 1);
                interpolator
            }
        };
        Ok(Destination { export: true, index, loop_relative: false })
    }

    fn temporary(&mut self, name: &str) -> Parsed<(u32, Relative)> {
        let (index, relative) = indexed(name, "r", 64)?;
        if relative == Relative::Address {
            return Err("only a constant can be addressed through a0".into());
        }
        self.highest_register = self.highest_register.max(index);
        self.relative_registers |= relative == Relative::Loop;
        Ok((index, relative))
    }
}

impl Condition {
    pub fn parse(text: &str) -> Parsed<Self> {
        let name = text.trim_start_matches('!');
        let on_predicate = name == "p0";
        let constant = if on_predicate { 0 } else { numbered(name, "b", 256)? };
        Ok(Self { on_predicate, constant, wanted: !text.starts_with('!') })
    }
}

/// Splits `r1.xy` into `r1` and `xy`.
pub fn split_components(text: &str) -> (&str, &str) {
    text.split_once('.').unwrap_or((text, "xyzw"))
}

/// The place in `alphabet` of each of one to four letters.
pub fn components(letters: &str, alphabet: &str) -> Parsed<Vec<u32>> {
    let places: Option<Vec<u32>> =
        letters.chars().map(|letter| alphabet.find(letter).map(|place| place as u32)).collect();
    places
        .filter(|places| (1..=4).contains(&places.len()))
        .ok_or_else(|| format!("`{letters}` is not one to four of `{alphabet}`"))
}

/// The number in a name such as `tf3`.
pub fn numbered(name: &str, prefix: &str, count: u32) -> Parsed<u32> {
    name.strip_prefix(prefix)
        .and_then(|digits| digits.parse().ok())
        .filter(|&number| number < count)
        .ok_or_else(|| format!("`{name}` is not one of {prefix}0 to {prefix}{}", count - 1))
}

/// Reads `c7`, `c[7+a0]` or `c[7+aL]`.
fn indexed(name: &str, prefix: &str, count: u32) -> Parsed<(u32, Relative)> {
    let (plain, relative) = match (name.strip_suffix("+a0]"), name.strip_suffix("+aL]")) {
        (Some(start), _) => (start.replacen('[', "", 1), Relative::Address),
        (_, Some(start)) => (start.replacen('[', "", 1), Relative::Loop),
        _ => (name.into(), Relative::No),
    };
    Ok((numbered(&plain, prefix, count)?, relative))
}
