//! Sending the driver only the dynamic state that has changed.

use ash::vk::{self, StencilFaceFlags as Faces};

use crate::stream::State;
use crate::{DepthBias, DepthStencil, Device, Raster, Rect, StencilFace, Topology};

/// What a command buffer has been told. `None` is not yet.
#[derive(Default)]
struct Known {
    viewport: Option<[u32; 6]>,
    scissor: Option<Rect>,
    blend_constants: Option<[u32; 4]>,
    topology: Option<vk::PrimitiveTopology>,
    primitive_restart: Option<bool>,
    cull_mode: Option<vk::CullModeFlags>,
    front_face: Option<vk::FrontFace>,
    discard: Option<bool>,
    line_width: Option<f32>,
    biased: Option<bool>,
    depth_bias: Option<DepthBias>,
    depth_test: Option<bool>,
    depth_write: Option<bool>,
    depth_compare: Option<vk::CompareOp>,
    stencil_test: Option<bool>,
    stencil_operations: Option<[Operations; 2]>,
    compare_masks: Option<[u8; 2]>,
    write_masks: Option<[u8; 2]>,
    references: Option<[u8; 2]>,
}

type Operations = (vk::StencilOp, vk::StencilOp, vk::StencilOp, vk::CompareOp);

/// Remembers `value`, and tells whether it is news.
#[inline]
fn changes<T: PartialEq + Copy>(known: &mut Option<T>, value: T) -> bool {
    known.replace(value) != Some(value)
}

/// Sends the values for the front and the back if they are news: at once if they are equal.
fn per_face<T: PartialEq + Copy>(
    known: &mut Option<[T; 2]>,
    values: [T; 2],
    send: impl Fn(Faces, T),
) {
    match values {
        _ if !changes(known, values) => {}
        [front, back] if front == back => send(Faces::FRONT_AND_BACK, front),
        [front, back] => {
            send(Faces::FRONT, front);
            send(Faces::BACK, back);
        }
    }
}

pub(crate) struct DynamicState<'a> {
    device: &'a Device,
    commands: vk::CommandBuffer,
    known: Known,
}

impl<'a> DynamicState<'a> {
    /// Gives every state of a recording command buffer a value, so that none is ever unset.
    pub fn new(device: &'a Device, commands: vk::CommandBuffer) -> Self {
        let mut state = Self { device, commands, known: Known::default() };
        let pixel = Rect::new(0, 0, 1, 1);
        state.set(&State::Viewport(pixel.viewport()));
        state.set(&State::Scissor(pixel));
        state.set(&State::BlendConstants([0.0; 4]));
        state.set_topology(Topology::default());
        state.set_raster(&Raster::default());
        state.set_depth_bias(DepthBias::default());
        state.set_depth_stencil(&DepthStencil::default());
        state.set_stencil([StencilFace::default(); 2]);
        state
    }

    pub fn set(&mut self, state: &State) {
        let (device, commands, known) = (self.device.raw(), self.commands, &mut self.known);
        // SAFETY: the buffer is recording.
        unsafe {
            match *state {
                State::Viewport(it) => {
                    let fields = [it.x, it.y, it.width, it.height, it.min_depth, it.max_depth];
                    if changes(&mut known.viewport, fields.map(f32::to_bits)) {
                        device.cmd_set_viewport(commands, 0, &[it]);
                    }
                }
                State::Scissor(rect) => {
                    if changes(&mut known.scissor, rect) {
                        device.cmd_set_scissor(commands, 0, &[rect.into()]);
                    }
                }
                State::BlendConstants(color) => {
                    if changes(&mut known.blend_constants, color.map(f32::to_bits)) {
                        device.cmd_set_blend_constants(commands, &color);
                    }
                }
                State::Raster(ref raster) => self.set_raster(raster),
                State::DepthStencil(ref tests) => self.set_depth_stencil(tests),
            }
        }
    }

