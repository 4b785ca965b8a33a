//! Puts the helper shaders together from their pieces.

use xenos_emu_gpu::edram::Storage;
use xenos_emu_gpu::texture::Encoding;
use xenos_emu_gpu::types::{MsaaSamples, NumberFormat};
use xenos_submitter::vk::Format;
use xenos_submitter::{BindingKind, ColorTarget};

use super::buffer::{ClearKey, LOWER_PLANES};
use super::formats::{HostFormats, depth_range};
use super::resolve::{CopyKey, ResolveKey};
use super::snapshot::SnapshotKey;
use super::source::TileSourceKey;
use super::transfer::{Output, TransferKey, TransferPass};
use crate::helpers::{HelperContext, HelperKey, HelperKind, Recipe, RecipeKind};
use crate::settings::EdramMode;
use crate::textures::{Conversion, FLOATS_WGSL, TILING_WGSL, texel_writer};

/// The types of a source, single-sampled and multisampled.
const SOURCE_TYPES: [&str; 2] = [
    "alias FloatImage = texture_2d<f32>; alias UintImage = texture_2d<u32>;",
    "alias FloatImage = texture_multisampled_2d<f32>; alias UintImage = texture_multisampled_2d<u32>;",
];

/// The same for the target of a transfer. Reading the sample's index shades each sample.
const TARGET_TYPES: [&str; 2] = [
    "alias TargetImage = texture_2d<f32>;
    struct Fragment { @builtin(position) position: vec4<f32> }
    fn sample_of(fragment: Fragment) -> u32 { return 0u; }",
    "alias TargetImage = texture_multisampled_2d<f32>;
    struct Fragment { @builtin(position) position: vec4<f32>, @builtin(sample_index) index: u32 }
    fn sample_of(fragment: Fragment) -> u32 { return fragment.index; }",
];

// What stands in for the pieces that a case leaves out.
const NO_EARLIER_DEPTH: &str =
    "fn most_precise(fragment: Fragment, depth: f32) -> f32 { return depth; }";
const NOT_SCALED: &str = "fn store_scaled(index: u32, word: u32) {}";
const NO_COMPARISON: &str =
    "fn compared_block(block: vec2<u32>, plane: vec2<u32>) -> vec4<u32> { return vec4(0u); }";
const PLAIN_MEAN: &str = "fn term_of(words: vec2<u32>) -> vec4<f32> { return unpack_view(words); }
    fn mean_of(sum: vec4<f32>) -> vec4<f32> {
        if SAMPLE_COUNT > 1u { return sum * (1.0 / f32(SAMPLE_COUNT)); }
        return sum;
    }";
const NO_TEXTURE: &str = "fn store_texel(position: vec3<u32>, bits: vec4<u32>) {}";

/// WGSL that makes a format the source's, and WGSL that makes it the view's. Drivers inline before
/// they fold constants, so a switch over every format would be compiled for each sample read.
fn codecs(storage: Storage) -> [&'static str; 2] {
    macro_rules! named {
        ($name:literal) => {
            [
                concat!(
                    "fn pack_source(it: vec4<f32>) -> vec2<u32> { return pack_",
                    $name,
                    "(it); }"
                ),
                concat!(
                    "fn pack_view(it: vec4<f32>) -> vec2<u32> { return pack_",
                    $name,
                    "(it); }",
                    "fn unpack_view(it: vec2<u32>) -> vec4<f32> { return unpack_",
                    $name,
                    "(it); }",
                ),
            ]
        };
    }
    match storage {
        Storage::Rgba8 => named!("rgba8"),
        Storage::Gamma8 => named!("gamma8"),
        Storage::Rgb10A2 => named!("rgb10a2"),
        Storage::Float7e3 => named!("float7e3"),
        Storage::Fixed16x2 | Storage::Fixed16x4 => named!("fixed16"),
        Storage::Float16x2 | Storage::Float16x4 => named!("float16"),
        Storage::Float32 | Storage::Float32x2 => named!("float32"),
        Storage::Depth24 => named!("depth24"),
        Storage::Depth20e4 => named!("depth20e4"),
    }
}

impl HelperKey for TransferKey {
    const KIND: HelperKind = HelperKind::Transfer;

    fn recipe(self, context: &HelperContext<'_>) -> Option<Recipe> {
        RecipeBuilder::for_image(self.source, context)?.transfer(self.pass, context)
    }
}

impl HelperKey for ResolveKey {
    const KIND: HelperKind = HelperKind::Resolve;

