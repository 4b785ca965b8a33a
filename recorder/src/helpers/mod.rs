//! The pipelines of our own shaders: texture loads, transfers, resolves and the swap.
//!
//! A helper is WGSL files joined together, specialized by constants. Its key says all of that in
//! the guest's terms, so a stored key can be built on any device.

mod compile;

use ahash::AHashMap;
use xenos_submitter::{BindingKind, Device, PipelineSlot, vk};

use crate::builds::{Builds, Urgency};
use crate::store::{Entry, kind};
use crate::{Error, ErrorKind, Result, Settings};

/// Stores hold these numbers: never change or reuse one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum HelperKind {
    Gamma = 0,
    TextureLoad = 1,
    Transfer = 2,
    Resolve = 3,
    Snapshot = 4,
}

impl HelperKind {
    const ALL: &[Self] =
        &[Self::Gamma, Self::TextureLoad, Self::Transfer, Self::Resolve, Self::Snapshot];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HelperKey {
    pub kind: HelperKind,
    pub words: [u32; 7],
}

/// What a recipe may depend on besides its key.
pub(crate) struct HelperContext<'a> {
    pub device: &'a Device,
    pub settings: &'a Settings,
}

/// How to build a helper. Its entry point is `main`.
pub(crate) struct Recipe {
    pub name: &'static str,
    pub sources: Vec<&'static str>,
    /// Each becomes a WGSL `const` of type `u32`.
    pub constants: Vec<(&'static str, u32)>,
    pub bindings: Vec<BindingKind>,
    pub stage: Stage,
}

pub(crate) enum Stage {
    Compute,
    /// Runs over a rectangle of one target, for each sample if it reads `sample_index`.
    Fragment {
        color_format: vk::Format,
        depth_format: vk::Format,
        samples: vk::SampleCountFlags,
        sample_mask: u32,
        /// Whether the `u32` output at location 0 is the stencil reference.
        exports_stencil: bool,
    },
}

impl HelperKey {
    /// `None` for a key that means nothing, or that this device cannot build.
    fn recipe(self, context: &HelperContext<'_>) -> Option<Recipe> {
        match self.kind {
            HelperKind::Gamma => crate::swap::recipe(self.words),
            HelperKind::TextureLoad => crate::textures::recipe(self.words),
            HelperKind::Transfer | HelperKind::Resolve | HelperKind::Snapshot => {
                crate::edram::recipe(self, context)
            }
        }
    }

    fn to_entry(self) -> Entry {
        let words = [self.kind as u32].into_iter().chain(self.words).collect();
        Entry { kind: kind::HELPER, words }
    }

    fn from_words(words: &[u32]) -> Option<Self> {
        let (&number, words) = words.split_first()?;
        let kind = *HelperKind::ALL.iter().find(|&&kind| kind as u32 == number)?;
        Some(Self { kind, words: words.try_into().ok()? })
    }
}

pub(crate) struct Helpers {
    pipelines: AHashMap<HelperKey, (PipelineSlot, Urgency)>,
    builds: Builds,
    settings: Settings,
}

impl Helpers {
    pub fn new(builds: Builds, settings: &Settings) -> Self {
        Self { pipelines: AHashMap::new(), builds, settings: settings.clone() }
    }

    /// The helper's pipeline, which a worker may still be building.
    pub fn get(&mut self, key: HelperKey) -> Result<PipelineSlot> {
        match self.pipelines.get(&key) {
            // A stored helper may be far down the queue, or fail without a word.
            Some((slot, urgency)) if *urgency == Urgency::Needed || slot.is_ready() => {
                Ok(slot.clone())
            }
            _ => self.start(key, Urgency::Needed),
        }
    }

    /// Forgets every helper, so that each is asked for, and stored, again.
    pub fn clear(&mut self) {
        self.pipelines.clear();
    }

    /// Starts to build a helper that a store names. One that makes no sense here is passed over.
    pub fn build_stored(&mut self, words: &[u32]) {
        let key = HelperKey::from_words(words).filter(|key| !self.pipelines.contains_key(key));
        let _ = key.map(|key| self.start(key, Urgency::Ahead));
    }

    #[cold]
    fn start(&mut self, key: HelperKey, urgency: Urgency) -> Result<PipelineSlot> {
        let device = &self.builds.device;
        let recipe = key.recipe(&HelperContext { device, settings: &self.settings });
        let recipe = recipe.ok_or_else(|| {
            Error::new(ErrorKind::Vulkan, format!("this device cannot run the helper {key:?}"))
        })?;
        let (slot, promise) = PipelineSlot::new(device, device.helper_layout(&recipe.bindings)?);
        let entries = || vec![key.to_entry()];
        let build = move |promise: &_, cache: &_| match recipe.build(promise, cache) {
            Err(_) if urgency == Urgency::Ahead => Ok(false),
            built => built.map(|()| true),
        };
        self.builds.start(urgency, promise, entries, build);
        self.pipelines.insert(key, (slot.clone(), urgency));
        Ok(slot)
    }
}
