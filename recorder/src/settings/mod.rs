//! Every setting, in one typed struct that is read and written as text.

mod display_mode;
mod values;

use std::path::PathBuf;

pub(crate) use display_mode::{DisplayAspect, DisplaySize};
pub(crate) use values::*;

use xenos_emu_gpu::edram::Scale;
use xenos_shader_xlate::abi::Pass;
use xenos_submitter::{Fallback, PresentMode};

use crate::memo::MemoMode;
use crate::{Error, Result};

/// A setting as `xenos-replay settings` lists it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SettingInfo {
    /// What [`Settings::set`] calls it.
    pub key: &'static str,
    /// The values that it takes.
    pub values: String,
    /// Its value in [`Settings::default`].
    pub default: String,
    /// What it does.
    pub meaning: &'static str,
    /// Whether it can change between the frames of a running backend.
    pub live: bool,
}

macro_rules! settings {
    ($($(#[doc = $doc:literal])+ $when:ident $key:ident: $type:ty = $default:expr,)+) => {
        /// How a backend renders. [`Settings::describe`] lists the keys and their values.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $(pub(crate) $key: $type,)+
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($key: $default,)+ }
            }
        }

        impl Settings {
            /// Sets `key` to `value`. The error for a misspelt one offers the nearest right one.
            pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
                match key {
                    $(stringify!($key) => self.$key = parse(key, value)?,)+
                    _ => {
                        let hint = did_you_mean(key, [$(stringify!($key)),+]);
                        return Err(Error::input(format!("there is no setting {key:?}{hint}")));
                    }
                }
                Ok(())
            }

            /// The value of `key`, as [`Settings::set`] takes it.
            pub fn get(&self, key: &str) -> Option<String> {
                match key {
                    $(stringify!($key) => Some(self.$key.show()),)+
                    _ => None,
                }
            }

            /// Copies the settings that can change between frames.
            pub(crate) fn take_live(&mut self, other: &Self) {
                $(if stringify!($when) == "live" {
                    self.$key.clone_from(&other.$key);
                })+
            }

            /// Every setting, with its values, default and meaning.
            pub fn describe() -> Vec<SettingInfo> {
                let defaults = Self::default();
                vec![$(SettingInfo {
                    key: stringify!($key),
                    values: <$type>::values(),
                    default: defaults.$key.show(),
                    meaning: concat!($($doc),+).trim(),
                    live: stringify!($when) == "live",
                }),+]
            }
        }
    };
}

