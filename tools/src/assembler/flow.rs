//! Control flow: groups instructions into exec blocks and lays the program out.

use std::collections::HashMap;

use super::operand::{Condition, Usage, numbered};
use super::{AssembleError, Microcode, Parsed, Statement, alu, fetch, split_operands};

const EXEC_LENGTH: usize = 6;

enum Flow<'a> {
    Exec { first: usize, fetches: Vec<bool>, guard: Option<Condition>, end: bool },
    Loop { constant: u32, after: usize },
    EndLoop { constant: u32, body: usize, break_when: Option<bool> },
    Branch { call: bool, when: Option<Condition>, label: &'a str, from: Statement<'a> },
    Return,
    Alloc(u64),
}

/// A shader under construction.
#[derive(Default)]
pub struct ShaderBuilder<'a> {
    flow: Vec<Flow<'a>>,
    body: Vec<[u32; 3]>,
    labels: HashMap<&'a str, usize>,
    open_loops: Vec<(usize, Statement<'a>)>,
    /// The condition of the `if` that we are inside.
    guard: Option<Condition>,
    /// Whether the last of `flow` is an exec block that the next instruction may join.
    in_block: bool,
    ended: bool,
    usage: Usage,
}

impl<'a> ShaderBuilder<'a> {
    pub fn add(&mut self, statement: Statement<'a>) -> Parsed<()> {
        let text = statement.text;
        if let Some(instruction) = text.strip_prefix("(p0) ") {
            return self.add_instruction(instruction, Some(true));
        }
        if let Some(instruction) = text.strip_prefix("(!p0) ") {
            return self.add_instruction(instruction, Some(false));
        }
        let (name, operands) = split_operands(text);
        match (name, operands.as_slice()) {
            ("end", []) => self.end(),
            ("if", [condition]) => self.guard = Some(Condition::parse(condition)?),
            ("endif", []) => self.guard = None,
            ("loop", [constant]) => {
                self.open_loops.push((self.flow.len(), statement));
                self.flow.push(Flow::Loop { constant: numbered(constant, "i", 32)?, after: 0 });
            }
            ("endloop", [rest]) => {
                self.end_round(rest)?;
                let (start, end) = (self.open_loops.pop().map_or(0, |it| it.0), self.flow.len());
                if let Flow::Loop { after, .. } = &mut self.flow[start] {
                    *after = end;
                }
            }
            ("endround", [rest]) => self.end_round(rest)?,
            ("jmp" | "call", [when @ .., label]) if when.len() < 2 => {
                let when = when.first().map(|text| Condition::parse(text)).transpose()?;
                self.flow.push(Flow::Branch { call: name == "call", when, label, from: statement });
            }
            ("ret", []) => self.flow.push(Flow::Return),
            ("alloc", ["position"]) => self.flow.push(Flow::Alloc(1)),
            ("alloc", ["interpolators" | "colors"]) => self.flow.push(Flow::Alloc(2)),
            ("alloc", ["memory"]) => self.flow.push(Flow::Alloc(3)),
            ("end" | "if" | "endif" | "loop" | "endloop" | "endround", _)
            | ("jmp" | "call" | "ret" | "alloc", _) => {
                return Err(format!("`{name}` does not take these operands"));
            }
            (_, []) if name.ends_with(':') => {
                if self.labels.insert(name.trim_end_matches(':'), self.flow.len()).is_some() {
                    return Err("the label is defined twice".into());
                }
            }
            _ => return self.add_instruction(text, None),
        }
        self.in_block = false;
        Ok(())
    }

    fn add_instruction(&mut self, text: &str, predicate: Option<bool>) -> Parsed<()> {
        let is_fetch = fetch::is_fetch(split_operands(text).0);
        let encode = if is_fetch { fetch::encode } else { alu::encode };
        let words = encode(text, predicate, &mut self.usage)?;
        match self.flow.last_mut() {
            Some(Flow::Exec { fetches, .. }) if self.in_block && fetches.len() < EXEC_LENGTH => {
                fetches.push(is_fetch);
            }
            _ => self.flow.push(Flow::Exec {
                first: self.body.len(),
                fetches: vec![is_fetch],
                guard: self.guard,
                end: false,
            }),
        }
        self.body.push(words);
        self.in_block = true;
        Ok(())
    }

