//! What each fetch constant has been bound as.

use ahash::HashMap;
use xenos_shader_xlate::abi::{TextureBinding, TextureParameters, TextureVariant};
use xenos_submitter::TextureHandle;

use super::TextureId;
use crate::memo::{Key, Table, pair};

/// The table starts again when it holds this many.
const MAX_PARAMETERS: usize = 1 << 17;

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
    /// That of the place. It holds while that texture is there, with nothing stale.
    pub(super) version: u32,
}

/// A fetch constant, and how a shader uses it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct BindingKey(pub [u32; 6], pub TextureBinding);

impl BindingKey {
    #[inline(always)]
    fn words(self) -> Key<4> {
        let Self([a, b, c, d, e, f], binding) = self;
        [pair(a, b), pair(c, d), pair(e, f), binding.into_bits().into()]
    }
}

#[derive(Default)]
pub(super) struct Bindings {
    bound: Table<4, BoundTexture>,
    parameters: Vec<TextureParameters>,
    ids: HashMap<[u32; size_of::<TextureParameters>() / 4], ParametersId>,
}

impl Bindings {
    #[inline(always)]
    pub fn prefetch(&self, key: BindingKey) {
        self.bound.prefetch(key.words());
    }

    #[inline(always)]
    pub fn get(&self, key: BindingKey) -> Option<BoundTexture> {
        self.bound.get(key.words())
    }

    pub fn insert(&mut self, key: BindingKey, bound: BoundTexture) {
        self.bound.insert(key.words(), bound);
    }

    pub fn is_full(&self) -> bool {
        self.bound.is_full() || self.parameters.len() >= MAX_PARAMETERS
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
