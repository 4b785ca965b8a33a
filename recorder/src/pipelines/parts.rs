//! The parts of pipelines, each kept once however many pipelines share it.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use ahash::AHashMap;
use bytemuck::Pod;
use xenos_submitter::PipelineLibrary;

use super::translation::Translation;
use crate::Result;

/// Stands for a part's key. No other key ever gets the same one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PartId(u64);

/// A stage or an output state. The first worker that needs it translates and compiles it.
pub(super) struct PipelinePart<K> {
    pub key: K,
    pub translation: Option<Translation>,
    /// `None` inside if the shader cannot be translated.
    pub library: OnceLock<Result<Option<PipelineLibrary>, xenos_submitter::Error>>,
}

struct Bytewise<K>(K);

// A key is long and mostly zeros, so a cheap fold leaves the hasher one word.
impl<K: Pod> Hash for Bytewise<K> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let (words, rest) = bytemuck::bytes_of(&self.0).as_chunks();
        let fold = |sum: u64, word| sum.rotate_left(11).wrapping_add(word);
        let words = words.iter().map(|&word| u64::from_ne_bytes(word));
        hasher.write_u64(words.chain(rest.iter().map(|&byte| byte.into())).fold(0, fold));
    }
}

impl<K: Pod> PartialEq for Bytewise<K> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        bytemuck::bytes_of(&self.0) == bytemuck::bytes_of(&other.0)
    }
}

impl<K: Pod> Eq for Bytewise<K> {}

pub(super) struct PartTable<K> {
    parts: AHashMap<Bytewise<K>, (PartId, Arc<PipelinePart<K>>)>,
    last_id: u64,
}

impl<K: Pod> PartTable<K> {
    pub fn new() -> Self {
        Self { parts: AHashMap::new(), last_id: 0 }
    }

    /// The part with this key, which is added if it is new.
    #[inline]
    pub fn get(
        &mut self,
        key: K,
        translation: impl FnOnce() -> Option<Translation>,
    ) -> &(PartId, Arc<PipelinePart<K>>) {
        self.parts.entry(Bytewise(key)).or_insert_with(|| {
            self.last_id += 1;
            let part = PipelinePart { key, translation: translation(), library: OnceLock::new() };
            (PartId(self.last_id), Arc::new(part))
        })
    }

    /// Drops the parts that no pipeline has.
    pub fn drop_unused(&mut self) {
        self.parts.retain(|_, (_, part)| Arc::strong_count(part) > 1);
    }
}
