//! Resolves of noise, against the same arithmetic on the CPU.

use xenos_emu_gpu::edram::ResolveCopy;
use xenos_emu_gpu::texture::{Encoding, TextureFormat};
use xenos_emu_gpu::types::{CopySampleSelect, Endian128, NumberFormat};

use super::*;

/// The numbers of the destination formats, but for those that only rename another.
const FORMATS: [u32; 19] = [2, 3, 4, 5, 6, 7, 10, 15, 16, 17, 24, 25, 26, 30, 31, 32, 36, 37, 38];

/// The console's mean: that of 10-bit values, cut to the target's 8 bits.
fn gamma_mean(words: &[u32], copy: &ResolveCopy, pixel: [u32; 2]) -> [f32; 4] {
    let linear = |byte: u32| (Storage::Gamma8.decode([byte, 0])[0] * 1023.0).round() as u32;
    let mean = |lane: usize, widen: &dyn Fn(u32) -> u32| {
        let word = |sample| words[copy.source.word_indices(pixel, sample)[0]];
        let bytes = copy.samples.clone().map(|sample| word(sample).to_le_bytes()[lane].into());
        bytes.map(widen).sum::<u32>() / copy.samples.len() as u32
    };
    let encode = |ten: u32| match ten {
        ..64 => ten,
        64..128 => ten / 2 + 32,
        128..512 => ten / 4 + 64,
        _ => ten / 8 + 128,
    };
    let [r, g, b] = [0, 1, 2].map(|lane| encode(mean(lane, &linear)));
    let alpha = mean(3, &|byte| byte << 2 | byte >> 6) >> 2;
    Storage::Gamma8.decode([r | g << 8 | b << 16 | alpha << 24, 0])
}

/// The colour that a pixel should be resolved to.
fn color_at(words: &[u32], copy: &ResolveCopy, pixel: [u32; 2]) -> [f32; 4] {
    let samples = copy.samples.clone().map(|sample| {
        copy.source.storage.decode(copy.source.word_indices(pixel, sample).map(|at| words[at]))
    });
    let factor = 2f32.powi(copy.exponent_bias) / copy.samples.len() as f32;
    let sum = samples.fold([0.0; 4], |sum, value| std::array::from_fn(|c| sum[c] + value[c]));
    let [r, g, b, a] = match copy.source.storage {
        Storage::Gamma8 => {
            gamma_mean(words, copy, pixel).map(|it| it * 2f32.powi(copy.exponent_bias))
        }
        _ => sum.map(|sum| sum * factor),
    };
    match copy.destination.format {
        _ if !copy.swap => [r, g, b, a],
        TextureFormat::K8 => [a; 4],
        _ => [b, g, r, a],
    }
}

/// Whether `field` is the nearest that `width` bits can come to `value`.
fn is_nearest(field: u32, width: u32, copy: &ResolveCopy, value: f32) -> bool {
    if copy.destination.format.info().encoding == Encoding::Float {
        let (found, value, error) = match width {
            16 => (
                Storage::Float16x2.decode([field, 0])[0],
                value.clamp(-131_008.0, 131_008.0),
                4.9e-4,
            ),
            _ => (f32::from_bits(field), value, 1e-6),
        };
        return (found - value).abs() <= value.abs() * error + 1e-6;
    }
    let signed = ((field << (32 - width)) as i32 >> (32 - width)) as f32;
    let (largest, positive) = (((1 << width) - 1) as f32, ((1 << (width - 1)) - 1) as f32);
    let (found, exact) = match copy.number {
        NumberFormat::SignedFraction => (signed, value.clamp(-1.0, 1.0) * positive),
        NumberFormat::UnsignedInteger => (field as f32, value.clamp(0.0, largest)),
        NumberFormat::SignedInteger => (signed, value.clamp(-1.0 - positive, positive)),
        _ if width == 8 && copy.source.storage == Storage::Gamma8 => {
            return field == ((value.clamp(0.0, 1.0) * 65536.0) as u32 * 255 + 32768) >> 16;
        }
        _ => (field as f32, value.clamp(0.0, 1.0) * largest),
    };
    (found - exact).abs() <= 0.52
}

