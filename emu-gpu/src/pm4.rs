//! PM4, the format of the command stream. Packets are big-endian words; a header leads each.

use std::fmt;

use crate::registers::{self, index};

/// The most words in one packet, with its header.
pub const MAX_PACKET_WORDS: usize = 0x4001;
/// The first word of a swap packet's body: "SWAP".
pub const SWAP_SIGNATURE: u32 = 0x5357_4150;

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident = $code:literal,)*) => {
        /// The type-3 packets that we know.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Opcode { $($(#[$doc])* $name = $code,)* }

        /// By their codes.
        const OPCODES: [Option<Opcode>; 128] = {
            let mut all = [None; 128];
            $(all[$code] = Some(Opcode::$name);)*
            all
        };
    };
}

opcodes! {
    /// Skips its body.
    Nop = 0x10,
    /// Masks and sets bits of a register.
    RegRmw = 0x21,
    /// Draws, after a visibility-query token.
    DrawIndx = 0x22,
    /// Begins or ends a visibility query.
    VizQuery = 0x23,
    /// Waits until the GPU is idle.
    WaitForIdle = 0x26,
    /// Loads microcode from memory.
    ImLoad = 0x27,
    /// Loads microcode from the packet.
    ImLoadImmediate = 0x2B,
    /// Writes constants or registers, counted from the start of their bank.
    SetConstant = 0x2D,
    /// The same, from memory.
    LoadAluConstant = 0x2F,
    /// Draws.
    DrawIndx2 = 0x36,
    /// Calls an indirect buffer, with prefetch.
    IndirectBufferPfd = 0x37,
    /// Makes the hardware forget which state it has loaded.
    InvalidateState = 0x3B,
    /// Waits until a register or a word of memory passes a test.
    WaitRegMem = 0x3C,
    /// Writes words to memory.
    MemWrite = 0x3D,
    /// Writes a register to memory.
    RegToMem = 0x3E,
    /// Calls an indirect buffer.
    IndirectBuffer = 0x3F,
    /// Writes a register or memory if a test passes.
    CondWrite = 0x45,
    /// Sends an event down the pipeline.
    EventWrite = 0x46,
    /// Starts the command processor's microengine.
    MeInit = 0x48,
    /// Divides the instruction memory between the stages.
    SetShaderBases = 0x4A,
    /// Sets the bins that the following packets touch, low word first.
    SetBinMask = 0x50,
    /// Sets the bins that are being drawn, low word first.
    SetBinSelect = 0x51,
    /// Interrupts guest CPUs.
    Interrupt = 0x54,
    /// Writes registers.
    SetConstant2 = 0x55,
    /// Writes shader constants, by register number.
    SetShaderConstants = 0x56,
    /// A fence: writes a word once the shaders before it are done.
    EventWriteShd = 0x58,
    /// The same once the caches are flushed, which early builds of Direct3D send in its place.
    EventWriteCfl = 0x59,
    /// Writes the screen extents of the draws before it.
    EventWriteExt = 0x5A,
    /// Writes the occlusion counters.
    EventWriteZpd = 0x5B,
    /// Waits for the prefetcher.
    WaitIbPfdComplete = 0x5D,
    /// Moves to the next hardware context.
    ContextUpdate = 0x5E,
    /// Sets the low half of the bin mask.
    SetBinMaskLo = 0x60,
    /// Sets the high half of the bin mask.
    SetBinMaskHi = 0x61,
    /// Sets the low half of the bin selection.
    SetBinSelectLo = 0x62,
    /// Sets the high half of the bin selection.
    SetBinSelectHi = 0x63,
    /// Shows the front buffer. Emulators write it in place of the kernel's own sequence.
    Swap = 0x64,
}

/// The first word of a packet, in the host's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header(pub u32);

/// What a header says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Type 0: values for a run of registers.
    Registers {
        /// The first register.
        first: u32,
        /// Every value goes to the first register.
        repeat: bool,
    },
    /// Type 1: values for two registers.
    RegisterPair([u32; 2]),
    /// Type 2, or a word of zeros.
    Filler,
    /// Type 3.
    Command {
        /// The opcode, or its number if we do not know it.
        opcode: Result<Opcode, u32>,
        /// It runs only if the bin mask meets the bin selection.
        predicated: bool,
    },
}

impl Header {
    /// A packet that does nothing.
    pub const FILLER: Self = Self(2 << 30);

    /// The header of `count` values, 1 to 16,384, for the registers from `first`.
    pub const fn registers(first: u32, count: usize) -> Self {
        Self((count as u32 - 1) << 16 | first)
    }

    /// The header of a command with `count` words of body, 1 to 16,384.
    pub const fn command(opcode: Opcode, count: usize) -> Self {
        Self(3 << 30 | (count as u32 - 1) << 16 | (opcode as u32) << 8)
    }

    /// Reads a word of the stream.
    #[inline]
    pub const fn from_raw(word: u32) -> Self {
        Self(u32::from_be(word))
    }