settings! {
    /// Multiplies the width and height of targets, resolved textures and the output.
    fixed scale: Number<1, 4> = Number(1),
    /// Host samples for a multisampled target: as many as the guest asks for, at most two, or one.
    fixed msaa: Msaa = Msaa::Guest,
    /// How EDRAM is kept: in host render `targets`, or as the guest's own bits, which the pixel
    /// shader tests, blends and packs under fragment `interlock`. That is exact, and slower.
    fixed edram: EdramMode = EdramMode::Targets,
    /// `fallback` keeps targets in the formats meant for a device that cannot blend 32-bit floats,
    /// or that has only one depth format. Inexact.
    fixed target_formats: TargetFormats = TargetFormats::Exact,
    /// `half` keeps the 16-bit colour formats in half floats, at half the memory and bandwidth. Fixed
    /// point then has 11 bits, and floats stop at 65504. Inexact.
    fixed targets_16_bit: Targets16Bit = Targets16Bit::Exact,
    /// Copies resolves and memory exports to the host's RAM before a later fence is seen.
    live readback: bool = false,
    /// The same for resolves alone; `auto` follows `readback`. `once` copies only those that are not
    /// repeated each frame. `late` copies when the GPU has finished the frame, and holds back no fence.
    live readback_resolves: ReadbackMode = ReadbackMode::Auto,
    /// The same for memory exports alone.
    live readback_exports: ExportReadback = ExportReadback::Auto,
    /// `previous` answers an occlusion query at once with its last result, and holds back no fence.
    /// Inexact.
    live occlusion: Occlusion = Occlusion::Exact,
    /// `measured` tells the guest which pixels its draws reach, so that it can leave them out of
    /// other bands. It then waits for the GPU between bands.
    fixed screen_extents: ScreenExtents = ScreenExtents::Whole,
    /// `measured` runs the guest's visibility queries, and leaves out the draws that they find hidden.
    /// The first draw that needs an answer waits for the GPU.
    fixed visibility_queries: VisibilityQueries = VisibilityQueries::Visible,
    /// How many frames the GPU may have left to finish while the next is recorded.
    live frames_in_flight: Number<0, 8> = Number(2),
    /// Reuses derived state while its inputs hold. `verify` also derives it again and fails on a
    /// difference.
    live memo: MemoMode = MemoMode::On,
    /// Runs the decoder, the recorder and the submitter on three threads, not in line on one.
    fixed threads: bool = true,
    /// How many milliseconds a live frame waits for pipelines in all, before it skips draws that the
    /// next frame will repeat. A replay always waits.
    fixed pipeline_wait_ms: Number<0, 3_600_000> = Number(250),
    /// How many pipelines stay built before the least recently used are evicted.
    live pipeline_budget: Number<1, 1_048_576> = Number(4096),
    /// How many MiB of textures stay cached before the least recently used are evicted.
    live texture_budget_mib: Number<1, 1_048_576> = Number(1024),
    /// A folder of PNG, DDS or KTX2 files, named as `xenos-replay textures` names its dumps, that
    /// replace textures.
    fixed texture_pack: Option<PathBuf> = None,
    /// Lets a resolve write straight into the texture that will read it.
    live direct_resolves: bool = true,
    /// Turns a draw that fills a rectangle with a constant into a clear, and transfers no tiles that a
    /// draw overwrites.
    live fast_clears: bool = true,
    /// Shades a corner of a quad, a rectangle or a point once for both of its triangles.
    live shared_corners: bool = true,
    /// Leaves out of a vertex shader what only a pixel shader would see, in a draw that has none.
    fixed depth_only_shaders: bool = true,
    /// `single` draws a scene of predicated tiling once, and serves each band that repeats the first
    /// from that. Edges may round as they do without tiling.
    live bands: BandMode = BandMode::Guest,
    /// Forces this anisotropy on linearly filtered textures with mips; 0 keeps the guest's. Inexact.
    live anisotropy: Number<0, 16> = Number(0),
    /// `fast` samples gamma textures through sRGB views, which darkens the midtones. Inexact.
    fixed texture_gamma: TextureGamma = TextureGamma::Exact,
    /// `2x2` shades once for four pixels where the device can, except under alpha to coverage.
    /// Inexact.
    fixed shading_rate: ShadingRate = ShadingRate::Full,
    /// A folder of SPIR-V files, named `GUESTHASH-SPIRVHASH.spv`, that replace translated shaders.
    /// They go to the driver as they are, so each must pass `spirv-val` and keep to its dump's interface.
    fixed shader_folder: Option<PathBuf> = None,
    /// A folder to which translated shaders are written, under the names that replace them.
    fixed shader_dump_folder: Option<PathBuf> = None,
    /// Capabilities to do without, between commas, so that their fallbacks run on any device.
    fixed without: Vec<Fallback> = Vec::new(),
    /// Turns control flow into structured SPIR-V where the microcode allows it. `off` forces the
    /// general form, which is slower.
    fixed structured_flow: bool = true,
    /// `fast` fuses multiplies with adds and relaxes special values; 0 times infinity stays 0, and
    /// positions stay equal between shaders. Inexact.
    fixed shader_math: ShaderMath = ShaderMath::Exact,
    /// How shaders spell the rule that zero times anything is zero; `auto` takes the form that the
    /// driver compiles best. `clamp` is inexact.
    fixed shader_multiply: ShaderMultiply = ShaderMultiply::Auto,
    /// How shaders find their constants: at offsets that are `pushed`, which costs a draw less, or
    /// `bound` at fixed ones, which some drivers compile to shorter code. `auto` goes by the driver.
    fixed shader_constants: ShaderConstants = ShaderConstants::Auto,
    /// Passes of the shader translator to leave out, between commas.
    fixed without_shader_passes: Vec<Pass> = Vec::new(),
    /// Keeps what the driver's compiler reports of each pipeline, for `xenos-replay shaders`.
    fixed shader_statistics: bool = false,
    /// Counts primitives and shader invocations, where the device can.
    fixed pipeline_statistics: bool = false,
    /// When a frame replaces the one before in the window: at the display's refresh in order, at
    /// its refresh the newest only, or at once.
    live present_mode: PresentMode = PresentMode::Fifo,
    /// How a frame is scaled to the window. `fsr` is FidelityFX Super Resolution 1, and `cas` is
    /// `bilinear` with contrast-adaptive sharpening.
    live present_filter: PresentFilter = PresentFilter::Bilinear,
    /// How much `fsr` and `cas` sharpen.
    live present_sharpness: Number<0, 100> = Number(75),
    /// The size of the display, as the guest's registers report it.
    fixed display_size: DisplaySize = DisplaySize([1280, 720]),
    /// The shape to which frames are stretched. `auto` is that of `display_size` for a front buffer
    /// of at least 640x480; `square` keeps pixels square.
    live display_aspect: DisplayAspect = DisplayAspect::Auto,
    /// The most frames a second, or 0 for no limit. A late frame flips as soon as it is ready.
    live frame_limit: Number<0, 1000> = Number(0),
    /// Leaves out one phase and accepts a wrong picture, to show what the phase costs.
    live skip: Skip = Skip::Nothing,
}