    fn recipe(self, context: &HelperContext<'_>) -> Option<Recipe> {
        let builder = match self.source.in_buffer() {
            true => RecipeBuilder::for_buffer(self.source, context),
            false => RecipeBuilder::for_image(self.source, context),
        };
        builder?.resolve(self.copy, self.conversion)
    }
}

impl HelperKey for SnapshotKey {
    const KIND: HelperKind = HelperKind::Snapshot;

    fn recipe(self, context: &HelperContext<'_>) -> Option<Recipe> {
        Some(RecipeBuilder::for_image(self.0, context)?.snapshot())
    }
}

impl HelperKey for ClearKey {
    const KIND: HelperKind = HelperKind::BufferClear;

    fn recipe(self, context: &HelperContext<'_>) -> Option<Recipe> {
        let mut recipe = RecipeBuilder::for_view(self.0, EdramMode::Interlock, context)?.recipe;
        recipe.sources.push(include_str!("shaders/buffer_clear.wgsl"));
        Some(Recipe { name: "clear", bindings: vec![BindingKind::StorageBuffer], ..recipe })
    }
}

struct RecipeBuilder {
    recipe: Recipe,
    formats: HostFormats,
    view: (Storage, MsaaSamples),
}

/// A table of samples, with two bits for each.
fn packed(samples: [u8; 4]) -> u32 {
    samples.iter().rev().fold(0, |table, &sample| table << 2 | u32::from(sample))
}

impl RecipeBuilder {
    /// `None` unless EDRAM is kept in this `mode`: a store may have helpers of the other.
    fn for_view(key: TileSourceKey, mode: EdramMode, context: &HelperContext<'_>) -> Option<Self> {
        let view = Storage::from_number(key.view_storage() as u8)?;
        let recipe = Recipe {
            name: "",
            sources: vec![
                FLOATS_WGSL,
                include_str!("shaders/storage.wgsl"),
                codecs(view)[1],
                include_str!("shaders/view.wgsl"),
            ],
            constants: vec![
                ("SCALE", context.settings.scale().get()),
                ("VIEW_WORDS", view.words()),
                ("VIEW_DEPTH_RANGE", depth_range(view)),
                ("VIEW_SAMPLES", key.view_samples().into_bits()),
            ],
            bindings: Vec::new(),
            kind: RecipeKind::Compute,
        };
        let formats = HostFormats::new(context.device, context.settings);
        (context.settings.edram == mode).then_some(Self {
            recipe,
            formats,
            view: (view, key.view_samples()),
        })
    }

    fn for_buffer(key: TileSourceKey, context: &HelperContext<'_>) -> Option<Self> {
        let mut builder = Self::for_view(key, EdramMode::Interlock, context)?;
        builder.recipe.sources.push(include_str!("shaders/buffer_source.wgsl"));
        builder.recipe.constants.push(("LOWER_PLANES", LOWER_PLANES));
        builder.recipe.bindings = vec![BindingKind::StorageBuffer; 2];
        Some(builder)
    }

    fn for_image(key: TileSourceKey, context: &HelperContext<'_>) -> Option<Self> {
        let mut builder = Self::for_view(key, EdramMode::Targets, context)?;
        let Self { recipe, formats, view: (view, _) } = &mut builder;
        let source = Storage::from_number(key.source_storage() as u8)?;
        let host_samples = formats.samples(key.source_samples());
        let (fetch, images) = match source.is_depth() {
            true => (include_str!("shaders/source_depth.wgsl"), 2),
            false => (include_str!("shaders/source_color.wgsl"), 1),
        };
        let reads_high = context.device.workarounds().depth24_reads_high
            && formats.format(source) == Format::D24_UNORM_S8_UINT;
        let is_aligned = !key.straddles_pairs();
        recipe.sources.extend([
            codecs(source)[0],
            include_str!("shaders/source.wgsl"),
            SOURCE_TYPES[usize::from(host_samples.count > 1)],
            fetch,
        ]);
        recipe.constants.extend([
            ("SOURCE_WORDS", source.words()),
            ("SOURCE_DEPTH_RANGE", depth_range(source)),
            ("SOURCE_SAMPLES", key.source_samples().into_bits()),
            ("SOURCE_HOST_SAMPLES", packed(host_samples.host_of)),
            ("DEPTH_READS_HIGH", reads_high.into()),
            ("SAME_FORMAT", (*view == source && is_aligned).into()),
            ("SAME_PAIRS", (view.words() == source.words() && is_aligned).into()),
            ("SIDE_BY_SIDE", key.side_by_side().into()),
            ("SAME_VIEW", key.same_view().into()),
        ]);
        recipe.bindings = vec![BindingKind::SampledImage; images];
        Some(builder)
    }

