//! One draw or resolve, in brief.

use std::fmt::{self, Display};
use std::sync::Arc;

use xenos_emu_gpu::edram::{DEPTH_SLOT, Resolve, ResolveCopy, window_offset};
use xenos_emu_gpu::record::{self, Indices};
use xenos_emu_gpu::registers::{RbCopyControl, RegisterFile, VgtDrawInitiator};
use xenos_emu_gpu::texture::TextureFetch;
use xenos_emu_gpu::trace::Visit;
use xenos_emu_gpu::warnings::Warnings;
use xenos_recorder::inspect::{DrawPlan, ResolveDraw};
use xenos_shader_xlate::Shader;

use super::{LoadedShader, LoadedShaders};
use crate::target::{Region, view_name};

pub struct Draw {
    pub initiator: VgtDrawInitiator,
    pub indices: Indices,
    /// The shaders that it runs.
    pub programs: LoadedShaders,
    /// The textures that they sample.
    pub textures: Vec<TextureFetch>,
    /// What it may write of EDRAM, by slot. For a resolve, that is what it clears.
    pub written: Vec<Region>,
    /// Where the screen's first pixel lies in its targets. Predicated tiling moves it.
    pub window_offset: [i32; 2],
    pub is_resolve: bool,
    /// What a resolve reads, and what it makes of that; for several rectangles, their bounds.
    pub copy: Option<(Region, ResolveCopy)>,
}

impl Draw {
    fn bare(draw: &record::Draw, registers: &RegisterFile) -> Self {
        Self {
            initiator: draw.initiator,
            indices: draw.indices,
            programs: LoadedShaders::default(),
            textures: Vec::new(),
            written: Vec::new(),
            window_offset: window_offset(registers),
            is_resolve: false,
            copy: None,
        }
    }

    pub(super) fn new(
        record: &record::Draw,
        registers: &RegisterFile,
        loaded: &LoadedShaders,
    ) -> Self {
        let mut draw = Self { programs: loaded.clone(), ..Self::bare(record, registers) };
        let [vertex, pixel] = loaded.each_ref().map(|it| it.as_ref()?.shader.as_ref().ok());
        let Some(plan) = vertex.and_then(|vertex| DrawPlan::new(registers, vertex, pixel)) else {
            return draw;
        };
        draw.programs[1].take_if(|_| pixel.is_some() && !plan.runs_pixel_shader());
        for (slot, claim) in plan.written().into_iter().enumerate() {
            draw.written.extend(claim.map(|it| Region { slot, view: it.view, rect: it.area }));
        }
        let bindings = draw.shaders().flat_map(|shader| shader.textures());
        let words = bindings.map(|binding| registers.texture_fetch_words(binding.constant()));
        draw.textures = words.map(TextureFetch::from_words).collect();
        draw
    }

    pub(super) fn resolve(
        record: &record::Draw,
        visit: &Visit<'_>,
        loaded: &LoadedShaders,
        warnings: &Warnings,
    ) -> Self {
        let registers = &visit.state.registers;
        let mut draw = Self { is_resolve: true, ..Self::bare(record, registers) };
        let shader = loaded[0].as_ref().and_then(|it| it.shader.as_deref().ok());
        let (batch, memory) = (visit.batch, visit.memory);
        if let Some(Resolve { rect, copy, clears: [depth, color] }) =
            (ResolveDraw { draw: record, batch, registers, memory, shader }).enclosing(warnings)
        {
            let slot = DEPTH_SLOT.min(registers.get::<RbCopyControl>().copy_src_select() as usize);
            for (slot, clear) in [(slot, color), (DEPTH_SLOT, depth)] {
                draw.written.extend(clear.map(|clear| Region { slot, view: clear.view, rect }));
            }
            draw.copy = copy.map(|copy| (Region { slot, view: copy.source, rect }, copy));
        }
        draw
    }

    pub fn programs(&self) -> impl Iterator<Item = &Arc<LoadedShader>> {
        self.programs.iter().flatten()
    }

    /// Those of its shaders that parse.
    pub fn shaders(&self) -> impl Iterator<Item = &Arc<Shader>> {
        self.programs().flat_map(|program| &program.shader)
    }

    /// `Resolve`, or the primitive type.
    pub fn kind(&self) -> String {
        if self.is_resolve { "Resolve".into() } else { format!("{:?}", self.initiator.prim_type()) }
    }
}

impl Display for Draw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.kind())?;
        if !self.is_resolve {
            write!(f, " of {}", self.initiator.num_indices())?;
        } else if let Some((source, ResolveCopy { destination: to, .. })) = &self.copy {
            let (source, format) = (view_name(source.view), to.format.name());
            write!(f, " of {source} to {format} at {:#010X}", to.base)?;
        }
        if self.is_resolve && !self.written.is_empty() {
            f.write_str(", with a clear")?;
        }
        self.programs().try_for_each(|it| write!(f, ", {} shader {}", it.stage_name(), it.name()))
    }
}
