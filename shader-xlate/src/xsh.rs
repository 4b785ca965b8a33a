//! Xenia's shader storage, `TITLE.xsh`.
//!
//! After the magic word and a big-endian version come little-endian records: the hash of the
//! microcode; its length in words, with the stage in the top bit; and the microcode, in the guest's
//! byte order.

use xenos_emu_gpu::types::ShaderStage;
use xxhash_rust::xxh3::xxh3_64;

const MAGIC: [u8; 4] = *b"XESH";
const VERSION: u32 = 0x2020_1219;
const RECORD_HEADER_BYTES: usize = 12;
/// The most that one packet loads.
const MAX_WORDS: usize = 0xFFFF;
/// Looking for the next whole record hashes at most this many times the file's length.
const SEARCH_EFFORT: usize = 256;

/// Why a file is no shader storage.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum XshError {
    /// It does not start as one.
    #[error("it is not Xenia's shader storage, which starts with XESH and a version")]
    NotStorage,
    /// Its records may have another layout.
    #[error("it is version {0:08X} of Xenia's shader storage, and only {VERSION:08X} is known")]
    Version(u32),
}

/// The whole records of a `TITLE.xsh`.
#[derive(Debug, Default)]
pub struct Xsh {
    /// Each shader's stage and microcode, as native words.
    pub shaders: Vec<(ShaderStage, Vec<u32>)>,
    damaged_bytes: usize,
}

impl Xsh {
    /// Reads a file's contents. Damage costs only the records that it touches.
    pub fn read(bytes: &[u8]) -> Result<Self, XshError> {
        let header = bytes.strip_prefix(&MAGIC).and_then(<[u8]>::split_first_chunk);
        let (version, mut rest) = header.ok_or(XshError::NotStorage)?;
        if u32::from_be_bytes(*version) != VERSION {
            return Err(XshError::Version(u32::from_be_bytes(*version)));
        }
        let (mut storage, mut effort) =
            (Self::default(), bytes.len().saturating_mul(SEARCH_EFFORT));
        while !rest.is_empty() && effort > 0 {
            let candidate = record(rest);
            effort = effort.saturating_sub(candidate.map_or(0, |it| it.2.len()));
            match candidate.filter(|&(hash, _, microcode)| hash == xxh3_64(microcode)) {
                Some((_, stage, microcode)) => {
                    let words = microcode.as_chunks().0.iter().copied().map(u32::from_be_bytes);
                    storage.shaders.push((stage, words.collect()));
                    rest = &rest[RECORD_HEADER_BYTES + microcode.len()..];
                }
                None => {
                    storage.damaged_bytes += 1;
                    rest = &rest[1..];
                }
            }
        }
        storage.damaged_bytes += rest.len();
        Ok(storage)
    }

    /// What to warn of, if any of the file was passed over.
    pub fn damage(&self) -> Option<String> {
        let (bytes, whole) = (self.damaged_bytes, self.shaders.len());
        (bytes > 0)
            .then(|| format!("{bytes} damaged bytes were passed over; {whole} shaders are whole"))
    }
}

/// The hash, stage and microcode of the record that `bytes` would start with.
fn record(bytes: &[u8]) -> Option<(u64, ShaderStage, &[u8])> {
    let (hash, rest) = bytes.split_first_chunk()?;
    let (size, rest) = rest.split_first_chunk()?;
    let size = u32::from_le_bytes(*size);
    let stage = if size >> 31 == 0 { ShaderStage::Vertex } else { ShaderStage::Pixel };
    let words = Some((size & !(1 << 31)) as usize).filter(|&words| words <= MAX_WORDS)?;
    Some((u64::from_le_bytes(*hash), stage, rest.get(..4 * words)?))
}
