//! From a recipe to a pipeline, through naga.

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};
use xenos_submitter::{
    BindingKind, GraphicsDesc, OutputDesc, PipelineCache, PipelinePromise, ShaderCode,
};

use super::prune::prune;
use crate::{Error, ErrorKind, Result};

/// How to build a helper. Its entry point is `main`.
pub(crate) struct Recipe {
    pub name: &'static str,
    pub sources: Vec<&'static str>,
    /// Each becomes a WGSL `const` of type `u32`.
    pub constants: Vec<(&'static str, u32)>,
    pub bindings: Vec<BindingKind>,
    pub kind: RecipeKind,
}

pub(crate) enum RecipeKind {
    Compute,
    /// Runs over a rectangle of one target, for each sample if it reads `sample_index`.
    Fragment {
        output: OutputDesc,
        /// Whether the `u32` output at location 0 is the stencil reference.
        exports_stencil: bool,
    },
}

impl Recipe {
    pub(crate) fn build(&self, promise: &PipelinePromise, cache: &PipelineCache) -> Result<()> {
        let blame = |cause| Error::new(ErrorKind::Internal, format!("{}: {cause}", self.name));
        let constants =
            self.constants.iter().map(|(name, value)| format!("const {name}: u32 = {value}u;\n"));
        let source = constants.collect::<String>() + &self.sources.join("\n");
        let mut words = compile(&source).map_err(blame)?;

        let RecipeKind::Fragment { output, exports_stencil } = self.kind else {
            // SAFETY: naga has validated it, and the layout was made from the same recipe.
            let code = unsafe { ShaderCode::new(&words) };
            return Ok(promise.build_compute(cache, self.name, code)?);
        };
        if exports_stencil {
            words = export_stencil(&words).ok_or("no output to export".into()).map_err(blame)?;
        }
        let cover = compile(include_str!("cover.wgsl")).map_err(blame)?;
        // SAFETY: as above, and a recipe exports stencil only where the device can.
        let (vertex, fragment) = unsafe { (ShaderCode::new(&cover), ShaderCode::new(&words)) };
        Ok(promise.build_graphics(
            cache,
            self.name,
            &GraphicsDesc::new(vertex, fragment, output),
        )?)
    }
}

fn compile(source: &str) -> Result<Vec<u32>, String> {
    let _span = tracing::trace_span!("compile a helper").entered();
    let mut module = naga::front::wgsl::parse_str(source).map_err(|e| e.emit_to_string(source))?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let mut validate =
        |module: &_| validator.validate(module).map_err(|it| it.emit_to_string(source));
    validate(&module)?;
    prune(&mut module);
    let info = validate(&module)?;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        force_loop_bounding: false,
        ..spv::Options::default()
    };
    spv::write_vec(&module, &info, &options, None).map_err(|error| error.to_string())
}

/// WGSL has no stencil export, so the one output that has a location becomes it.
fn export_stencil(words: &[u32]) -> Option<Vec<u32>> {
    let mut module = rspirv::dr::load_words(words).ok()?;
    let outputs: Vec<Operand> = (module.types_global_values.iter())
        .filter(|it| it.class.opcode == Op::Variable)
        .filter(|it| it.operands[0] == Operand::StorageClass(StorageClass::Output))
        .filter_map(|it| it.result_id.map(Operand::IdRef))
        .collect();
    let location = module.annotations.iter_mut().find(|it| {
        it.operands[1] == Operand::Decoration(Decoration::Location)
            && outputs.contains(&it.operands[0])
    })?;
    location.operands[1] = Operand::Decoration(Decoration::BuiltIn);
    location.operands[2] = Operand::BuiltIn(BuiltIn::FragStencilRefEXT);

    let entry = module.entry_points.first()?.operands[1].id_ref_any()?;
    let mut builder = Builder::new_from_module(module);
    builder.capability(Capability::StencilExportEXT);
    builder.extension("SPV_EXT_shader_stencil_export");
    builder.execution_mode(entry, ExecutionMode::StencilRefReplacingEXT, []);
    Some(builder.module().assemble())
}