    /// Whether it only looks like a type-0 packet. Other emulators pass over both words too.
    #[inline]
    const fn is_padding(self) -> bool {
        matches!(self.0, 0 | 0x0BAD_F00D)
    }

    /// The words in the packet, this one included.
    #[inline]
    pub const fn packet_words(self) -> usize {
        // Types 1 and 2 are rare, and a jump table on the type would mispredict.
        let packet_type = self.0 >> 30;
        if packet_type.wrapping_sub(1) >= 2 && !self.is_padding() {
            (self.0 >> 16 & 0x3FFF) as usize + 2
        } else if packet_type == 1 {
            3
        } else {
            1
        }
    }

    /// Whether it is of type 3.
    #[inline]
    pub const fn is_command(self) -> bool {
        self.0 >> 30 == 3
    }

    /// Decodes the header.
    #[inline(always)]
    pub const fn kind(self) -> Kind {
        match self.0 >> 30 {
            0 if !self.is_padding() => {
                Kind::Registers { first: self.0 & 0x7FFF, repeat: self.0 & 0x8000 != 0 }
            }
            1 => Kind::RegisterPair([self.0 & 0x7FF, self.0 >> 11 & 0x7FF]),
            3 => {
                let code = self.0 >> 8 & 0x7F;
                let opcode = match OPCODES[code as usize] {
                    Some(opcode) => Ok(opcode),
                    None => Err(code),
                };
                Kind::Command { opcode, predicated: self.0 & 1 != 0 }
            }
            _ => Kind::Filler,
        }
    }

    /// Whether it calls an indirect buffer.
    pub const fn is_indirect_buffer(self) -> bool {
        use Opcode::{IndirectBuffer, IndirectBufferPfd};
        matches!(self.kind(), Kind::Command { opcode: Ok(IndirectBuffer | IndirectBufferPfd), .. })
    }

    /// Whether it ends a frame. As in Xenia, a predicated swap is skipped.
    pub fn is_swap(self) -> bool {
        self.kind() == Kind::Command { opcode: Ok(Opcode::Swap), predicated: false }
    }

    /// For a type-0 packet whose registers all exist and have no side effects: the first, and the
    /// count. Any other type, and the repeat bit, push the sum past the register file.
    #[inline]
    pub(crate) const fn plain_run(self) -> Option<(usize, usize)> {
        self.plain_run_within(usize::MAX)
    }

    /// The same if it has no more than `most` values.
    #[inline]
    pub(crate) const fn plain_run_within(self, most: usize) -> Option<(usize, usize)> {
        let (first, more) = (self.0 as u16 as usize, self.0 as usize >> 16);
        if more >= most || first < index::RB_SURFACE_INFO as usize {
            return None;
        }
        if first + more < index::COUNT as usize { Some((first, more + 1)) } else { None }
    }

    /// The scratch register that it writes alone, as Direct3D does before every draw.
    #[inline]
    pub(crate) const fn lone_scratch_register(self) -> Option<u32> {
        if matches!(self.0, index::SCRATCH_REG0..=index::SCRATCH_REG7) {
            Some(self.0)
        } else {
            None
        }
    }
}

/// Whether the registers all exist and only hold state for draws.
#[inline]
pub(crate) const fn is_plain_run(first: u32, count: u32) -> bool {
    first >= index::RB_SURFACE_INFO && first as u64 + count as u64 <= index::COUNT as u64
}

impl fmt::Display for Header {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            Kind::Registers { first, repeat } => {
                let verb = if repeat { "Repeat" } else { "Write" };
                write!(formatter, "{verb} {}", registers::name(first))
            }
            Kind::RegisterPair([a, b]) => {
                write!(formatter, "Write {} and {}", registers::name(a), registers::name(b))
            }
            Kind::Filler => write!(formatter, "Filler"),
            Kind::Command { opcode, predicated } => {
                match opcode {
                    Ok(opcode) => write!(formatter, "{opcode:?}")?,
                    Err(code) => write!(formatter, "opcode {code:#04X}")?,
                }
                formatter.write_str(if predicated { " (predicated)" } else { "" })
            }
        }
    }
}

/// Splits raw words into whole packets, headers included. It ends before one that is cut short.
pub fn packets(mut words: &[u32]) -> impl Iterator<Item = (Header, &[u32])> {
    std::iter::from_fn(move || {
        let header = Header::from_raw(*words.first()?);
        Some((header, words.split_off(..header.packet_words())?))
    })
}

/// The 64 words that show a front buffer, in the host's byte order: its texture fetch constant,
/// the swap, and padding.
pub fn swap_packets(fetch: [u32; 6], width: u32, height: u32) -> [u32; 64] {
    let mut words = [Header::FILLER.0; 64];
    words[0] = Header::registers(index::FETCH_CONSTANTS, 6).0;
    words[1..7].copy_from_slice(&fetch);
    let swap = Header::command(Opcode::Swap, 4).0;
    words[7..12].copy_from_slice(&[swap, SWAP_SIGNATURE, fetch[1] & !0xFFF, width, height]);
    words
}
