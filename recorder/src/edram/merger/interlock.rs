//! The output merger for EDRAM as a buffer, where pixel shaders do it all.

use bytemuck::Zeroable;
use xenos_emu_gpu::edram::{GuestRect, Scale, TargetUse};
use xenos_emu_gpu::registers::{RbDepthControl, RegisterFile};
use xenos_emu_gpu::types::MsaaSamples;
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{
    AttachmentOutput, EdramConstants, EdramDraw, EdramOutput, RasterSample,
};
use xenos_submitter::OutputDesc;

use super::{MergerState, OutputKey, OutputMerger, TargetWrites, polygon_offsets};
use crate::edram::TargetLayout;
use crate::edram::formats::HostFormats;

#[derive(Clone, Copy)]
pub(crate) struct InterlockMerger {
    /// Only their sample counts matter.
    pub(in crate::edram) formats: HostFormats,
    pub(in crate::edram) scale: Scale,
}

impl InterlockMerger {
    /// What stands in for the dynamic state. The arguments, and the groups that it reads, are as
    /// for [`OutputMerger::dynamic_state`].
    pub fn constants(
        &self,
        registers: &RegisterFile,
        targets: &TargetUse,
        tests: RbDepthControl,
        has_faces: bool,
        [near, far]: [f32; 2],
    ) -> EdramConstants {
        let samples = self.formats.samples(targets.msaa);
        let draw = EdramDraw {
            views: targets.claims(GuestRect::default()).views(),
            tests,
            has_faces,
            polygon_offsets: polygon_offsets(registers, has_faces, self.scale),
            greatest_depth: (near.max(far) / self.depth_scale(registers)).max(1.0),
            samples: (samples.host_of)
                .map(|host| RasterSample { host, position: samples.position(host) }),
        };
        EdramConstants::new(registers, &draw)
    }
}

impl OutputMerger for InterlockMerger {
    fn is_in_shader(&self) -> bool {
        true
    }

    fn sample_mask(&self, msaa: MsaaSamples) -> u32 {
        self.formats.samples(msaa).mask
    }

    fn dynamic_state(
        &self,
        _: &RegisterFile,
        _: RbDepthControl,
        _: bool,
        _: Option<[f32; 2]>,
    ) -> MergerState {
        MergerState::default()
    }

    fn shader_output(
        &self,
        registers: &RegisterFile,
        pixel: &Shader,
        TargetWrites { layout, color_masks }: TargetWrites,
    ) -> (AttachmentOutput, EdramOutput) {
        let (has_depth, msaa) = (layout.depth().is_some(), layout.msaa());
        let output = EdramOutput::new(registers, pixel, color_masks, has_depth, msaa, self.scale);
        (AttachmentOutput::default(), output)
    }

    fn output_key(&self, _: &RegisterFile, writes: TargetWrites) -> OutputKey {
        let layout = TargetLayout::new([None; 5], writes.layout.msaa());
        OutputKey { writes: TargetWrites::new(layout, [0; 4]), ..OutputKey::zeroed() }
    }

    fn output_desc(&self, key: &OutputKey) -> OutputDesc {
        self.formats.samples(key.writes.layout.msaa()).output()
    }
}
