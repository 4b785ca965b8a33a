//! What each fetch constant has been bound as. A draw looks here, so an entry is one cache line,
//! whose address is known before it is read.

use ahash::{HashMap, RandomState};
use xenos_emu_gpu::prefetch::prefetch;
use xenos_shader_xlate::abi::{TextureBinding, TextureParameters, TextureVariant};
use xenos_submitter::TextureHandle;

use super::TextureId;

/// The table starts again when it holds this many.
const MAX_BINDINGS: usize = 1 << 17;
const LEAST_ENTRIES: usize = 256;

/// Equal parameters have one id. It may stand for others once the generation has risen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ParametersId(u32);

/// What a draw needs of one texture binding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BoundTexture {
    pub handle: TextureHandle,
    pub parameters: ParametersId,
    pub variant: TextureVariant,
    pub id: TextureId,
    /// How many textures had left that place before. It is void when another has.
    pub(super) evictions: u32,
}

/// A fetch constant, and how a shader uses it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct BindingKey(pub [u32; 6], pub TextureBinding);

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Entry(Option<(BindingKey, BoundTexture)>);

pub(super) struct Bindings {
    /// With linear probing. A power of two of them, of which at most half are used.
    entries: Vec<Entry>,
    used: usize,
    hasher: RandomState,
    parameters: Vec<TextureParameters>,
    ids: HashMap<[u32; size_of::<TextureParameters>() / 4], ParametersId>,
}

impl Default for Bindings {
    fn default() -> Self {
        Self {
            entries: vec![Entry::default(); LEAST_ENTRIES],
            used: 0,
            hasher: RandomState::new(),
            parameters: Vec::new(),
            ids: HashMap::default(),
        }
    }
}

impl Bindings {
    #[inline(always)]
    fn home(&self, BindingKey([a, b, c, d, e, f], binding): BindingKey) -> usize {
        let halves: [u128; 2] = bytemuck::cast([a, b, c, d, e, f, binding.into(), 0]);
        self.hasher.hash_one((halves[0], halves[1])) as usize & (self.entries.len() - 1)
    }

    /// The entry that has `key`, or the empty one that would.
    #[inline(always)]
    fn place(&self, key: BindingKey) -> usize {
        let mut place = self.home(key);
        while self.entries[place].0.as_ref().is_some_and(|entry| entry.0 != key) {
            place = (place + 1) & (self.entries.len() - 1);
        }
        place
    }

    #[inline(always)]
    pub fn prefetch(&self, key: BindingKey) {
        prefetch(self.entries.as_ptr().wrapping_add(self.home(key)));
    }

    #[inline(always)]
    pub fn get(&self, key: BindingKey) -> Option<BoundTexture> {
        self.entries[self.place(key)].0.map(|entry| entry.1)
    }

    pub fn insert(&mut self, key: BindingKey, bound: BoundTexture) {
        let place = self.place(key);
        self.used += usize::from(self.entries[place].0.replace((key, bound)).is_none());
        if 2 * self.used > self.entries.len() {
            let larger = vec![Entry::default(); 2 * self.entries.len()];
            let old = std::mem::replace(&mut self.entries, larger);
            self.used = 0;
            old.into_iter().filter_map(|it| it.0).for_each(|(key, bound)| self.insert(key, bound));
        }
    }

    pub fn is_full(&self) -> bool {
        self.used.max(self.parameters.len()) >= MAX_BINDINGS
    }

    pub fn id_of(&mut self, parameters: TextureParameters) -> ParametersId {
        *self.ids.entry(bytemuck::cast(parameters)).or_insert_with(|| {
            self.parameters.push(parameters);
            ParametersId(self.parameters.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn parameters(&self, id: ParametersId) -> &TextureParameters {
        &self.parameters[id.0 as usize]
    }
}
