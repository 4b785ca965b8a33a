//! Variables, and the structured control flow that decides when they must live in memory.

use std::marker::PhantomData;

use rspirv::spirv::{LoopControl, Op, SelectionControl, Word};

use super::value::Argument;
use super::{Bool, Builder, Parts, Scalar, Value, ids};

/// The state of a [`Variable`].
pub(super) struct Local {
    pub pointer: Word,
    pub kind: Word,
    /// The value, where it is the same on every path to here.
    value: Option<Word>,
    /// Whether `value` has yet to be stored.
    unsaved: bool,
}

/// A mutable scalar. It is loaded and stored only around control flow.
#[derive(Clone, Copy)]
pub struct Variable<'b, T> {
    builder: &'b Builder,
    index: usize,
    kind: PhantomData<T>,
}

impl<'b, T: Scalar> Variable<'b, T> {
    /// The present value.
    pub fn get(self) -> Value<'b, T> {
        Value::new(self.builder, self.builder.0.borrow_mut().get(self.index))
    }

    /// Replaces the value.
    pub fn set(self, value: impl Argument<'b, T>) {
        let id = value.value(self.builder).id();
        self.builder.0.borrow_mut().set(self.index, id);
    }

    /// Replaces the value where `guard` holds.
    pub fn set_if(self, guard: Bool<'b>, value: impl Argument<'b, T>) {
        match guard.known() {
            Some(0) => {}
            Some(_) => self.set(value),
            None => self.set(guard.select(value, self.get())),
        }
    }

    /// Notes the value that a branch has just shown it to have.
    pub fn assume(self, value: T) {
        let id = self.builder.constant(value).id();
        self.builder.0.borrow_mut().locals[self.index].value = Some(id);
    }
}

impl Parts {
    fn get(&mut self, index: usize) -> Word {
        let Local { pointer, kind, value, .. } = self.locals[index];
        value.unwrap_or_else(|| {
            let id = self.id();
            self.push(Op::Load, Some(kind), Some(id), ids([pointer]));
            *self.locals[index].value.insert(id)
        })
    }

    fn set(&mut self, index: usize, id: Word) {
        if self.locals[index].value.replace(id) != Some(id) {
            self.locals[index].unsaved = true;
            self.writes.push(index);
        }
    }

    fn save_locals(&mut self) {
        for index in 0..self.locals.len() {
            let local = &mut self.locals[index];
            if let (true, Some(value)) = (std::mem::take(&mut local.unsaved), local.value) {
                let operands = ids([local.pointer, value]);
                self.push(Op::Store, None, None, operands);
            }
        }
    }

    /// The locals that have been set since `writes` had this length.
    fn written_since(&self, mark: usize) -> Vec<usize> {
        let mut written = self.writes[mark..].to_vec();
        written.sort_unstable();
        written.dedup();
        written
    }
}

impl Builder {
    /// A new variable.
    pub fn variable<'b, T: Scalar>(&'b self, initial: impl Argument<'b, T>) -> Variable<'b, T> {
        let (kind, value) = (self.vector_type::<T>(1), Some(initial.value(self).id()));
        let mut parts = self.0.borrow_mut();
        let pointer = parts.id();
        parts.locals.push(Local { pointer, kind, value, unsaved: true });
        Variable { builder: self, index: parts.locals.len() - 1, kind: PhantomData }
    }

    /// `if condition { then }`
    pub fn when(&self, condition: Bool, then: impl FnOnce()) {
        self.branch(condition, then, || ());
    }

    /// `if condition { then } else { otherwise }`
    pub fn branch(&self, condition: Bool, then: impl FnOnce(), otherwise: impl FnOnce()) {
        match condition.known() {
            Some(0) => otherwise(),
            Some(_) => then(),
            None => self.construct(|merge| {
                let [yes, no] = self.selection(condition, merge);
                self.block(yes, merge, then);
                self.block(no, merge, otherwise);
            }),
        }
    }

    /// Ends the pixel where `condition` holds.
    pub fn kill_when(&self, condition: Bool) {
        if condition.known() != Some(0) {
            self.construct(|merge| {
                let [yes, no] = self.selection(condition, merge);
                self.label(yes);
                self.effect(Op::Kill, None, Vec::new());
                self.block(no, merge, || ());
            });
        }
    }

    /// Runs `body` once, and again while the condition that it returns holds.
    pub fn repeat<'b>(&'b self, body: impl FnOnce() -> Bool<'b>) {
        self.construct(|merge| {
            let [header, start, latch] = self.labels();
            self.effect(Op::Branch, None, ids([header]));
            self.label(header);
            let mut operands = ids([merge, latch]);
            operands.push(LoopControl::NONE.into());
            self.effect(Op::LoopMerge, None, operands);
            self.effect(Op::Branch, None, ids([start]));
            let mut again = 0;
            self.block(start, latch, || {
                self.0.borrow_mut().locals.iter_mut().for_each(|local| local.value = None);
                again = body().id();
            });
            self.label(latch);
            self.effect(Op::BranchConditional, None, ids([again, header, merge]));
        });
    }

    /// Runs `body` in any case, then undoes its changes to variables unless `keep` holds.
    pub fn tentatively(&self, keep: Bool, body: impl FnOnce()) {
        let (before, mark) = {
            let mut parts = self.0.borrow_mut();
            let before: Vec<Word> = (0..parts.locals.len()).map(|index| parts.get(index)).collect();
            (before, parts.writes.len())
        };
        body();
        let written = self.0.borrow().written_since(mark);
        for index in written.into_iter().filter(|&index| index < before.len()) {
            let after = self.0.borrow_mut().get(index);
            let kind = self.0.borrow().locals[index].kind;
            let chosen = self.compute(Op::Select, kind, ids([keep.id(), after, before[index]]));
            self.0.borrow_mut().set(index, chosen);
        }
    }

    /// Emits blocks that all lead to the label which `blocks` is given.
    fn construct(&self, blocks: impl FnOnce(Word)) {
        let [merge] = self.labels();
        self.0.borrow_mut().save_locals();
        let mark = self.0.borrow().writes.len();
        blocks(merge);
        self.label(merge);
        let mut parts = self.0.borrow_mut();
        for index in parts.written_since(mark) {
            parts.locals[index].value = None;
        }
    }

    fn selection(&self, condition: Bool, merge: Word) -> [Word; 2] {
        let [yes, no] = self.labels();
        let mut operands = ids([merge]);
        operands.push(SelectionControl::NONE.into());
        self.effect(Op::SelectionMerge, None, operands);
        self.effect(Op::BranchConditional, None, ids([condition.id(), yes, no]));
        [yes, no]
    }

    /// Emits code from `label` to `next`, and forgets the values that it computed.
    fn block(&self, label: Word, next: Word, body: impl FnOnce()) {
        let (known, available) = {
            let parts = self.0.borrow();
            let known: Vec<_> = parts.locals.iter().map(|local| local.value).collect();
            (known, parts.available_order.len())
        };
        self.label(label);
        body();
        let mut parts = self.0.borrow_mut();
        parts.save_locals();
        parts.push(Op::Branch, None, None, ids([next]));
        for (index, local) in parts.locals.iter_mut().enumerate() {
            local.value = known.get(index).copied().flatten();
        }
        for expression in parts.available_order.split_off(available) {
            parts.available.remove(&expression);
        }
    }

    fn labels<const N: usize>(&self) -> [Word; N] {
        std::array::from_fn(|_| self.0.borrow_mut().id())
    }

    fn label(&self, label: Word) {
        self.0.borrow_mut().push(Op::Label, None, Some(label), Vec::new());
    }
}
