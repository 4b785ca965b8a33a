//! Frames of many small draws, for benchmarks and for counting allocations.

use crate::prelude::*;

/// A frame in which draws change constants, vertices, indices, textures, shaders and blending.
pub fn busy_frame(draws: u32) -> Guest {
    frame_of(draws, 16, 4)
}

/// A frame of `draws` that go round this many textures and pipelines, with a fence now and then.
pub fn frame_of(draws: u32, textures: u32, pipelines: u32) -> Guest {
    let mut guest = Guest::new(256, 256);
    let textures: Vec<_> = (0..textures)
        .map(|n| guest.upload_rgba(4, 4, |x, y| [n as u8, x as u8, y as u8, 255]))
        .collect();
    let (indices, fence) = (guest.put_indices(&[0, 1, 2, 3]), guest.allocate(4));
    guest.clear(0, FAR);
    for n in 0..draws {
        let pipeline = n % pipelines;
        let lanes: String = (0..4)
            .map(|lane| ['x', 'y', 'z', 'w'][((pipeline / 2) >> (2 * lane)) as usize % 4])
            .collect();
        guest.shaders(QUAD_VS, &TEXTURE_PS.replace("r1, c0", &format!("r1.{lanes}, c0")));
        guest.set(blend(
            BlendFactor::One,
            [BlendFactor::Zero, BlendFactor::One][pipeline as usize % 2],
        ));
        guest.bind_texture(0, textures[n as usize % textures.len()]);
        guest.place([n % 128 * 2, n / 128 % 128 * 2, 2, 2], 0.5);
        guest.ps_constants(0, &[[n as f32 / draws as f32; 4]]);
        guest.draw_indexed(PrimitiveType::TriangleStrip, IndexFormat::U16, indices, 4);
        if n % 64 == 0 {
            guest.fence(fence, n);
        }
    }
    guest.present();
    guest
}
