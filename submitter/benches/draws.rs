//! What a draw costs the encoder and the submitter, for several mixes of commands.

#[path = "../tests/gpu/common.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod common;

use common::*;
use cpu_time::ThreadTime;

const DRAWS: usize = 4000;
const FRAMES: usize = 41;

/// One draw in how many binds a pipeline and changes textures.
struct Mix {
    name: &'static str,
    pipelines: usize,
    textures: usize,
}

const MIXES: [Mix; 4] = [
    Mix { name: "constants only", pipelines: DRAWS, textures: DRAWS },
    Mix { name: "pipeline each draw", pipelines: 1, textures: DRAWS },
    Mix { name: "textures each draw", pipelines: DRAWS, textures: 1 },
    Mix { name: "typical", pipelines: 3, textures: 2 },
];

/// The median CPU nanoseconds a draw of the encoder and of the submitter.
fn measure(gpu: &mut Gpu, mix: &Mix) -> Result<[u64; 2]> {
    let mut kits = [Textured::new(gpu)?, Textured::new(gpu)?];
    let (target, indices) = (gpu.image(COLOR)?, gpu.buffer(&[0; 3])?);
    let views = (0..61).map(|_| gpu.image(COLOR)).collect::<Result<Vec<_>>>()?;
    let handles = views.iter().map(|view| kits[0].texture(view)).collect::<Result<Vec<_>>>()?;
    let is_bindless = gpu.device.capabilities().bindless_textures;
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..FRAMES {
        let before = gpu.totals()?.cpu_ns;
        gpu.begin(&target, None);
        let (encoder, start) = (&mut gpu.encoder, ThreadTime::now());
        encoder.use_buffer(&indices, Access::Read);
        encoder.bind_index_buffer(&indices, 0, vk::IndexType::UINT32);
        encoder.bind_pipeline(&kits[0].pipeline);
        encoder.bind_set(&kits[0].set, 0);
        for draw in 0..DRAWS {
            encoder.bind_pipeline(&kits[draw / mix.pipelines % 2].pipeline);
            if draw % mix.textures == 0 {
                let pair = [draw % 61, draw % 59];
                pair.iter().for_each(|&n| _ = encoder.sample(views[n].image()));
                if !is_bindless || draw == 0 {
                    encoder.bind_textures(&kits[0].table, [&[], &pair.map(|n| handles[n].1)]);
                }
            }
            encoder.push_constants(&[draw as u8; 40]);
            encoder.draw_indexed(3, 0, 0);
        }
        times[0].push(start.elapsed().as_nanos() as u64);
        times[1].push(gpu.totals()?.cpu_ns - before);
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(FRAMES / 2).1 / DRAWS as u64))
}

fn main() -> Result<()> {
    for (path, fallbacks) in [("bindless", vec![]), ("sets", vec![Fallback::BindlessTextures])] {
        let mut gpu =
            Gpu::new(&DeviceOptions { fallbacks, ..device_options() }, &Default::default())?;
        for mix in &MIXES {
            let [encoder, submitter] = measure(&mut gpu, mix)?;
            println!(
                "{path:8} {:18} encoder {encoder:3} ns, submitter {submitter:4} ns a draw",
                mix.name
            );
        }
    }
    Ok(())
}
