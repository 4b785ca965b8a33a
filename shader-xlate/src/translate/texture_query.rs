//! The instructions that ask how a texture would be sampled.

use rspirv::spirv::{Capability, Op};

use super::machine::Vector;
use super::texture::Access;
use crate::builder::{Float, ids};
use crate::ir::Effect;
use crate::microcode::{Dimension, Lanes};

impl<'b> Access<'b> {
    /// The level that the sampler would read, and the level of detail before its limits.
    pub fn levels(&self) -> [Float<'b>; 2] {
        let builder = self.builder;
        builder.require(Capability::ImageQuery);
        let operands = ids([self.sampled_image(), builder.join(&self.position())]);
        builder.lanes(Effect::Quad, Op::ImageQueryLod, operands)
    }

    fn axes(&self) -> usize {
        match self.fetch.dimension {
            _ if self.variant.one_row() => 1,
            Dimension::Three => 3,
            _ => 2,
        }
    }

    /// The weights of the later texel along each axis of the base level, and of the later level.
    pub fn weights(&self, has_neighbours: bool) -> Vector<'b> {
        let mut weights = [self.builder.constant(0.0); 4];
        for (axis, weight) in weights.iter_mut().enumerate().take(self.axes()) {
            *weight = (self.texels(axis) - 0.5).fract();
        }
        if has_neighbours && self.fetch.takes_derivatives() {
            weights[3] = self.levels()[0].fract();
        }
        weights
    }

    /// How much of a sample of the base level is border colour. A cube has no border.
    pub fn border_fraction(&self) -> Float<'b> {
        let one = self.builder.constant(1.0);
        let axes = if self.fetch.dimension == Dimension::Cube { 0 } else { self.axes() };
        let bordered = Lanes(self.variant.border_query().axes()).iter().filter(|&axis| axis < axes);
        let inside = bordered.map(|axis| {
            let (centre, end) = (self.builder.constant(0.5), self.size(axis));
            let texels = self.limit(axis, self.texels(axis), centre, end);
            let depth = texels.min(end - texels);
            if self.variant.border_query().linear() {
                (depth + 0.5).saturate()
            } else {
                depth.gt(0.0).float()
            }
        });
        one - inside.fold(one, |share, along| along * share)
    }
}
