//! Describes textures and lays them out in guest memory.

use std::array;

use xenos_emu_gpu::memory::PAGE_SIZE;
use xenos_emu_gpu::texture::{
    Clamp, Dimension, Filter, Level, Swizzle, TILE_BLOCKS, TextureFetch, TextureFormat,
    TextureLayout,
};
use xenos_emu_gpu::types::Endian;

use super::Guest;

/// A tiled, big-endian, point-sampled and clamped 2D texture of one level, not yet in memory.
///
/// Adjust it with the `with_` methods (`with_max_level` gives it mips), then pass it to
/// [`Guest::upload`] or [`Guest::reserve`].
pub fn texture(width: u32, height: u32, format: TextureFormat) -> TextureFetch {
    TextureFetch::default()
        .with_kind(TextureFetch::TEXTURE)
        .with_dimension(Dimension::D2)
        .with_size([width, height, 1])
        .with_format(format)
        .with_tiled(true)
        .with_endian(Endian::Swap8In32)
        .with_clamps([Clamp::Edge; 3])
        .with_swizzle(Swizzle::IDENTITY)
}

/// The same texture with linear filters, between levels too.
pub fn filtered(texture: TextureFetch) -> TextureFetch {
    texture
        .with_mag_filter(Filter::Linear)
        .with_min_filter(Filter::Linear)
        .with_mip_filter(Filter::Linear)
}

/// A swizzle from four of the letters `xyzw01`.
pub fn swizzle(letters: &str) -> [Swizzle; 4] {
    array::from_fn(|i| Swizzle::ALL["xyzw01".find(&letters[i..=i]).expect("one of xyzw01")])
}

impl Guest {
    /// Gives a texture memory, and a pitch if it has none.
    pub fn reserve(&mut self, mut texture: TextureFetch) -> TextureFetch {
        if texture.pitch() == 0 {
            let info = texture.format().info();
            let linear_blocks = if texture.tiled() { 0 } else { 256 / info.block_bytes };
            let alignment = info.block_width * linear_blocks.max(TILE_BLOCKS);
            let tiles = texture.size()[0].next_multiple_of(alignment) / TILE_BLOCKS;
            // Only a 1D texture can be wider than the field, and it has no use for a pitch.
            texture = texture.with_pitch_tiles(tiles.min(256));
        }
        // A layout needs addresses, and these leave room for anything.
        let (base, mips) = (PAGE_SIZE, 0x1000_0000);
        let has_mips = texture.max_level() > 0;
        let trial = texture.with_base_page(1).with_mip_page(mips / PAGE_SIZE * u32::from(has_mips));
        let ends: Vec<u32> = levels(trial).iter().map(|level| level.range().end).collect();
        let base_end = ends.iter().copied().filter(|&end| end <= mips).max().unwrap_or(base);
        let mips_end = ends.iter().copied().fold(mips, u32::max);

        // A resolve writes whole tiles, which at 8 bits a texel reach past the last page.
        let base = self.allocate(base_end - base + 4 * PAGE_SIZE);
        let mips = if mips_end > mips { self.allocate(mips_end - mips) } else { base };
        texture
            .with_base_page(base / PAGE_SIZE)
            .with_mip_page(mips / PAGE_SIZE * u32::from(has_mips))
    }

    /// Reserves a texture and fills it: see [`Guest::paint`].
    pub fn upload<B: AsRef<[u8]>>(
        &mut self,
        texture: TextureFetch,
        block: impl FnMut(u32, [u32; 3]) -> B,
    ) -> TextureFetch {
        let texture = self.reserve(texture);
        self.paint(texture, block);
        texture
    }

    /// Reserves an 8_8_8_8 texture of one level, and fills it with `texel(x, y)`.
    pub fn upload_rgba(
        &mut self,
        width: u32,
        height: u32,
        mut texel: impl FnMut(u32, u32) -> [u8; 4],
    ) -> TextureFetch {
        self.upload(texture(width, height, TextureFormat::K8_8_8_8), |_, [x, y, _]| texel(x, y))
    }

    /// Writes all of a reserved texture from the CPU. `block(level, [x, y, z])` gives the
    /// little-endian bytes of a texel, or of a block if the format is compressed.
    pub fn paint<B: AsRef<[u8]>>(
        &mut self,
        texture: TextureFetch,
        mut block: impl FnMut(u32, [u32; 3]) -> B,
    ) {
        let levels = levels(texture);
        let in_base = |level: &Level| level.address == texture.base_address();
        for region in levels.chunk_by(|a, b| in_base(a) == in_base(b)) {
            let start = region[0].address;
            let end = region.iter().map(|level| level.range().end).fold(start, u32::max);
            let mut words = vec![0u32; (end - start).div_ceil(4) as usize];
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
            for level in region {
                let [across, down, deep] = level.blocks;
                for n in 0..across * down * deep {
                    let position = [n % across, n / across % down, n / across / down];
                    let offset = (level.block_address(position) - u64::from(start)) as usize;
                    bytes[offset..][..level.surface.block_bytes as usize]
                        .copy_from_slice(block(level.index, position).as_ref());
                }
            }
            words.iter_mut().for_each(|word| *word = texture.endian().swap(*word));
            self.write(start, bytemuck::cast_slice(&words));
        }
    }
}

fn levels(texture: TextureFetch) -> Vec<Level> {
    TextureLayout::of(&texture).expect("the texture is reserved and fits in memory").levels
}
