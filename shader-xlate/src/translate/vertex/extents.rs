//! Widens the bounds of the draw to hold a vertex.

use std::mem::offset_of;

use rspirv::spirv::{MemorySemantics, Op, Scope, StorageClass};

use super::VertexEmitter;
use crate::abi::{DrawParameters, ExtentSlot, SHARED_SET};
use crate::builder::{Bool, Float, ids};
use crate::ir::Effect;
use crate::translate::interface::{descriptor, element, words_type};

impl<'b> VertexEmitter<'b> {
    /// `position` is in the host's clip space.
    pub(super) fn measure(&self, position: &[Float<'b>], is_dropped: Bool<'b>) {
        let (builder, class) = (self.builder, StorageClass::StorageBuffer);
        let binding = ExtentSlot::binding(self.key.features);
        let slots = descriptor(builder, class, words_type(builder), SHARED_SET, binding);
        let slot = self.resources.parameter(offset_of!(DrawParameters, index_source))
            >> ExtentSlot::NUMBER_SHIFT;
        let word = builder.vector_type::<u32>(1);
        let scope = builder.constant(Scope::Device as u32).id();
        let relaxed = builder.constant(MemorySemantics::RELAXED.bits()).id();
        builder.when(slot.ne(0) & !is_dropped, || {
            let [x, y] = [0, 1].map(|axis| (position[axis] / position[3]).clamp(-1.0, 1.0));
            for (n, reach) in (0u32..).zip([-x, x, -y, y]) {
                // An edge that passes the eye can leave the viewport anywhere.
                let reach: Float = position[3].gt(0.0).select(reach, 1.0);
                let fixed =
                    ((reach * ExtentSlot::UNIT).round_even() + ExtentSlot::CENTRE).truncated();
                let pointer = element(builder, class, slots, word, slot * 4 + n);
                let place = [pointer, scope, relaxed];
                // Few vertices widen the bounds, and the others need not queue up for them.
                let [known] = builder.lanes::<u32, 1>(Effect::Read, Op::AtomicLoad, ids(place));
                builder.when(known.lt(fixed), || {
                    let operands = ids(place.into_iter().chain([fixed.id()]));
                    builder.effect(Op::AtomicUMax, Some(word), operands);
                });
            }
        });
    }
}
