//! The passes of a frame, laid out in EDRAM as a title of the time would have them.

use std::array;

use glam::{Mat4, Vec3, Vec4, vec3, vec4};
use xenos_tools::prelude::*;

use super::scene::{LAMP, Scene};
use super::shader::{self, ShaderPair};
use super::textures::{self, Noise};

const WIDTH: u32 = 1280;
const HEIGHT: u32 = 720;
/// At four samples, this many rows of colour and depth fill EDRAM.
const BAND_HEIGHT: u32 = 256;
const SHADOW_SIZE: u32 = 1024;
/// 7e3 runs to 32. Scaled by two to this power, it runs to 8, in finer steps near black.
const EXPONENT_BIAS: i32 = 2;
const BLOOM_THRESHOLD: f32 = 0.9;
const FIELD_OF_VIEW: f32 = 0.72;
const SUN: Vec3 = vec3(0.6, 0.145, -0.787);

/// The guest program of the demo.
pub struct Demo {
    guest: Guest,
    scene: Scene,
    programs: ShaderPairs,
    weather: TextureFetch,
    shadow: TextureFetch,
    reflection: TextureFetch,
    lit: TextureFetch,
    /// Each is half the size of the one before.
    bloom: [TextureFetch; 5],
}

struct ShaderPairs {
    depth: ShaderPair,
    surface: ShaderPair,
    water: ShaderPair,
    sky: ShaderPair,
    blur: ShaderPair,
    finish: ShaderPair,
}

impl Demo {
    pub fn new() -> Self {
        let (mut guest, noise) = (Guest::new(WIDTH, HEIGHT), Noise::new(360));
        let surface = include_str!("shaders/surface.vs");
        let programs = ShaderPairs {
            depth: ShaderPair::new(surface, FLAT_PS),
            surface: ShaderPair::new(surface, include_str!("shaders/surface.ps")),
            water: ShaderPair::new(surface, include_str!("shaders/water.ps")),
            sky: ShaderPair::new(QUAD_VS, include_str!("shaders/sky.ps")),
            blur: ShaderPair::new(QUAD_VS, include_str!("shaders/blur.ps")),
            finish: ShaderPair::new(QUAD_VS, include_str!("shaders/finish.ps")),
        };
        let mut halved = |times: usize| {
            let format = TextureFormat::K16_16_16_16Float;
            guest.reserve(filtered(texture(WIDTH >> times, HEIGHT >> times, format)))
        };
        Self {
            lit: halved(0),
            reflection: halved(1),
            bloom: array::from_fn(|level| halved(level + 1)),
            shadow: guest.reserve(texture(SHADOW_SIZE, SHADOW_SIZE, TextureFormat::K24_8)),
            weather: textures::weather(&mut guest, &noise),
            scene: Scene::new(&mut guest, &noise),
            programs,
            guest,
        }
    }

    /// The next frame, at this time. The first also loads the meshes and textures.
    pub fn frame(&mut self, seconds: f32) -> Stream {
        let eye = Mat4::from_rotation_y(-0.05 * seconds).transform_point3(vec3(-3.0, 2.7, 18.5));
        let ahead = Mat4::look_at_rh(eye, vec3(0.0, 2.7, 0.0), Vec3::Y);
        let view = Mat4::from_rotation_y(0.15) * ahead;
        let (wind, ripples) = (vec4(0.004, 0.0, 0.0, 0.0), vec4(0.006, 0.009, -0.012, 0.015));
        shader::set(&mut self.guest, "sun", &[SUN.normalize().extend(0.0), LAMP.extend(1.0)]);
        shader::set(&mut self.guest, "wind", &[wind * seconds, ripples * seconds]);

        self.shadow_pass(seconds);
        self.guest.bind_texture(1, self.weather);
        self.guest.bind_texture(2, self.shadow);
        self.reflection_pass(view, seconds);
        self.guest.bind_texture(3, self.reflection);
        for top in (0..HEIGHT).step_by(BAND_HEIGHT as usize) {
            self.band_pass(view, seconds, top);
        }
        self.bloom_passes();
        self.finish_pass();
        self.guest.take_stream()
    }

    fn shadow_pass(&mut self, seconds: f32) {
        let guest = &mut self.guest;
        let from_sun = Mat4::orthographic_rh(-8.0, 8.0, -2.0, 8.5, -10.0, 10.0)
            * Mat4::look_to_rh(Vec3::ZERO, -SUN.normalize(), Vec3::Y);
        let size = SHADOW_SIZE as f32;
        let to_texture = Mat4::from_translation(vec3(0.5, 0.5, 0.0) + vec3(0.5, 0.5, 0.0) / size)
            * Mat4::from_scale(vec3(0.5, -0.5, 1.0));
        shader::set(guest, "view_x", &rows(from_sun));
        shader::set(guest, "shadow_x", &rows(to_texture * from_sun)[..3]);
        shader::set(guest, "shadow_size", &[vec4(size, 1.0 / size, 0.0, 0.0)]);

        guest.target(Target::new(SHADOW_SIZE, SHADOW_SIZE));
        guest.with(RbModeControl::new().with_edram_mode(EdramMode::DepthOnly), |guest| {
            guest.set(depth_test(CompareFunction::Always));
            guest.fill_at(guest.whole(), 1.0, [0.0; 4]);
            guest.set(depth_test(CompareFunction::Less));
            self.programs.depth.bind(guest);
            self.scene.draw_temple(guest, seconds);
        });
        guest.resolve(self.shadow, Resolve { source: Resolve::DEPTH, ..Resolve::default() });
    }

