//! The texture cache: host images of guest textures, kept in step with guest memory.
//!
//! A binding becomes a [`Request`], whose key names a cached [`Texture`]. A change to memory marks
//! bands of rows as stale, and the next binding loads those by compute.

mod bindings;
mod buckets;
mod cache;
mod conversion;
mod direct;
mod host_format;
mod image;
mod load;
mod pack;
mod request;
mod sampler;
mod source;
mod stale;
mod storage_view;
#[cfg(test)]
mod tests;

use std::convert::Infallible;

use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::texture::TextureFetch;
use xenos_emu_gpu::types::ShaderStage;
use xenos_emu_gpu::warnings::Warning;
use xenos_shader_xlate::abi::{TextureBinding, TextureParameters, TextureVariant};
use xenos_submitter::{ImageView, TextureTable};

pub(crate) use bindings::{BoundTexture, ParametersId};
pub(crate) use conversion::{Conversion, FLOATS_WGSL, TILING_WGSL, texel_writer};
pub(crate) use direct::DirectWrite;
pub(crate) use load::LoadKey;
pub(crate) use storage_view::StorageView;

use self::bindings::{BindingKey, Bindings};
use self::cache::{Cache, Texture};
use self::image::{HostImage, Plan};
use self::load::Loader;
use self::pack::Pack;
use self::request::{Key, Request};
use self::sampler::Samplers;
use self::source::{Contents, Refusal, Source};
use crate::Result;
use crate::gpu::Gpu;
use crate::memo::MemoKind;
use crate::memory::{BitSet, Mirror};

/// A place in the cache, which another texture may take once [`Textures::generation`] has risen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TextureId(u32);

pub(crate) struct Textures {
    bindings: Bindings,
    generation: u64,
    cache: Cache,
    samplers: Samplers,
    loader: Loader,
    pack: Pack,
    /// Pages to which a resolve may have written half floats that the host's would not hold.
    beyond_half: BitSet,
}