/// Resolves, and checks each texel, and that every other byte around them is as it was.
fn check(rig: &mut Rig, control: RbCopyControl, rect: GuestRect) {
    rig.resolve(control.with_copy_command(CopyCommand::Convert), rect);
    let copy = rig.described(rect).copy.unwrap();
    let (to, info) = (copy.destination, copy.destination.format.info());
    let mut written = rig.mirror.download(&mut rig.gpu, &[to.range]).unwrap().remove(0).1;
    let mut before = vec![0; written.len()];
    rig.mirror.guest().read(to.range.start, &mut before);
    let swap = [0, 1, 3, 2, 7, 15][to.endian.into_bits() as usize];
    for [x, y] in pixels(rect) {
        let block = [x - rect.left + to.rect.left, y, to.slice];
        let start = to.surface.offset(block) as usize - (to.range.start - to.base) as usize;
        let places = (start..start + info.block_bytes as usize).map(|at| at ^ swap);
        let mut texel = places.rev().fold(0u128, |texel, at| {
            texel << 8 | u128::from(std::mem::replace(&mut written[at], before[at]))
        });
        if copy.source.storage.is_depth() {
            let word = rig.words[copy.source.word_indices([x, y], copy.samples.start)[0]];
            assert_eq!(texel, word.into(), "at {x}, {y} of {copy:?}");
            continue;
        }
        let components = info.widths.into_iter().zip(color_at(&rig.words, &copy, [x, y]));
        for (width, value) in components.take(info.components()) {
            let field = (texel & ((1 << width) - 1)) as u32;
            assert!(
                is_nearest(field, width.into(), &copy, value),
                "{field:#x} for {value} at {x}, {y} of {copy:?}"
            );
            texel >>= width;
        }
    }
    assert!(written == before, "bytes outside the rectangle changed in {copy:?}");
    assert_eq!(rig.gpu.device.validation_messages(), 0);
}

/// Points the destination at fresh noise.
fn aim(rig: &mut Rig, rng: &mut Rng, case: u32, info: RbCopyDestInfo) {
    let (address, mut noise) = ((case + 1) << 22, vec![0; 3 << 20]);
    rng.fill(&mut noise);
    rig.mirror.guest().write(address, &noise);
    let tile_bytes =
        1024 * TextureFormat::from_bits(info.copy_dest_format() as u8).info().block_bytes;
    let tiles = if info.copy_dest_array() { 0 } else { rng.u32(..4) };
    rig.registers.set_word(index::RB_COPY_DEST_BASE, address + tiles * tile_bytes);
    rig.registers.set(RbCopyDestPitch::new().with_copy_dest_pitch(288).with_copy_dest_height(64));
    rig.registers.set(info);
}

fn resolve_noise(mut rig: Rig, formats: impl Iterator<Item = u32>) {
    let mut rng = Rng::with_seed(3);
    rig.load_noise(&mut rng);
    // Noise as 32-bit floats would be NaNs and sums that overflow.
    let storages =
        Storage::ALL.into_iter().filter(|it| !matches!(it, Storage::Float32 | Storage::Float32x2));
    for ((case, format), storage) in (0..).zip(formats).zip(storages.cycle()) {
        let slot = rig.select(rng.u32(2040..2048), 160, SAMPLE_COUNTS[rng.usize(..3)], storage);
        let info = RbCopyDestInfo::new()
            .with_copy_dest_format(if storage.is_depth() { 6 } else { format })
            .with_copy_dest_number(NumberFormat::from_bits(rng.u32(..4)))
            .with_copy_dest_endian(Endian128::from_bits(rng.u32(..6)))
            .with_copy_dest_exp_bias([0, 0, -3, 5][rng.usize(..4)])
            .with_copy_dest_swap(rng.bool())
            .with_copy_dest_array(rng.u8(..4) == 0)
            .with_copy_dest_slice(rng.u32(..8));
        aim(&mut rig, &mut rng, case, info);
        // The view's own image, or none, owns the upper tiles; the last case's has the rest.
        if case % 4 != 3 {
            rig.claim(slot, GuestRect::of_size(160, [64, 64, 32][case as usize % 4]));
        }
        let samples = CopySampleSelect::from_bits(rng.u32(..7));
        let control = RbCopyControl::new().with_copy_sample_select(samples);
        check(&mut rig, control.with_copy_src_select(slot as u32), some_blocks(&mut rng));
    }
}

#[test]
fn every_format_number_and_byte_order_is_written() {
    resolve_noise(Rig::new(&[]), FORMATS.into_iter().cycle().take(2 * FORMATS.len() + 10));
}

#[test]
fn guest_memory_gets_the_guests_resolution_at_any_scale() {
    resolve_noise(Rig::new(&[("scale", "2")]), [2, 4, 6, 32].into_iter());
}

#[test]
fn the_buffer_resolves_to_every_format_and_from_its_upper_planes() {
    for (scale, formats) in [("1", &FORMATS[..]), ("4", &[6, 32])] {
        if let Some(rig) = Rig::interlocked(&[("scale", scale)]) {
            resolve_noise(rig, formats.iter().copied());
        }
    }
}