impl Settings {
    #[inline]
    pub(crate) fn scale(&self) -> Scale {
        Scale::new(self.scale.0).unwrap_or_default()
    }

    /// Whether users see or replace shaders by the guest's hashes.
    pub(crate) fn names_shaders(&self) -> bool {
        self.shader_statistics || self.shader_folder.is_some() || self.shader_dump_folder.is_some()
    }

    /// A depth-only form serves many of the guest's shaders. In the general form of control flow,
    /// it might also round a position differently.
    pub(crate) fn trims_shaders(&self) -> bool {
        self.depth_only_shaders && !self.names_shaders() && self.structured_flow
    }
}

fn parse<T: Value>(key: &str, text: &str) -> Result<T> {
    T::parse(text).ok_or_else(|| {
        let values = T::values();
        let hint = did_you_mean(text, values.split('|'));
        Error::input(format!("{key} takes {values}, not {text:?}{hint}"))
    })
}

fn did_you_mean<'a>(text: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let text = text.to_lowercase();
    let nearest = candidates.into_iter().min_by_key(|c| strsim::damerau_levenshtein(&text, c));
    nearest
        .filter(|candidate| !candidate.contains(".."))
        .map_or_else(String::new, |candidate| format!("; did you mean {candidate:?}?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(key: &str, value: &str) -> String {
        Settings::default().set(key, value).unwrap_err().to_string()
    }

    #[test]
    fn every_default_can_be_set_again() {
        let mut settings = Settings::default();
        for info in Settings::describe() {
            settings.set(info.key, &info.default).unwrap();
        }
        assert_eq!(settings, Settings::default());
    }

    #[test]
    fn values_read_back_as_they_were_written() {
        let mut settings = Settings::default();
        for (key, value) in
            [("scale", "3"), ("msaa", "2"), ("skip", "draws:4-9"), ("threads", "off")]
        {
            settings.set(key, value).unwrap();
            assert_eq!(settings.get(key).as_deref(), Some(value));
        }
    }

    #[test]
    fn a_misspelling_gets_the_nearest_right_word() {
        assert_eq!(refusal("sacle", "2"), r#"there is no setting "sacle"; did you mean "scale"?"#);
        assert!(refusal("memo", "verfy").ends_with(r#"did you mean "verify"?"#));
        assert_eq!(refusal("scale", "5"), r#"scale takes 1..4, not "5""#);
    }
}
