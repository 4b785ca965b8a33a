//! EDRAM on a device, without the draw path, against 10 MiB of words on the CPU.

mod resolves;
mod tiles;

use std::sync::Arc;

use fastrand::Rng;
use xenos_emu_gpu::RegisterFile;
use xenos_emu_gpu::edram::{DEPTH_SLOT, EDRAM_BYTES, Resolve, Storage, WideLayout, bound_view};
use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::store::StorePort;
use xenos_emu_gpu::types::{ColorTargetFormat, CopyCommand, DepthTargetFormat, MsaaSamples};
use xenos_emu_gpu::warnings::Warnings;
use xenos_submitter::{Device, DeviceOptions, Encoder, EncoderOptions, Fault, Probe};

use super::*;
use crate::Settings;
use crate::memory::Mirror;
use crate::textures::Textures;

const SAMPLE_COUNTS: [MsaaSamples; 3] = [MsaaSamples::X1, MsaaSamples::X2, MsaaSamples::X4];

struct Rig {
    edram: Edram,
    textures: Textures,
    mirror: Mirror,
    gpu: Gpu,
    probe: Probe,
    registers: RegisterFile,
    /// What EDRAM should hold.
    words: Vec<u32>,
}

impl Rig {
    /// Starts with zeros in EDRAM.
    fn new(changes: &[(&str, &str)]) -> Self {
        Self::try_new(changes).unwrap()
    }

    /// With `edram=interlock`. A device that cannot do that must say so.
    fn interlocked(changes: &[(&str, &str)]) -> Option<Self> {
        let rig = Self::try_new(&[changes, &[("edram", "interlock")]].concat());
        rig.inspect_err(|error| assert!(error.to_string().contains("PixelInterlock"), "{error}"))
            .ok()
    }

    fn try_new(changes: &[(&str, &str)]) -> Result<Self> {
        let mut settings = Settings::default();
        changes.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
        let probe = Probe::default();
        let device = Device::new(&DeviceOptions {
            validate: std::env::var_os("XENOS_VALIDATE").is_some(),
            messages: Some(Arc::new(|message| eprintln!("{message}"))),
            probe: probe.clone(),
            fallbacks: settings.without.clone(),
            ..DeviceOptions::default()
        });
        let encoder = Encoder::new(&device.unwrap(), &EncoderOptions::default()).unwrap();
        let mut gpu = Gpu::new(encoder, &settings, Warnings::default()).unwrap();
        let port = StorePort::new(GuestMemory::allocate().unwrap());
        let mut registers = RegisterFile::new();
        registers.set(PaScScreenScissorBr::new().with_br_x(8192).with_br_y(8192));
        registers.set(PaScWindowScissorBr::new().with_br_x(8192).with_br_y(8192));
        Ok(Self {
            edram: Edram::new(&mut gpu)?,
            textures: Textures::new(&gpu).unwrap(),
            mirror: Mirror::new(&gpu, port, Arc::default(), Box::new(|_| {})).unwrap(),
            gpu,
            probe,
            registers,
            words: vec![0; EDRAM_BYTES / 4],
        })
    }

    fn images(&self) -> &EdramImages {
        let Edram::Images(images) = &self.edram else { panic!("EDRAM is a buffer") };
        images
    }

    fn load_noise(&mut self, rng: &mut Rng) {
        rng.fill(bytemuck::cast_slice_mut(&mut self.words));
        self.edram
            .load_snapshot(&mut self.gpu, bytemuck::cast_slice(&self.words), WideLayout::TilePairs)
            .unwrap();
    }

    /// Sets the registers to one target, and returns its slot.
    fn select(&mut self, base: u32, pitch: u32, msaa: MsaaSamples, storage: Storage) -> usize {
        self.registers.set(RbSurfaceInfo::new().with_surface_pitch(pitch).with_msaa_samples(msaa));
        let mut colors = (0..16).map(ColorTargetFormat::from_bits);
        if let Some(format) = colors.find(|&format| Storage::of_color(format) == storage) {
            self.registers.set(RbColorInfo::new().with_color_base(base).with_color_format(format));
            return 0;
        }
        let format = DepthTargetFormat::from_bits((storage == Storage::Depth20e4).into());
        self.registers.set(RbDepthInfo::new().with_depth_base(base).with_depth_format(format));
        DEPTH_SLOT
    }

