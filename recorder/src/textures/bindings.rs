//! What each fetch constant has been bound as. A draw looks here, so an entry fits a cache line.

use std::hash::{Hash, Hasher};

use ahash::HashMap;
use xenos_shader_xlate::abi::{TextureBinding, TextureParameters, TextureVariant};
use xenos_submitter::TextureHandle;

use super::TextureId;

/// The table starts again when it holds this many.
const MAX_BINDINGS: usize = 1 << 17;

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

impl Hash for BindingKey {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self([a, b, c, d, e, f], binding) = *self;
        hasher.write_u128(bytemuck::cast([a, b, c, d]));
        hasher.write_u128(bytemuck::cast([e, f, binding.into(), 0]));
    }
}

#[derive(Default)]
pub(super) struct Bindings {
    pub bound: HashMap<BindingKey, BoundTexture>,
    parameters: Vec<TextureParameters>,
    ids: HashMap<[u32; size_of::<TextureParameters>() / 4], ParametersId>,
}

impl Bindings {
    pub fn is_full(&self) -> bool {
        self.bound.len().max(self.parameters.len()) >= MAX_BINDINGS
    }

    pub fn clear(&mut self) {
        self.bound.clear();
        self.parameters.clear();
        self.ids.clear();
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
