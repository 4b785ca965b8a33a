//! From the IR to the words of a SPIR-V module.

mod declarations;
mod emit;
mod opcodes;

use rspirv::binary::Disassemble;

pub use declarations::{Declaration, Declarations};
pub use emit::emit;

/// A SPIR-V module as text, or why it cannot be read.
pub fn disassemble_spirv(words: &[u32]) -> Result<String, String> {
    let module = rspirv::dr::load_words(words).map_err(|error| error.to_string())?;
    Ok(module.disassemble())
}