    /// Claims tiles as a draw to the selected target would.
    fn claim(&mut self, slot: usize, area: GuestRect) {
        self.try_claim(slot, area).unwrap();
    }

    fn try_claim(&mut self, slot: usize, area: GuestRect) -> Result<()> {
        let (surface, color) =
            (self.registers.get::<RbSurfaceInfo>(), self.registers.color_info(0));
        let depth = self.registers.get::<RbDepthInfo>();
        let color = (slot == 0).then_some((color.color_base() as u16, color.color_format()));
        let targets = TargetUse {
            pitch: surface.surface_pitch(),
            msaa: surface.msaa_samples(),
            colors: [color, None, None, None],
            depth: (slot == DEPTH_SLOT)
                .then_some((depth.depth_base() as u16, depth.depth_format())),
            depth_written: true,
            first_row: 0,
        };
        assert!(self.edram.prepare(&mut self.gpu, &targets, area)?.is_some());
        assert!(matches!(self.edram, Edram::Buffer(_)) || self.edram.is_prepared(&targets, area));
        Ok(())
    }

    fn described(&self, rect: GuestRect) -> Resolve {
        let corners = [[rect.left, rect.top], [rect.right, rect.bottom]];
        let corners = corners.map(|corner| corner.map(|at| at as f32 - 0.5));
        Resolve::of(&self.registers, &corners, &self.gpu.warnings).unwrap()
    }

    fn resolve(&mut self, control: RbCopyControl, rect: GuestRect) {
        self.registers.set(control);
        let Resolve { rect, copy, clears } = self.described(rect);
        let Self { edram, gpu, mirror, textures, .. } = self;
        copy.iter().for_each(|copy| edram.copy(gpu, mirror, textures, rect, copy).unwrap());
        clears.iter().flatten().for_each(|clear| edram.clear(gpu, rect, clear).unwrap());
    }

    /// Clears the selected target, here and on the CPU.
    fn clear(&mut self, slot: usize, rect: GuestRect, [low, high]: [u32; 2]) {
        let view = bound_view(&self.registers, slot);
        let first = if view.storage.words() == 2 { high } else { low };
        self.registers.set_word(index::RB_DEPTH_CLEAR, low);
        self.registers.set_word(index::RB_COLOR_CLEAR, first);
        self.registers.set_word(index::RB_COLOR_CLEAR_LO, low);
        let control = RbCopyControl::new().with_copy_command(CopyCommand::Null);
        self.resolve(
            control.with_color_clear_enable(slot == 0).with_depth_clear_enable(slot != 0),
            rect,
        );
        for (pixel, sample) in
            pixels(rect).flat_map(|at| (0..view.samples.count()).map(move |s| (at, s)))
        {
            let [low_index, high_index] = view.word_indices(pixel, sample);
            self.words[high_index] = high;
            self.words[low_index] = low;
        }
    }

    #[track_caller]
    fn assert_tiles(&mut self, after: impl std::fmt::Debug) {
        let snapshot = self.edram.snapshot(&mut self.gpu).unwrap();
        if snapshot != bytemuck::cast_slice::<_, u8>(&self.words) {
            let found: Vec<u32> = bytemuck::pod_collect_to_vec(&snapshot);
            let at = found.iter().zip(&self.words).position(|(a, b)| a != b).unwrap();
            let (found, expected) = (found[at], self.words[at]);
            panic!("after {after:?}, word {at} is {found:#010x}, not {expected:#010x}");
        }
        assert_eq!(self.gpu.device.validation_messages(), 0);
    }
}

fn pixels(rect: GuestRect) -> impl Iterator<Item = [u32; 2]> {
    (rect.top..rect.bottom).flat_map(move |y| (rect.left..rect.right).map(move |x| [x, y]))
}

/// A rectangle of whole blocks inside 160x64 pixels.
fn some_blocks(rng: &mut Rng) -> GuestRect {
    let [left, top, right, bottom] = [0..6, 0..3, 10..21, 5..9].map(|edge| 8 * rng.u32(edge));
    GuestRect::new(left, top, right, bottom)
}
