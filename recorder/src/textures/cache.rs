//! The cached textures, found by key, by address and by age.

use ahash::HashMap;
use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::texture::Swizzle;
use xenos_shader_xlate::abi::TextureShape;
use xenos_submitter::{SampledImage, TextureTable};

use super::TextureId;
use super::buckets::Buckets;
use super::image::HostImage;
use super::request::Key;
use super::source::Source;
use crate::Result;

/// More uses than binding one draw's textures makes. Those used this recently are never evicted.
const RECENT_USES: u64 = 256;
/// What a texture counts for at least, so that the budget bounds their number too.
const MIN_BYTES: u64 = 16 << 10;

pub(super) struct Texture {
    key: Key,
    pub image: HostImage,
    /// None for a null texture.
    pub source: Option<Source>,
}

/// What a draw needs to know of a texture. It is small, so that all of them stay in the cache.
#[derive(Default)]
pub(super) struct Usage {
    last: u64,
    /// What the encoder knows its image by, once a rendering has sampled that.
    pub sampled: SampledImage,
    /// Twice the number of textures that have left this place, plus 1 if it has nothing stale.
    version: u32,
}

impl Texture {
    pub fn new(key: Key, image: HostImage, source: Option<Source>) -> Self {
        Self { key, image, source }
    }

    #[inline]
    pub fn is_fresh(&self) -> bool {
        self.source.as_ref().is_none_or(|source| !source.stale)
    }

    fn bytes(&self) -> u64 {
        self.image.image().memory_size().max(MIN_BYTES)
    }

    fn extents(&self) -> impl Iterator<Item = GuestRange> {
        self.source.iter().flat_map(|source| source.extents)
    }
}

/// One layer of one of a texture's tracked levels.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    pub id: TextureId,
    pub level: usize,
    pub layer: u32,
}

pub(super) struct Cache {
    /// It numbers the views of these textures, and the samplers.
    pub table: TextureTable,
    slots: Vec<Option<Texture>>,
    usages: Vec<Usage>,
    /// For each, its memory and the last number under which that was asked for.
    listings: Vec<([GuestRange; 2], u32)>,
    free: Vec<TextureId>,
    by_key: HashMap<Key, TextureId>,
    by_address: Buckets,
    bytes: u64,
    uses: u64,
    uses_before_this_frame: u64,
}

