//! What a resolve wrote to guest memory, as a picture.

use xenos_emu_gpu::edram::{Destination, ResolveCopy};
use xenos_emu_gpu::texture::Encoding;
use xenos_emu_gpu::types::{Endian128, NumberFormat};

use crate::image::Image;

/// `memory` holds the bytes of the destination's range.
pub fn picture(copy: &ResolveCopy, memory: &[u8]) -> Image {
    let Destination { rect, format, .. } = copy.destination;
    let info = format.info();
    let is_depth = matches!(info.encoding, Encoding::Depth | Encoding::DepthFloat);
    let is_signed =
        matches!(copy.number, NumberFormat::SignedFraction | NumberFormat::SignedInteger);
    let side = info.block_width;
    let size @ [width, height] = [rect.width() * side, rect.height() * side];
    let texels = (0..height).flat_map(|y| (0..width).map(move |x| [x, y])).map(|[x, y]| {
        let block = texel(&copy.destination, memory, [rect.left + x / side, rect.top + y / side]);
        info.texel(&block, y % side * side + x % side, [is_signed; 4])
    });
    if is_depth {
        return Image::stretched(size, &texels.map(|[depth, ..]| depth).collect::<Vec<_>>());
    }
    Image::of_colors(
        size,
        texels.map(|[x, y, z, _]| match info.components() {
            2 => [x, y, 0.0],
            _ if copy.swap => [z, y, x],
            _ => [x, y, z],
        }),
    )
}

/// The little-endian bytes of a texel. Any that lie past the end of memory are zero.
fn texel(destination: &Destination, memory: &[u8], [x, y]: [u32; 2]) -> Vec<u8> {
    let Destination { base, surface, slice, endian, range, .. } = *destination;
    // Each byte order flips some low bits of a byte's address.
    let flips = match endian {
        Endian128::None => 0,
        Endian128::Swap8In16 => 1,
        Endian128::Swap16In32 => 2,
        Endian128::Swap8In32 => 3,
        Endian128::Swap8In64 => 7,
        Endian128::Swap8In128 => 15,
    };
    let first = surface.offset([x, y, slice]);
    let byte = |offset: u64| {
        let place = (u64::from(base) + (offset ^ flips)).checked_sub(range.start.into())?;
        memory.get(place as usize).copied()
    };
    (first..first + u64::from(surface.block_bytes))
        .map(|offset| byte(offset).unwrap_or(0))
        .collect()
}
