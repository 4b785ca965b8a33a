//! Why a shader cannot be used.

/// What is wrong with a shader's microcode. Addresses count instructions, as a disassembly does.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ShaderError {
    /// There is not even one pair of control-flow instructions.
    #[error("the microcode is {0} words long, and a shader has at least 3")]
    TooShort(usize),
    /// An `exec` names instructions that lie past the end of the microcode.
    #[error("instruction {0} lies past the end of the microcode")]
    InstructionOutOfRange(usize),
    /// A jump, call or loop leaves the control-flow program.
    #[error("control flow goes to {0}, which is past its end")]
    TargetOutOfRange(usize),
    /// An opcode that the hardware does not define.
    #[error("instruction {address} has the undefined {unit} opcode {opcode}")]
    UnknownOpcode {
        /// Where the instruction is.
        address: usize,
        /// `vector`, `scalar` or `fetch`.
        unit: &'static str,
        /// The opcode field.
        opcode: u8,
    },
    /// The shader passes one of this crate's limits.
    #[error("the shader has more than {limit} {what}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// How many are allowed.
        limit: usize,
    },
}