impl Cache {
    pub fn new(table: TextureTable) -> Self {
        Self {
            table,
            slots: Vec::new(),
            usages: Vec::new(),
            listings: Vec::new(),
            free: Vec::new(),
            by_key: HashMap::default(),
            by_address: Buckets::new(),
            bytes: 0,
            uses: 0,
            uses_before_this_frame: 0,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn find(&self, key: &Key) -> Option<TextureId> {
        self.by_key.get(key).copied()
    }

    #[inline]
    pub fn get(&mut self, id: TextureId) -> &mut Texture {
        self.slots[id.0 as usize].as_mut().expect("an id is not used past its generation")
    }

    /// Makes a texture the most recently used.
    #[inline]
    pub fn touch(&mut self, id: TextureId) -> &mut Usage {
        self.uses += 1;
        let usage = &mut self.usages[id.0 as usize];
        usage.last = self.uses;
        usage
    }

    /// The same, if the texture that an earlier binding found is still there, with nothing stale.
    #[inline]
    pub fn touch_if_fresh(&mut self, id: TextureId, version: u32) -> bool {
        let is_fresh = self.usages[id.0 as usize].version == version;
        if is_fresh {
            self.touch(id);
        }
        is_fresh
    }

    /// Notes whether a texture has anything stale, and gives the version that it has when it has not.
    pub fn note_loaded(&mut self, id: TextureId) -> u32 {
        let (is_fresh, usage) = (self.get(id).is_fresh(), self.touch(id));
        usage.version = usage.version & !1 | u32::from(is_fresh);
        usage.version | 1
    }

    /// The memory of a texture, which may be none, unless it has been asked for under this `number`.
    #[inline]
    pub fn extents_once(&mut self, id: TextureId, number: u32) -> Option<[GuestRange; 2]> {
        let (extents, last) = &mut self.listings[id.0 as usize];
        (std::mem::replace(last, number) != number).then_some(*extents)
    }

    /// The number of a view through which a draw samples a texture.
    pub fn sampled_view(
        &mut self,
        id: TextureId,
        shape: TextureShape,
        swizzle: [Swizzle; 4],
    ) -> Result<u32> {
        let texture = self.slots[id.0 as usize].as_mut().expect("it has just been found");
        texture.image.sampled_view(&mut self.table, shape, swizzle)
    }

    pub fn insert(&mut self, texture: Texture) -> TextureId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.usages.push(Usage::default());
            self.listings.push(Default::default());
            TextureId(self.slots.len() as u32 - 1)
        });
        self.bytes += texture.bytes();
        self.by_key.insert(texture.key, id);
        texture.extents().for_each(|extent| self.by_address.insert(extent, id));
        let extents = texture.source.as_ref().map(|source| source.extents);
        self.listings[id.0 as usize] = (extents.unwrap_or_default(), 0);
        self.slots[id.0 as usize] = Some(texture);
        id
    }

    pub fn remove(&mut self, id: TextureId) {
        if let Some(texture) = self.slots[id.0 as usize].take() {
            self.bytes -= texture.bytes();
            self.by_key.remove(&texture.key);
            texture.extents().for_each(|extent| self.by_address.remove(extent, id));
            texture.image.sampled_views().for_each(|view| self.table.remove_view(view));
            let usage = &mut self.usages[id.0 as usize];
            *usage = Usage { version: (usage.version | 1).wrapping_add(1), ..Usage::default() };
            self.free.push(id);
        }
    }

    /// The most recently used of the textures in `range` for which `wanted` has an answer.
    pub fn newest_in<T>(
        &self,
        range: GuestRange,
        wanted: impl Fn(TextureId, &Texture) -> Option<T>,
    ) -> Option<T> {
        let answers = self.by_address.overlapping(range).filter_map(|id| {
            let texture = self.slots[id.0 as usize].as_ref()?;
            Some((self.usages[id.0 as usize].last, wanted(id, texture)?))
        });
        answers.max_by_key(|answer| answer.0).map(|answer| answer.1)
    }

    /// Marks what `changed` touches, except one layer. True if it marked anything.
    pub fn mark(&mut self, changed: GuestRange, spared: Option<Layer>) -> bool {
        let mut marked = false;
        for id in self.by_address.overlapping(changed) {
            let spared = spared.filter(|it| it.id == id).map(|it| (it.level, it.layer));
            let source = self.slots[id.0 as usize].as_mut().and_then(|it| it.source.as_mut());
            if source.is_some_and(|source| source.mark(changed, spared)) {
                self.usages[id.0 as usize].version &= !1;
                marked = true;
            }
        }
        marked
    }

    /// Evicts textures that the frame did not use, and counts them. It goes a little below the
    /// budget, so that a title that streams does not make it evict in every frame.
    pub fn end_frame(&mut self, budget: u64) -> u64 {
        let unused_since = std::mem::replace(&mut self.uses_before_this_frame, self.uses);
        if self.bytes > budget { self.evict(budget - budget / 8, unused_since) } else { 0 }
    }

    /// Evicts down to `bytes` if it can, and counts the textures.
    pub fn evict_all_but_the_last_bound(&mut self, bytes: u64) -> u64 {
        self.evict(bytes, self.uses.saturating_sub(RECENT_USES))
    }

    fn evict(&mut self, bytes: u64, unused_since: u64) -> u64 {
        let aged = self.by_key.values().filter_map(|&id| {
            let last_use = self.usages[id.0 as usize].last;
            (last_use <= unused_since).then_some((last_use, id))
        });
        let mut victims: Vec<_> = aged.collect();
        victims.sort_unstable_by_key(|victim| victim.0);
        let before = self.by_key.len();
        for (_, id) in victims {
            if self.bytes > bytes {
                self.remove(id);
            }
        }
        (before - self.by_key.len()) as u64
    }
}
