//! Lets a resolve write into the texture that will read it, so that no load follows.

use xenos_emu_gpu::edram::{Destination, GuestRect};
use xenos_emu_gpu::memory::PAGE_SIZE;
use xenos_emu_gpu::texture::{Encoding, Level, Surface, TILE_BLOCKS};
use xenos_submitter::ImageView;

use super::cache::{Layer, Texture};
use super::conversion::Conversion;
use super::{StorageView, Textures};
use crate::Result;
use crate::gpu::Gpu;
use crate::memory::Mirror;

/// Where a resolve also writes its texels, through the WGSL of [`super::texel_writer`].
pub(crate) struct DirectWrite {
    /// Every layer of one level.
    pub view: ImageView,
    /// For `texel_writer`.
    pub conversion: Conversion,
    pub written_as: StorageView,
    /// The host texel and the layer of the resolve's first pixel.
    pub origin: [u32; 3],
    /// How many host pixels of the resolve lie in the texture, across and down.
    pub size: [u32; 2],
}

impl Textures {
    /// Prepares memory for a resolve, as `Mirror::begin_gpu_write` does, and finds a texture for it
    /// to write too. That texture stays fresh; others in the same memory become stale.
    ///
    /// `exceeds_half` says whether the source can hold values above 65504.
    pub fn begin_resolve(
        &mut self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        destination: &Destination,
        exceeds_half: bool,
    ) -> Result<Option<DirectWrite>> {
        let (range, info) = (destination.range, destination.format.info());
        let beyond_half = exceeds_half && info.encoding == Encoding::Float && info.width(0) == 16;
        if beyond_half {
            self.beyond_half.insert(range.pages());
        }
        mirror.take_changes().for_each(|changed| self.memory_changed(changed));
        let found = self.cache.newest_in(range, |id, texture| {
            let (level, layer, rect) = place_in(gpu, texture, destination, beyond_half)?;
            Some((Layer { id, level, layer }, rect))
        });
        let write = found.map(|(layer, rect)| self.direct_write(gpu, layer, rect)).transpose()?;
        mirror.begin_gpu_write(gpu, range)?;
        for changed in mirror.take_changes() {
            let spared = found.map(|found| found.0).filter(|_| changed == range);
            self.generation += u64::from(self.cache.mark(changed, spared));
        }
        if let Some((Layer { id, level, layer }, rect)) = found {
            let source = self.cache.get(id).source.iter_mut();
            source.for_each(|source| source.levels[level].refreshed(rect, layer));
        }
        Ok(write)
    }

    fn direct_write(&mut self, gpu: &mut Gpu, to: Layer, rect: GuestRect) -> Result<DirectWrite> {
        let Texture { image, source, .. } = self.cache.get(to.id);
        let index = source.as_ref().map_or(0, |source| source.levels[to.level].level.index);
        let rect = gpu.scale().to_host(rect);
        gpu.stats.direct_resolves += 1;
        Ok(DirectWrite {
            conversion: image.plan.host.conversion,
            written_as: image.plan.storage_view().unwrap_or_default(),
            view: image.storage_view(index)?.clone(),
            origin: [rect.left, rect.top, to.layer],
            size: [rect.width(), rect.height()],
        })
    }
}

/// The tracked level, the layer and the texels that a resolve covers, if writing those would give
/// the texture just what a load would.
fn place_in(
    gpu: &Gpu,
    texture: &Texture,
    destination: &Destination,
    beyond_half: bool,
) -> Option<(usize, u32, GuestRect)> {
    let (source, plan) = (texture.source.as_ref()?, &texture.image.plan);
    let suits = gpu.settings.direct_resolves
        && plan.storage_view().is_some()
        && plan.scale == gpu.scale().get()
        && source.can_be_resolved_to()
        && source.key.storage.endian().into_bits() == destination.endian.into_bits()
        && (!beyond_half || source.contents.beyond_half || !source.holds_halves());
    source.levels.iter().enumerate().filter(|_| suits).find_map(|(place, tracked)| {
        let (level, extent) = (&tracked.level, texture.image.image().extent(tracked.level.index));
        let scales_evenly =
            [extent.width, extent.height] == [0, 1].map(|axis| level.size[axis] * plan.scale);
        let (layer, rect) = place_in_level(level, destination).filter(|_| scales_evenly)?;
        Some((place, layer, rect))
    })
}

/// A destination's base can be anywhere in the texture, or before it: Direct3D moves it by whole
/// tiles to put a band of predicated tiling, or any other rectangle, in its place.
fn place_in_level(level: &Level, destination: &Destination) -> Option<(u32, GuestRect)> {
    let (surface, rect) = (destination.surface, destination.rect);
    let same_tiling = level.surface == Surface { rows: level.surface.rows, ..surface };
    if !same_tiling || level.origin != [0; 3] || !destination.base.is_multiple_of(PAGE_SIZE) {
        return None;
    }
    let within_tile = [rect.left, rect.top].map(|edge| edge % TILE_BLOCKS);
    let tile = [rect.left - within_tile[0], rect.top - within_tile[1], 0];
    let address = u64::from(destination.base) + surface.offset(tile);
    let offset = address.checked_sub(level.address.into())?;
    let layer = offset.checked_div(level.layer_stride.into()).unwrap_or(0);
    let [x, y] = surface.tile_at(offset - layer * u64::from(level.layer_stride))?;
    let [left, top] = [x + within_tile[0], y + within_tile[1]];
    let placed = GuestRect::new(left, top, left + rect.width(), top + rect.height());
    // Texels past the pitch wrap into the next row of tiles.
    let wraps = placed.right.max(level.size[0]) > surface.pitch;
    let inside = placed.intersection(GuestRect::of_size(level.size[0], level.size[1]));
    (!wraps && !inside.is_empty() && layer < level.size[2].into()).then_some((layer as u32, inside))
}