    /// Adds a piece that declares one binding, whose number it takes from `constant`.
    fn add_binding(&mut self, source: &'static str, constant: &'static str, kind: BindingKind) {
        self.recipe.sources.push(source);
        self.recipe.constants.push((constant, self.recipe.bindings.len() as u32));
        self.recipe.bindings.push(kind);
    }

    fn transfer(mut self, key: TransferPass, context: &HelperContext<'_>) -> Option<Recipe> {
        let (storage, samples) = (self.view.0, self.formats.samples(self.view.1));
        let exports_stencil = key.output() == Output::DepthAndStencil;
        if (key.output() == Output::Color) == storage.is_depth()
            || exports_stencil && !context.device.capabilities().stencil_export
        {
            return None;
        }
        self.recipe.name = "transfer";
        self.recipe.sources.extend([
            TARGET_TYPES[usize::from(samples.count > 1)],
            include_str!("shaders/transfer.wgsl"),
            match key.output() {
                Output::Color => include_str!("shaders/transfer_color.wgsl"),
                Output::DepthAndStencil => include_str!("shaders/transfer_depth_stencil.wgsl"),
                Output::Depth => include_str!("shaders/transfer_depth.wgsl"),
                Output::StencilBit => include_str!("shaders/transfer_stencil_bit.wgsl"),
            },
        ]);
        self.recipe.constants.push(("VIEW_GUEST_SAMPLES", packed(samples.guest_of)));
        if key.has_earlier_depth() {
            let source = include_str!("shaders/earlier_depth.wgsl");
            self.add_binding(source, "EARLIER_BINDING", BindingKind::SampledImage);
        } else {
            self.recipe.sources.push(NO_EARLIER_DEPTH);
        }
        let mut output = samples.output();
        match self.formats.format(storage) {
            format if storage.is_depth() => output.depth_format = format,
            format => {
                let write_mask = key.words().components(storage);
                output.colors[0] = ColorTarget { write_mask, ..ColorTarget::opaque(format) };
            }
        }
        Some(Recipe { kind: RecipeKind::Fragment { output, exports_stencil }, ..self.recipe })
    }

    fn resolve(mut self, key: CopyKey, conversion: Conversion) -> Option<Recipe> {
        let format = (key.sample_count() > 0).then(|| key.format().info())?;
        let number =
            if format.encoding == Encoding::Float { NumberFormat::Float } else { key.number() };
        self.recipe.name = "resolve";
        let comparison = match format.encoding {
            Encoding::Dxt3AAsBits => include_str!("shaders/resolve_compare.wgsl"),
            _ => NO_COMPARISON,
        };
        let mean = match (self.view.0, key.sample_count()) {
            (Storage::Gamma8, 2..) => include_str!("shaders/resolve_gamma.wgsl"),
            _ => PLAIN_MEAN,
        };
        self.recipe.sources.extend([TILING_WGSL, comparison, mean]);
        self.recipe.constants.extend([
            ("FIRST_SAMPLE", key.first_sample()),
            ("SAMPLE_COUNT", key.sample_count()),
            ("SWAP", key.swap().into()),
            ("BIASED", key.biased().into()),
            ("WIDTHS", u32::from_le_bytes(format.widths)),
            ("BYTES_A_TEXEL", format.block_bytes),
            ("BLOCK_SIDE", format.block_height),
            ("NUMBER", number.into_bits()),
            ("ENDIAN", key.endian().into_bits()),
            ("VOLUME", key.volume().into()),
        ]);
        let source = include_str!("shaders/resolve.wgsl");
        self.add_binding(source, "MEMORY_BINDING", BindingKind::StorageBuffer);
        if key.is_scaled() {
            let source = include_str!("shaders/resolve_scaled.wgsl");
            self.add_binding(source, "SCALED_BINDING", BindingKind::StorageBuffer);
        } else {
            self.recipe.sources.push(NOT_SCALED);
        }
        if conversion == Conversion::new() {
            self.recipe.sources.push(NO_TEXTURE);
        } else {
            let (sources, constants) =
                texel_writer(conversion, key.written_as(), self.recipe.bindings.len() as u32)?;
            self.recipe.sources.extend(sources);
            self.recipe.constants.extend(constants);
            self.recipe.bindings.push(BindingKind::StorageImage);
        }
        Some(self.recipe)
    }

    fn snapshot(mut self) -> Recipe {
        self.recipe.name = "snapshot";
        let source = include_str!("shaders/snapshot.wgsl");
        self.add_binding(source, "MEMORY_BINDING", BindingKind::StorageBuffer);
        self.recipe
    }
}
