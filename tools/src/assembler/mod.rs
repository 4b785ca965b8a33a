//! An assembler for Xenos shader microcode.
//!
//! One instruction a line, or several separated by `;`. `#` starts a comment. Runs of
//! instructions are grouped into exec blocks.
//!
//! ```text
//! [(p0)|(!p0)] OP[_sat] DST, SRC... [+ SCALAR_OP[_sat] DST, SRC...]
//! vfetch[_mini] r1.xyz1, r0.x, vf95, format=57, stride=3
//! tfetch2D r1, r0.xy, tf0, offset_x=1
//! alloc position|interpolators|colors|memory
//! loop i0 ... endloop i0 [p0]     if b3|!b3|p0|!p0 ... endif
//! endround i0 [p0]                an `endloop` that does not close the loop, to leave it early
//! jmp [COND,] LABEL     call [COND,] LABEL     ret     LABEL:     end
//! ```
//!
//! A source is `r3`, `c12`, `c[7+a0]`, `c[7+aL]` or `r[1+aL]`, with an optional `-`, `|..|` and
//! swizzle. A destination is a register, `o0`..`o15`, `oC0`..`oC3`, `oPos`, `oPts`, `oDepth`,
//! `eA` or `eM0`..`eM4`.

mod alu;
mod fetch;
mod flow;
mod operand;
mod xsh;

pub use alu::{SCALAR_OPERATIONS, VECTOR_OPERATIONS};
use flow::ShaderBuilder;
pub use xsh::xsh_file;

/// An assembled shader, and what `SQ_PROGRAM_CNTL` must say about it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Microcode {
    /// The instructions, as native words.
    pub words: Vec<u32>,
    /// How many temporary registers it needs.
    pub registers: u32,
    /// How many interpolators it writes.
    pub interpolators: u32,
    /// Whether it writes `oPts`.
    pub point_size: bool,
    /// Whether it writes `oDepth`.
    pub depth: bool,
}

/// Why a text is not a shader.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}, in `{statement}`")]
pub struct AssembleError {
    /// The line, counted from 1.
    pub line: usize,
    /// The statement on that line.
    pub statement: String,
    /// What is wrong with it.
    pub cause: String,
}

/// A result whose error is a cause, not yet tied to a line.
type Parsed<T> = Result<T, String>;

/// One statement of the text.
#[derive(Clone, Copy)]
struct Statement<'a> {
    line: usize,
    text: &'a str,
}

impl Statement<'_> {
    fn error(self, cause: impl Into<String>) -> AssembleError {
        AssembleError { line: self.line, statement: self.text.into(), cause: cause.into() }
    }
}

/// Assembles a vertex or a pixel shader.
pub fn assemble(text: &str) -> Result<Microcode, AssembleError> {
    let mut program = ShaderBuilder::default();
    for (line, code) in (1..).zip(text.lines()) {
        let code = code.split_once('#').map_or(code, |(code, _comment)| code);
        for text in code.split(';').map(str::trim).filter(|text| !text.is_empty()) {
            let statement = Statement { line, text };
            program.add(statement).map_err(|cause| statement.error(cause))?;
        }
    }
    program.finish()
}

/// Splits `OP A, B` into `OP` and its operands.
fn split_operands(text: &str) -> (&str, Vec<&str>) {
    match text.trim().split_once(' ') {
        Some((name, rest)) => (name, rest.split(',').map(str::trim).collect()),
        None => (text.trim(), Vec::new()),
    }
}

#[cfg(test)]
mod tests;
