//! Little-endian words, and lists that start with their length.

use super::SaveError;

#[derive(Default)]
pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    pub fn each(&mut self, words: impl IntoIterator<Item = u32>) {
        self.0.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }

    pub fn wide(&mut self, value: u64) {
        self.0.extend(value.to_le_bytes());
    }

    pub fn words(&mut self, words: &[u32]) {
        self.each([words.len() as u32]);
        self.each(words.iter().copied());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.each([bytes.len() as u32]);
        self.0.extend_from_slice(bytes);
    }

    pub fn optional(&mut self, pair: Option<[u32; 2]>) {
        self.words(pair.as_slice().as_flattened());
    }
}

/// What is left to read. A list that is longer than its `limit` is damage to the named `part`.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8], SaveError> {
        self.0.split_off(..len).ok_or(SaveError::CutShort)
    }

    pub fn word(&mut self) -> Result<u32, SaveError> {
        Ok(u32::from_le(bytemuck::pod_read_unaligned(self.take(4)?)))
    }

    pub fn wide(&mut self) -> Result<u64, SaveError> {
        Ok(u64::from_le(bytemuck::pod_read_unaligned(self.take(8)?)))
    }

    pub fn count(&mut self, limit: usize, part: &'static str) -> Result<usize, SaveError> {
        Some(self.word()? as usize).filter(|&count| count <= limit).ok_or(SaveError::Damaged(part))
    }

    pub fn words(&mut self, limit: usize, part: &'static str) -> Result<Vec<u32>, SaveError> {
        (0..self.count(limit, part)?).map(|_| self.word()).collect()
    }

    pub fn bytes(&mut self, limit: usize, part: &'static str) -> Result<&'a [u8], SaveError> {
        let len = self.count(limit, part)?;
        self.take(len)
    }

    pub fn optional(&mut self, part: &'static str) -> Result<Option<[u32; 2]>, SaveError> {
        let words = self.words(2, part)?;
        let pair = || words[..].try_into().map_err(|_| SaveError::Damaged(part));
        (!words.is_empty()).then(pair).transpose()
    }
}
