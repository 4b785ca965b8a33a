//! A file of checksummed entries that is only ever appended to.
//!
//! Each entry is the magic word, the format version, a kind, a length in words and a checksum,
//! then that many words, all little-endian. A reader that meets damage looks for the next magic
//! word, so a torn write costs only itself and nothing has to be repaired.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

const MAGIC: [u8; 4] = *b"XVKS";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 24;
/// Microcode is at most 65,535 words. The limit also bounds what damage can cost a reader.
const MAX_WORDS: usize = 1 << 17;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub kind: u32,
    pub words: Vec<u32>,
}

fn checksum(kind: u32, payload: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(payload, kind.into()).to_le_bytes()
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word))
}

impl Entry {
    pub fn encode(&self, out: &mut Vec<u8>) {
        let payload: Vec<u8> = self.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        out.extend(MAGIC);
        out.extend(
            [VERSION, self.kind, self.words.len() as u32].map(u32::to_le_bytes).as_flattened(),
        );
        out.extend(checksum(self.kind, &payload));
        out.extend(payload);
    }

    /// The entry at the start of `bytes`, if one of this version is there whole.
    fn decode(bytes: &[u8]) -> Option<Self> {
        let (header, rest) = bytes.strip_prefix(&MAGIC)?.split_at_checked(HEADER_BYTES - 4)?;
        let mut fields = words(header);
        let (version, kind, len) = (fields.next()?, fields.next()?, fields.next()? as usize);
        let payload = rest.get(..len.min(MAX_WORDS) * 4).filter(|_| len <= MAX_WORDS)?;
        (version == VERSION && header[12..] == checksum(kind, payload))
            .then(|| Self { kind, words: words(payload).collect() })
    }
}

/// The whole entries in `bytes`, and how many bytes belong to none.
pub(super) fn decode_all(mut bytes: &[u8]) -> (Vec<Entry>, usize) {
    let (mut entries, mut damaged) = (Vec::new(), 0);
    while !bytes.is_empty() {
        let entry = Entry::decode(bytes);
        damaged += usize::from(entry.is_none());
        bytes = &bytes[entry.as_ref().map_or(1, |entry| HEADER_BYTES + 4 * entry.words.len())..];
        entries.extend(entry);
    }
    (entries, damaged)
}

pub(super) fn open_for_append(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).open(path)
}

/// One write in append mode, so that two processes do not interleave their entries.
pub(super) fn append(mut file: &File, entries: &[Entry]) -> io::Result<()> {
    let mut bytes = Vec::new();
    entries.iter().for_each(|entry| entry.encode(&mut bytes));
    file.write_all(&bytes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn entry(n: u32) -> Entry {
        Entry { kind: n % 3, words: (0..n).collect() }
    }

    fn encoded(entries: impl IntoIterator<Item = Entry>) -> Vec<u8> {
        let mut bytes = Vec::new();
        entries.into_iter().for_each(|entry| entry.encode(&mut bytes));
        bytes
    }

    #[test]
    fn a_write_torn_anywhere_loses_only_its_own_entry() {
        let torn = encoded([entry(5)]);
        for kept in 0..torn.len() {
            let bytes = [&encoded([entry(4)]), &torn[..kept], &encoded([entry(6)])].concat();
            assert_eq!(decode_all(&bytes), (vec![entry(4), entry(6)], kept));
        }
    }

    #[test]
    fn two_writers_at_once_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        std::thread::scope(|scope| {
            for _ in 0..2 {
                let file = open_for_append(&path).unwrap();
                scope.spawn(move || (0..200).for_each(|n| append(&file, &[entry(n)]).unwrap()));
            }
        });
        let (entries, damaged) = decode_all(&std::fs::read(path).unwrap());
        assert_eq!((entries.len(), damaged), (400, 0));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_changed_byte_costs_exactly_one_entry(at: prop::sample::Index, flip in 1..=255u8) {
            let written: Vec<Entry> = (0..8).map(entry).collect();
            let mut bytes = encoded(written.clone());
            *at.get_mut(&mut bytes) ^= flip;
            let (read, _) = decode_all(&bytes);
            prop_assert_eq!(read.len(), written.len() - 1);
            prop_assert!(read.iter().all(|entry| written.contains(entry)));
        }
    }
}
