//! The numbers of the file format.

/// The most bytes in a trace: after zstd, and again after its records are decompressed.
pub const MAX_TRACE_BYTES: u64 = 2 << 30;
/// The bytes in an EDRAM snapshot.
pub const EDRAM_SNAPSHOT_BYTES: usize = crate::edram::EDRAM_BYTES;

pub(super) const VERSION: u32 = 1;
/// The header is the version, this much free text, and the title.
pub(super) const COMMIT_BYTES: usize = 40;
/// The text in the header of a trace that we write.
pub(super) const OWN_COMMIT: &[u8; COMMIT_BYTES] = b"xenos-vk: EDRAM in the console's layout.";
/// That of the first release.
pub(super) const FIRST_COMMIT: &[u8; COMMIT_BYTES] = &[b'0'; COMMIT_BYTES];

/// The first word of each record.
pub(super) mod record {
    pub const PRIMARY_START: u32 = 0;
    pub const PRIMARY_END: u32 = 1;
    pub const INDIRECT_START: u32 = 2;
    pub const INDIRECT_END: u32 = 3;
    pub const PACKET_START: u32 = 4;
    pub const PACKET_END: u32 = 5;
    pub const MEMORY_READ: u32 = 6;
    pub const MEMORY_WRITE: u32 = 7;
    pub const EDRAM_SNAPSHOT: u32 = 8;
    pub const EVENT: u32 = 9;
    pub const REGISTERS: u32 = 10;
    pub const GAMMA_RAMP: u32 = 11;
}

/// How a record's bytes are stored.
pub(super) mod encoding {
    pub const PLAIN: u32 = 0;
    pub const SNAPPY: u32 = 1;
    pub const ZLIB: u32 = 2;
}

/// The only event.
pub(super) const EVENT_SWAP: u32 = 0;
