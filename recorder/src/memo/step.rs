//! The steps of a draw, each of which runs only when something that it reads has changed.

use std::convert::Infallible;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use xenos_emu_gpu::registers::{Group, Groups};

use super::{HasMemos, MemoControl, MemoKind};

/// What a step can read besides registers: a fact of the draw, or an earlier step's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    /// The loaded shaders, the primitive type, and whether samples are being counted.
    Request,
    LoadedVertexShader,
    /// The one that runs, which may be a depth-only form.
    VertexShader,
    /// The one that runs, if any does.
    PixelShader,
    /// What the shaders do besides shading, and whether samples are being counted.
    SideEffects,
    PrimitiveType,
    /// Whether the primitive has a front and a back.
    Faces,
    /// The class of the host's primitive, and how the vertex shader expands it.
    HostPrimitive,
    /// The pixels that the draw may touch.
    Area,
    /// The last draw's rendering has ended, or its targets have lost tiles.
    RenderingLost,
    /// Pipelines may have been evicted.
    PipelineCache,
    /// Every block of constants has been left behind.
    ConstantWindow,
    /// The views and samplers of either stage.
    Textures,
    VertexTextureVariants,
    PixelTextureVariants,
    VertexTextureParameters,
    PixelTextureParameters,

    Outputs,
    Viewport,
    Plan,
    Rendering,
    DynamicState,
    SystemConstants,
    PipelineState,
    Pipeline,
    HostState,
}

/// A set of register groups and other inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Inputs(u64);

impl Inputs {
    pub const ALL: Self = Self(u64::MAX);

    pub const fn of(groups: &[Group], mut others: &[Input]) -> Self {
        let mut bits = Groups::of(groups).bits() as u64;
        while let [input, rest @ ..] = others {
            (bits, others) = (bits | 1 << (u32::BITS + *input as u32), rest);
        }
        Self(bits)
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    pub fn intersects(self, other: impl Into<Self>) -> bool {
        self.0 & other.into().0 != 0
    }
}

impl From<Input> for Inputs {
    #[inline(always)]
    fn from(input: Input) -> Self {
        Self::of(&[], &[input])
    }
}

impl From<Groups> for Inputs {
    #[inline(always)]
    fn from(groups: Groups) -> Self {
        Self(groups.bits().into())
    }
}

/// Inputs in memory, only ever loaded and stored whole. The compiler would otherwise set a bit with
/// a narrow store, and the next test would wait until every earlier store had reached the cache.
pub(super) struct ChangedInputs(AtomicU64);

impl ChangedInputs {
    pub fn all() -> Self {
        Self(Inputs::ALL.0.into())
    }

    #[inline(always)]
    fn get(&self) -> Inputs {
        Inputs(self.0.load(Relaxed))
    }

    #[inline(always)]
    fn set(&mut self, inputs: Inputs) {
        self.0.store(inputs.0, Relaxed);
    }
}

impl MemoControl {
    #[inline(always)]
    pub fn mark(&mut self, inputs: impl Into<Inputs>) {
        self.changed.set(self.changed.get().with(inputs.into()));
    }

    /// Stores the present value of `input` in `last`, and marks it if that changes anything.
    #[inline(always)]
    pub fn observe<V: PartialEq>(&mut self, input: Input, last: &mut V, value: V) -> bool {
        let differs = *last != value;
        if differs {
            *last = value;
            self.mark(input);
        }
        differs
    }

    #[inline(always)]
    pub fn has_changed(&self, inputs: impl Into<Inputs>) -> bool {
        self.changed.get().intersects(inputs)
    }

    /// For when every step has run: what had changed for this draw, which is then up to date.
    #[inline(always)]
    pub fn take_changes(&mut self) -> Inputs {
        let changed = self.changed.get();
        self.changed.set(Inputs::default());
        changed
    }
}

/// Derives one value for a draw. Every step must run for every draw that is recorded, or from
/// inside a step that reads all that it does.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub memo: MemoKind,
    /// Everything that can change its value.
    pub reads: Inputs,
    /// What later steps call its value.
    pub result: Input,
}

impl Step {
    /// Brings `value` up to date.
    #[inline(always)]
    pub fn run<V: PartialEq>(
        self,
        memos: &mut MemoControl,
        value: &mut V,
        derive: impl FnOnce() -> V,
    ) {
        let Ok(()) = self.try_run(
            memos,
            value,
            #[inline(always)]
            |_| Ok::<_, Infallible>(derive()),
        );
    }

    /// The same for a derivation that can fail, or that works on `context`.
    #[inline(always)]
    pub fn try_run<C: HasMemos, V: PartialEq, E>(
        self,
        context: &mut C,
        value: &mut V,
        derive: impl FnOnce(&mut C) -> Result<V, E>,
    ) -> Result<(), E> {
        let holds = !context.memos().has_changed(self.reads);
        self.memo.refresh(
            context,
            holds,
            #[inline(always)]
            |context| {
                let derived = derive(context)?;
                Ok(context.memos().observe(self.result, value, derived))
            },
        )
    }
}
