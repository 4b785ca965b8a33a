//! The pipelines of our own shaders: texture loads, transfers, resolves and the swap.
//!
//! A helper is WGSL files joined together, specialized by constants. Whoever runs one defines its
//! key and its recipe; this module builds, keeps and stores them, and knows none.

mod prune;
mod recipe;

use ahash::AHashMap;
use bytemuck::Pod;
use xenos_submitter::{Device, PipelineSlot};

pub(crate) use recipe::{Recipe, RecipeKind};

use crate::builds::{Builds, Urgency};
use crate::pipeline_store::{Entry, kind};
use crate::{Error, ErrorKind, Result, Settings};

/// Stores hold these numbers: never change or reuse one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum HelperKind {
    Gamma = 0,
    TextureLoad = 1,
    Transfer = 2,
    Resolve = 3,
    Snapshot = 4,
    BufferClear = 5,
}

/// What specializes a helper: at most seven words, which stores hold as they are. They are in the
/// guest's terms, so that a stored key can be built on any device.
pub(crate) trait HelperKey: Pod {
    const KIND: HelperKind;

    /// `None` for a key that means nothing, as one from disk may, or that the device cannot build.
    fn recipe(self, context: &HelperContext<'_>) -> Option<Recipe>;
}

/// What a recipe may depend on besides its key.
pub(crate) struct HelperContext<'a> {
    pub device: &'a Device,
    pub settings: &'a Settings,
}

/// The number of a helper's kind, its key, and zeros.
type StoredKey = [u32; 8];

fn stored_form<K: HelperKey>(key: K) -> StoredKey {
    let mut words = [K::KIND as u32, 0, 0, 0, 0, 0, 0, 0];
    bytemuck::cast_slice_mut(&mut words[1..])[..size_of::<K>()]
        .copy_from_slice(bytemuck::bytes_of(&key));
    words
}

pub(crate) struct Helpers {
    pipelines: AHashMap<StoredKey, (PipelineSlot, Urgency)>,
    builds: Builds,
    settings: Settings,
}

impl Helpers {
    pub fn new(builds: Builds, settings: &Settings) -> Self {
        Self { pipelines: AHashMap::new(), builds, settings: settings.clone() }
    }

    /// The helper's pipeline, which a worker may still be building.
    pub fn get(&mut self, key: impl HelperKey) -> Result<PipelineSlot> {
        match self.pipelines.get(&stored_form(key)) {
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

    /// Starts to build a store's helpers of one kind. One that makes no sense here is passed over.
    pub fn build_stored<K: HelperKey>(&mut self, entries: &[Entry]) {
        for entry in entries.iter().filter(|entry| entry.kind == kind::HELPER) {
            let Ok(words) = StoredKey::try_from(&entry.words[..]) else { continue };
            let key: K =
                bytemuck::pod_read_unaligned(&bytemuck::cast_slice(&words[1..])[..size_of::<K>()]);
            if stored_form(key) == words && !self.pipelines.contains_key(&words) {
                let _ = self.start(key, Urgency::Ahead);
            }
        }
    }

    #[cold]
    fn start<K: HelperKey>(&mut self, key: K, urgency: Urgency) -> Result<PipelineSlot> {
        let (device, words) = (&self.builds.device, stored_form(key));
        let recipe = key.recipe(&HelperContext { device, settings: &self.settings });
        let recipe = recipe.ok_or_else(|| {
            let message = format!("this device cannot run the {:?} helper {words:X?}", K::KIND);
            Error::new(ErrorKind::Vulkan, message)
        })?;
        let (slot, promise) = PipelineSlot::new(device, device.helper_layout(&recipe.bindings)?);
        let entries = || vec![Entry { kind: kind::HELPER, words: words.into() }];
        let build = move |promise: &_, cache: &_| match recipe.build(promise, cache) {
            Err(_) if urgency == Urgency::Ahead => Ok(false),
            built => built.map(|()| true),
        };
        self.builds.start(urgency, promise, entries, build);
        self.pipelines.insert(words, (slot.clone(), urgency));
        Ok(slot)
    }
}
