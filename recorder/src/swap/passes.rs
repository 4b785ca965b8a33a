//! The helper passes between the front buffer and the window.

use bytemuck::{Pod, Zeroable};
use xenos_submitter::BindingKind::{SampledImage, StorageBuffer, StorageImage};

use crate::helpers::{HelperContext, HelperKey, HelperKind, Recipe, RecipeKind};

/// Stores hold these numbers: never change or reuse one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SwapPass {
    TableRamp = 0,
    PiecewiseRamp = 1,
    Easu = 2,
    Rcas = 3,
    Cas = 4,
}

impl SwapPass {
    const ALL: [Self; 5] =
        [Self::TableRamp, Self::PiecewiseRamp, Self::Easu, Self::Rcas, Self::Cas];

    pub fn key(self) -> SwapKey {
        SwapKey(self as u32)
    }
}

/// The number of a [`SwapPass`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SwapKey(u32);

impl HelperKey for SwapKey {
    const KIND: HelperKind = HelperKind::Gamma;

    fn recipe(self, _: &HelperContext<'_>) -> Option<Recipe> {
        let filter = |name, sources: &[&'static str]| Recipe {
            name,
            sources: [&[include_str!("filter.wgsl")], sources].concat(),
            constants: Vec::new(),
            bindings: vec![StorageImage, StorageImage],
            kind: RecipeKind::Compute,
        };
        let neighbours = include_str!("neighbours.wgsl");
        Some(match *SwapPass::ALL.get(self.0 as usize)? {
            pass @ (SwapPass::TableRamp | SwapPass::PiecewiseRamp) => Recipe {
                name: "gamma ramp",
                sources: vec![include_str!("gamma.wgsl")],
                constants: vec![("PIECEWISE", (pass == SwapPass::PiecewiseRamp).into())],
                bindings: vec![SampledImage, StorageBuffer, StorageImage],
                kind: RecipeKind::Compute,
            },
            SwapPass::Easu => filter("FSR upscaling", &[include_str!("easu.wgsl")]),
            SwapPass::Rcas => filter("FSR sharpening", &[neighbours, include_str!("rcas.wgsl")]),
            SwapPass::Cas => filter("adaptive sharpening", &[neighbours, include_str!("cas.wgsl")]),
        })
    }
}