    fn reflection_pass(&mut self, view: Mat4, seconds: f32) {
        self.guest.target(high_range(self.reflection));
        self.draw_world(view * Mat4::from_scale(vec3(1.0, -1.0, 1.0)), seconds);
        self.guest.resolve(self.reflection, unbiased());
    }

    /// Draws the rows from `top` down that fit in EDRAM, by moving the window over them.
    fn band_pass(&mut self, view: Mat4, seconds: f32, top: u32) {
        let height = BAND_HEIGHT.min(HEIGHT - top);
        self.guest.target(high_range(self.lit).msaa(MsaaSamples::X4));
        self.guest.set(PaScWindowOffset::new().with_window_y_offset(-(top as i32)));
        self.guest.scissor([0, top, WIDTH, height]);
        self.draw_world(view, seconds);
        self.programs.water.bind(&mut self.guest);
        self.scene.water.draw(&mut self.guest, Mat4::IDENTITY);

        let band = [0, 0, WIDTH, height];
        let row_bytes = self.lit.pitch() * self.lit.format().info().block_bytes;
        let address = Some(self.lit.base_address() + top * row_bytes);
        self.guest.set(PaScWindowOffset::new());
        self.guest.scissor(band);
        self.guest.resolve(self.lit, Resolve { rect: Some(band), address, ..unbiased() });
    }

    /// Draws everything above the water.
    fn draw_world(&mut self, view: Mat4, seconds: f32) {
        let guest = &mut self.guest;
        let (aspect, to_world) = (WIDTH as f32 / HEIGHT as f32, view.inverse());
        let projection = Mat4::perspective_rh(FIELD_OF_VIEW, aspect, 1.0, 1000.0) * view;
        let up = to_world.y_axis * (FIELD_OF_VIEW / 2.0).tan();
        let right = to_world.x_axis * (FIELD_OF_VIEW / 2.0).tan() * aspect;
        shader::set(guest, "view_x", &rows(projection));
        shader::set(guest, "eye", &[to_world.w_axis]);
        shader::set(guest, "ray_corner", &[up - right - to_world.z_axis, 2.0 * right, -2.0 * up]);

        guest.set(depth_test(CompareFunction::Always));
        self.programs.sky.cover(guest);
        guest.set(depth_test(CompareFunction::Less));

        // A user clip plane cuts off what lies under the water, which a mirror would show. It
        // leaves a margin, for ripples to reach into.
        let surface = projection.inverse().transpose() * vec4(0.0, 1.0, 0.0, 1.0);
        guest.set_floats(index::PA_CL_UCP_0_X, &surface.to_array());
        let clipping = guest.registers().get::<PaClClipCntl>().with_ucp_ena(1);
        let culling = guest.registers().get::<PaSuScModeCntl>().with_cull_back(true);
        self.programs.surface.bind(guest);
        guest.with(culling.with_face(view.determinant() < 0.0), |guest| {
            self.scene.draw_temple(guest, seconds);
            self.scene.draw_lights(guest, seconds);
            guest.with(clipping, |guest| self.scene.hills.draw(guest, Mat4::IDENTITY));
        });
    }

    /// Blurs what is bright into ever smaller textures.
    fn bloom_passes(&mut self) {
        self.guest.set(RbDepthControl::new());
        let mut source = self.lit;
        for level in self.bloom {
            self.blur(source, level, if source == self.lit { BLOOM_THRESHOLD } else { 0.0 });
            self.blur(level, level, 0.0);
            source = level;
        }
    }

    fn blur(&mut self, from: TextureFetch, to: TextureFetch, threshold: f32) {
        let [width, height, _] = to.size().map(|length| length as f32);
        self.guest.target(high_range(to));
        self.guest.bind_texture(0, from);
        shader::set(&mut self.guest, "texel", &[vec4(0.6 / width, 0.6 / height, threshold, 0.0)]);
        self.programs.blur.cover(&mut self.guest);
        self.guest.resolve(to, unbiased());
    }

    fn finish_pass(&mut self) {
        self.guest.target(Target::new(WIDTH, HEIGHT));
        for (slot, source) in (0..).zip([self.lit, self.bloom[1], self.bloom[2], self.bloom[4]]) {
            self.guest.bind_texture(slot, source);
        }
        self.programs.finish.cover(&mut self.guest);
        self.guest.present();
    }
}

/// A 7e3 target of a texture's size.
fn high_range(like: TextureFetch) -> Target {
    let [width, height, _] = like.size();
    Target::new(width, height)
        .color(0, ColorTargetFormat::Rgb10A2Float)
        .exponent_bias(EXPONENT_BIAS)
}

fn unbiased() -> Resolve {
    Resolve { exponent_bias: -EXPONENT_BIAS, ..Resolve::default() }
}

fn rows(matrix: Mat4) -> [Vec4; 4] {
    array::from_fn(|row| matrix.row(row))
}