#[test]
fn a_32_bit_float_keeps_bits_that_are_no_number() {
    let (mut rig, mut rng) = (Rig::new(&[]), Rng::with_seed(5));
    let (slot, rect) =
        (rig.select(0, 80, MsaaSamples::X1, Storage::Float32x2), GuestRect::of_size(8, 8));
    let words = [0xFFC1_2345, 1];
    rig.clear(slot, rect, words);
    aim(&mut rig, &mut rng, 0, RbCopyDestInfo::new().with_copy_dest_format(37));
    rig.resolve(RbCopyControl::new(), rect);
    let address = rig.registers.word(index::RB_COPY_DEST_BASE);
    let range = xenos_emu_gpu::memory::GuestRange::clamped(address, 8);
    assert_eq!(
        rig.mirror.download(&mut rig.gpu, &[range]).unwrap()[0].1,
        bytemuck::bytes_of(&words)
    );
}

#[test]
fn a_wide_sample_is_resolved_from_two_owners() {
    let (mut rig, mut rng) = (Rig::new(&[]), Rng::with_seed(9));
    rig.load_noise(&mut rng);
    let slot = rig.select(2047, 160, MsaaSamples::X1, Storage::Fixed16x4);
    rig.claim(slot, GuestRect::of_size(160, 32));
    let slot = rig.select(0, 80, MsaaSamples::X1, Storage::Rgba8);
    rig.clear(slot, GuestRect::of_size(80, 32), [0x1234_5678, 0]);
    rig.select(2047, 160, MsaaSamples::X1, Storage::Fixed16x4);
    aim(&mut rig, &mut rng, 0, RbCopyDestInfo::new().with_copy_dest_format(38));
    check(&mut rig, RbCopyControl::new(), GuestRect::of_size(160, 32));
    rig.assert_tiles("the resolve");
}

#[test]
fn the_mean_of_gamma_samples_is_cut_to_the_curve_and_again_on_its_way_to_8_bits() {
    for mut rig in [Some(Rig::new(&[])), Rig::interlocked(&[])].into_iter().flatten() {
        let mut rng = Rng::with_seed(4);
        rig.load_noise(&mut rng);
        let cases = [(MsaaSamples::X4, 26, 0), (MsaaSamples::X4, 6, 0), (MsaaSamples::X2, 6, -1)];
        for (case, (msaa, format, bias)) in (0..).zip(cases) {
            rig.select(0, 80, msaa, Storage::Gamma8);
            let info = RbCopyDestInfo::new().with_copy_dest_format(format);
            aim(&mut rig, &mut rng, case, info.with_copy_dest_exp_bias(bias));
            let control = RbCopyControl::new().with_copy_sample_select(CopySampleSelect::S0123);
            check(&mut rig, control, GuestRect::of_size(80, 32));
        }
    }
}

#[test]
fn a_raw_resolve_copies_the_bits_whatever_the_views_format() {
    use Storage::*;
    let narrow =
        [(Gamma8, 6), (Float7e3, 7), (Float7e3, 6), (Fixed16x2, 25), (Rgba8, 31), (Rgb10A2, 36)];
    let wide = [(Fixed16x4, 26), (Float16x4, 26), (Float32x2, 32), (Fixed16x4, 37)];
    for mut rig in [Some(Rig::new(&[])), Rig::interlocked(&[])].into_iter().flatten() {
        let (mut rng, rect) = (Rng::with_seed(6), GuestRect::of_size(32, 32));
        rig.load_noise(&mut rng);
        for (case, (storage, format)) in (0..).zip(narrow.into_iter().chain(wide)) {
            let slot = rig.select(0, 80, MsaaSamples::X2, storage);
            rig.claim(slot, rect);
            aim(&mut rig, &mut rng, case, RbCopyDestInfo::new().with_copy_dest_format(format));
            rig.resolve(RbCopyControl::new().with_copy_command(CopyCommand::Raw), rect);
            let to = rig.described(rect).copy.unwrap().destination;
            let bytes = rig.mirror.download(&mut rig.gpu, &[to.range]).unwrap().remove(0).1;
            for [x, y] in pixels(rect) {
                let words = bound_view(&rig.registers, slot)
                    .word_indices([x, y], 0)
                    .map(|at| rig.words[at]);
                let expected = &bytemuck::bytes_of(&words)[..4 * storage.words() as usize];
                let start =
                    to.surface.offset([x, y, 0]) as usize - (to.range.start - to.base) as usize;
                assert_eq!(&bytes[start..][..expected.len()], expected, "{storage:?} as {format}");
            }
        }
    }
}