    /// Adds an `endloop` instruction for the innermost loop.
    fn end_round(&mut self, operands: &str) -> Parsed<()> {
        let (name, when) = operands.split_once(' ').unwrap_or((operands, ""));
        let constant = numbered(name, "i", 32)?;
        let break_when = match when.trim() {
            "" => None,
            "p0" => Some(true),
            "!p0" => Some(false),
            _ => return Err("a loop breaks on `p0` or `!p0`".into()),
        };
        let (start, _) = self.open_loops.last().ok_or("no loop is open")?;
        self.flow.push(Flow::EndLoop { constant, body: start + 1, break_when });
        Ok(())
    }

    fn end(&mut self) {
        match self.flow.last_mut() {
            Some(Flow::Exec { guard: None, end, .. }) if self.in_block => *end = true,
            _ => {
                let first = self.body.len();
                self.flow.push(Flow::Exec { first, fetches: Vec::new(), guard: None, end: true });
            }
        }
        self.ended = true;
    }

    pub fn finish(mut self) -> Result<Microcode, AssembleError> {
        if let Some((_, statement)) = self.open_loops.last() {
            return Err(statement.error("the loop has no `endloop`"));
        }
        if !self.ended {
            self.end();
        }
        let flow: Vec<u64> =
            (0..self.flow.len()).map(|position| self.encode(position)).collect::<Result<_, _>>()?;
        // Two 48-bit control-flow instructions fill three words.
        let mut words = Vec::new();
        for pair in flow.chunks(2) {
            let both = u128::from(pair[0]) | u128::from(pair.get(1).copied().unwrap_or(0)) << 48;
            words.extend([both as u32, (both >> 32) as u32, (both >> 64) as u32]);
        }
        words.extend(self.body.as_flattened());
        let Usage { interpolators, point_size, depth, .. } = self.usage;
        Ok(Microcode { words, registers: self.usage.registers(), interpolators, point_size, depth })
    }

    fn encode(&self, position: usize) -> Result<u64, AssembleError> {
        let (opcode, fields): (u64, u64) = match self.flow[position] {
            Flow::Exec { first, ref fetches, guard, end } => {
                let address = self.flow.len().div_ceil(2) + first;
                let kinds = fetches.iter().rev().fold(0, |all, &fetch| all << 2 | u64::from(fetch));
                let fields = (address | fetches.len() << 12) as u64 | kinds << 16;
                match guard {
                    None => (1 + u64::from(end), fields),
                    Some(test) => (if test.on_predicate { 5 } else { 3 }, fields | test_bits(test)),
                }
            }
            Flow::Loop { constant, after } => (7, after as u64 | u64::from(constant) << 16),
            Flow::EndLoop { constant, body, break_when } => {
                let breaks = break_when.map_or(0, |wanted| 1 << 21 | u64::from(wanted) << 42);
                (8, body as u64 | u64::from(constant) << 16 | breaks)
            }
            Flow::Branch { call, when, label, from } => {
                let target = *self.labels.get(label).ok_or_else(|| from.error("no such label"))?;
                let backward = u64::from(!call && target <= position) << 33;
                let test = when
                    .map_or(1 << 13, |test| u64::from(test.on_predicate) << 14 | test_bits(test));
                (if call { 9 } else { 11 }, target as u64 | backward | test)
            }
            Flow::Return => (10, 0),
            Flow::Alloc(kind) => (12, kind << 41),
        };
        Ok(opcode << 44 | fields)
    }
}

fn test_bits(test: Condition) -> u64 {
    u64::from(test.constant) << 34 | u64::from(test.wanted) << 42
}