impl Textures {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            bindings: Bindings::default(),
            generation: 0,
            cache: Cache::new(TextureTable::new(&gpu.device)?),
            samplers: Samplers::default(),
            loader: Loader::default(),
            pack: Pack::open(gpu)?,
            beyond_half: BitSet::new(GuestRange::ALL.pages().end),
        })
    }

    /// Rises whenever an earlier [`BoundTexture`] may have become stale or invalid, even within `bind`.
    #[inline]
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// The view and sampler for a fetch constant, with its texels up to date. It may end the open
    /// rendering.
    #[inline(always)]
    pub fn bind(
        &mut self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        words: [u32; 6],
        binding: TextureBinding,
    ) -> Result<BoundTexture> {
        let (held, key) = (self.known(words, binding), BindingKey(words, binding));
        MemoKind::TextureBinding.get(gpu, held, |gpu| self.bind_afresh(gpu, mirror, key))
    }

    /// What `bind` gave before, if that still holds.
    #[inline(always)]
    pub fn known(&mut self, words: [u32; 6], binding: TextureBinding) -> Option<BoundTexture> {
        let held = self.bindings.get(BindingKey(words, binding));
        held.filter(|bound| self.cache.touch_if_fresh(bound.id, bound.version))
    }

    /// Starts to fetch what `bind` will look at.
    #[inline(always)]
    pub fn prefetch(&self, words: [u32; 6], binding: TextureBinding) {
        self.bindings.prefetch(BindingKey(words, binding));
    }

    /// The view that `bind` gives, for a helper's binding, and its scale.
    pub fn bind_view(
        &mut self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        fetch: TextureFetch,
        binding: TextureBinding,
    ) -> Result<(ImageView, u32)> {
        let BoundTexture { id, handle, .. } = self.bind(gpu, mirror, fetch.words(), binding)?;
        Ok((self.table().view(handle).clone(), self.cache.get(id).image.plan.scale))
    }

    /// What the handles of bound textures refer to.
    #[inline]
    pub fn table(&self) -> &TextureTable {
        &self.cache.table
    }

    #[inline]
    pub fn parameters(&self, id: ParametersId) -> &TextureParameters {
        self.bindings.parameters(id)
    }

    /// Declares that the open rendering samples a texture in `stage`.
    #[inline(always)]
    pub fn use_in_rendering(&mut self, gpu: &mut Gpu, id: TextureId, stage: ShaderStage) {
        let sampled = self.cache.touch(id).sampled;
        let holds = stage == ShaderStage::Pixel && gpu.encoder.sample_again(sampled);
        let Ok(()) = MemoKind::Sampling.refresh(gpu, holds, |gpu| {
            self.declare(gpu, id, stage);
            Ok::<_, Infallible>(false)
        });
    }

    #[inline(never)]
    fn declare(&mut self, gpu: &mut Gpu, id: TextureId, stage: ShaderStage) {
        let image = self.cache.get(id).image.image();
        match stage {
            ShaderStage::Vertex => gpu.encoder.sample_for_vertices(image),
            ShaderStage::Pixel => self.cache.touch(id).sampled = gpu.encoder.sample(image),
        }
    }

    /// The memory of a texture, unless it has been asked for under this `number` before.
    #[inline]
    pub fn extents_once(&mut self, id: TextureId, number: u32) -> Option<[GuestRange; 2]> {
        self.cache.extents_once(id, number)
    }

    /// Marks whatever was loaded from `range` as stale.
    pub fn memory_changed(&mut self, range: GuestRange) {
        self.generation += u64::from(self.cache.mark(range, None));
    }

    /// Allows for whatever a resolve may once have written to `range`, as after a restore.
    pub fn assume_resolved(&mut self, range: GuestRange) {
        self.beyond_half.insert(range.pages());
    }

    /// Evicts what is over the budget, or the device's, and was not used in this frame.
    pub fn end_frame(&mut self, gpu: &mut Gpu) {
        // Below this, a device that is full for other reasons would load textures in every frame.
        const LEAST_ROOM: u64 = 256 << 20;
        let room = self.cache.bytes().saturating_add_signed(gpu.device.spare_bytes());
        let evicted = self.cache.end_frame(budget(gpu).min(room.max(LEAST_ROOM)));
        self.note_evictions(gpu, evicted);
        gpu.stats.texture_memory_bytes = self.cache.bytes();
    }

    /// Evicts all that the draw being prepared cannot be using, and waits until it is freed.
    pub fn release_memory(&mut self, gpu: &mut Gpu) -> Result<()> {
        self.evict_now(gpu, 0)?;
        Ok(gpu.encoder.finish()?)
    }

    #[cold]
    fn bind_afresh(
        &mut self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        key: BindingKey,
    ) -> Result<BoundTexture> {
        if self.bindings.is_full() && self.bindings.get(key).is_none() {
            self.forget_bindings();
        }
        let bound = self.derive(gpu, mirror, TextureFetch::from_words(key.0), key.1)?;
        self.bindings.insert(key, bound);
        Ok(bound)
    }

    fn derive(
        &mut self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        fetch: TextureFetch,
        binding: TextureBinding,
    ) -> Result<BoundTexture> {
        let mut request = Request::of(gpu, fetch, binding);
        let id = loop {
            match self.find_or_create(gpu, mirror, request.key)? {
                Ok(id) => break id,
                Err(refusal) => warn_of(gpu, &fetch, &refusal),
            }
            request = Request::null(fetch, binding);
        };
        let plan = self.cache.get(id).image.plan;
        let (sampler, sampled) = (request.sampler_for(&plan), request.as_the_shader_sees(&plan));
        if !self.samplers.has_room_for(gpu, sampler) {
            self.samplers.clear(&mut self.cache.table);
            self.forget_bindings();
            gpu.encoder.finish()?;
        }
        let view = self.cache.sampled_view(id, request.shape, request.view_swizzle)?;
        let sampler = self.samplers.get(gpu, &mut self.cache.table, sampler)?;
        let handle = self.cache.table.combine(view, sampler)?;
        Ok(BoundTexture {
            handle,
            parameters: self.bindings.id_of(TextureParameters::of(&sampled, binding, plan.scale)),
            variant: match TextureVariant::of(&sampled, binding) {
                variant if plan.scale < gpu.scale().get() => variant.unscaled(binding),
                variant => variant,
            },
            id,
            version: self.cache.note_loaded(id),
        })
    }

    /// The texture for `key`, with nothing stale.
    fn find_or_create(
        &mut self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        key: Key,
    ) -> Result<Result<TextureId, Refusal>> {
        if let Some(id) = self.cache.find(&key) {
            if self.refresh(gpu, mirror, id)? {
                return Ok(Ok(id));
            }
            self.cache.remove(id);
            self.generation += 1;
        }
        let texture = match key {
            Key::Null { volume, ones } => {
                Ok(Texture::new(key, HostImage::null(gpu, volume, ones)?, None))
            }
            Key::Guest(guest) => match Source::of(guest) {
                Ok(source) => self.create(gpu, mirror, source)?,
                Err(refusal) => Err(refusal),
            },
        };
        Ok(texture.map(|texture| self.cache.insert(texture)))
    }

    /// Loads what is stale. False if the texture's new contents need another kind of image.
    fn refresh(&mut self, gpu: &mut Gpu, mirror: &mut Mirror, id: TextureId) -> Result<bool> {
        self.cache.touch(id);
        let Texture { image, source, .. } = self.cache.get(id);
        let Some(source) = source.as_mut().filter(|source| source.stale) else {
            return Ok(true);
        };
        let contents = Contents::of(gpu, mirror, source, &self.beyond_half, &self.pack)?;
        let fits = contents == source.contents;
        if fits {
            self.loader.load(gpu, mirror, source, image)?;
        }
        Ok(fits)
    }

    fn create(
        &mut self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        mut source: Source,
    ) -> Result<Result<Texture, Refusal>> {
        if self.cache.bytes() > 2 * budget(gpu) {
            self.evict_now(gpu, budget(gpu))?;
        }
        if self.cache.bytes() > 2 * budget(gpu) + image::MAX_IMAGE_BYTES {
            return Ok(Err(Refusal::NoRoom));
        }
        source.contents = Contents::of(gpu, mirror, &source, &self.beyond_half, &self.pack)?;
        let mut image = match (self.pack.load(gpu, &mut source)?, Plan::choose(gpu, &source)) {
            (Some(replacement), _) => replacement,
            (None, Some(plan)) => HostImage::new(gpu, plan, &source.name())?,
            (None, None) => return Ok(Err(Refusal::TooLarge)),
        };
        self.loader.load(gpu, mirror, &mut source, &mut image)?;
        Ok(Ok(Texture::new(Key::Guest(source.key), image, Some(source))))
    }

    /// Evicts in the middle of a frame, down to `bytes` if it can.
    fn evict_now(&mut self, gpu: &mut Gpu, bytes: u64) -> Result<()> {
        let before = self.cache.bytes();
        let evicted = self.cache.evict_all_but_the_last_bound(bytes);
        self.note_evictions(gpu, evicted);
        // Memory comes back only when the GPU has finished with it.
        if before - self.cache.bytes() > budget(gpu) / 2 {
            gpu.encoder.finish()?;
        }
        Ok(())
    }

    fn note_evictions(&mut self, gpu: &mut Gpu, count: u64) {
        gpu.stats.textures_evicted += count;
        self.generation += count;
    }

    pub fn forget_bindings(&mut self) {
        self.bindings = Bindings::default();
        self.generation += 1;
    }
}

fn budget(gpu: &Gpu) -> u64 {
    u64::from(gpu.settings.texture_budget_mib.0) << 20
}

fn warn_of(gpu: &Gpu, fetch: &TextureFetch, refusal: &Refusal) {
    gpu.warnings.raise(Warning::BadTexture, || {
        format!("{} reads as zero: {refusal}", source::describe(fetch))
    });
}