    #[inline]
    pub fn set_topology(&mut self, Topology { kind, restarts }: Topology) {
        let (device, commands, known) = (self.device.raw(), self.commands, &mut self.known);
        // SAFETY: the buffer is recording.
        unsafe {
            if changes(&mut known.topology, kind) {
                device.cmd_set_primitive_topology(commands, kind);
            }
            if changes(&mut known.primitive_restart, restarts) {
                device.cmd_set_primitive_restart_enable(commands, restarts);
            }
        }
    }

    fn set_raster(&mut self, raster: &Raster) {
        let (device, commands, known) = (self.device.raw(), self.commands, &mut self.known);
        // SAFETY: the buffer is recording.
        unsafe {
            if changes(&mut known.cull_mode, raster.cull_mode) {
                device.cmd_set_cull_mode(commands, raster.cull_mode);
            }
            if changes(&mut known.front_face, raster.front_face) {
                device.cmd_set_front_face(commands, raster.front_face);
            }
            if changes(&mut known.discard, raster.discard) {
                device.cmd_set_rasterizer_discard_enable(commands, raster.discard);
            }
            if changes(&mut known.line_width, raster.line_width) {
                let [thinnest, widest] = match self.device.capabilities().wide_lines {
                    true => self.device.limits().line_width_range,
                    false => [1.0; 2],
                };
                device.cmd_set_line_width(commands, raster.line_width.max(thinnest).min(widest));
            }
            if changes(&mut known.biased, raster.depth_bias.is_some()) {
                device.cmd_set_depth_bias_enable(commands, raster.depth_bias.is_some());
            }
        }
        if let Some(bias) = raster.depth_bias {
            self.set_depth_bias(bias);
        }
    }

    fn set_depth_bias(&mut self, bias: DepthBias) {
        if changes(&mut self.known.depth_bias, bias) {
            // SAFETY: the buffer is recording.
            unsafe {
                self.device.raw().cmd_set_depth_bias(self.commands, bias.constant, 0.0, bias.slope)
            };
        }
    }

    fn set_depth_stencil(&mut self, tests: &DepthStencil) {
        let (device, commands, known) = (self.device.raw(), self.commands, &mut self.known);
        // SAFETY: the buffer is recording.
        unsafe {
            if changes(&mut known.depth_test, tests.depth_test) {
                device.cmd_set_depth_test_enable(commands, tests.depth_test);
            }
            if changes(&mut known.depth_write, tests.depth_write) {
                device.cmd_set_depth_write_enable(commands, tests.depth_write);
            }
            if changes(&mut known.depth_compare, tests.depth_compare) {
                device.cmd_set_depth_compare_op(commands, tests.depth_compare);
            }
            if changes(&mut known.stencil_test, tests.stencil_test) {
                device.cmd_set_stencil_test_enable(commands, tests.stencil_test);
            }
        }
        if tests.stencil_test {
            self.set_stencil([tests.front, tests.back]);
        }
    }

    fn set_stencil(&mut self, faces: [StencilFace; 2]) {
        let (device, commands, known) = (self.device.raw(), self.commands, &mut self.known);
        let separate = self.device.capabilities().separate_stencil_masks;
        let masks = if separate { faces } else { [faces[0]; 2] };
        let operations = faces.map(|it| (it.fail, it.pass, it.depth_fail, it.compare));
        // SAFETY: the buffer is recording.
        unsafe {
            per_face(&mut known.stencil_operations, operations, |faces, it| {
                device.cmd_set_stencil_op(commands, faces, it.0, it.1, it.2, it.3);
            });
            per_face(&mut known.compare_masks, masks.map(|it| it.compare_mask), |faces, it| {
                device.cmd_set_stencil_compare_mask(commands, faces, it.into());
            });
            per_face(&mut known.write_masks, masks.map(|it| it.write_mask), |faces, it| {
                device.cmd_set_stencil_write_mask(commands, faces, it.into());
            });
            per_face(&mut known.references, masks.map(|it| it.reference), |faces, it| {
                device.cmd_set_stencil_reference(commands, faces, it.into());
            });
        }
    }
}
