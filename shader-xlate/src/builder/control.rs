//! Variables, and the structured control flow at whose joins they become phis.

use std::marker::PhantomData;

use super::value::Argument;
use super::{Bool, Builder, Parts, Scalar, Value};
use crate::ir::{Id, Op, Type};

/// The state of a [`Variable`].
#[derive(Clone, Copy)]
pub(super) struct Local {
    value: Id,
    /// A constant that a branch has shown it to be, until the branch ends.
    assumed: Option<Id>,
}

/// A mutable scalar.
#[derive(Clone, Copy)]
pub struct Variable<'b, T> {
    builder: &'b Builder,
    index: usize,
    kind: PhantomData<T>,
}

impl<'b, T: Scalar> Variable<'b, T> {
    /// The present value.
    pub fn get(self) -> Value<'b, T> {
        let Local { value, assumed } = self.builder.0.borrow().locals[self.index];
        Value::new(self.builder, assumed.unwrap_or(value))
    }

    /// Replaces the value.
    pub fn set(self, value: impl Argument<'b, T>) {
        let value = value.value(self.builder).id;
        self.builder.0.borrow_mut().locals[self.index] = Local { value, assumed: None };
    }

    /// Replaces the value where `guard` holds.
    pub fn set_if(self, guard: Bool<'b>, value: impl Argument<'b, T>) {
        if guard.known() != Some(0) {
            self.set(guard.select(value, self.get()));
        }
    }

    /// Notes the value that a branch has just shown it to have.
    pub fn assume(self, value: T) {
        let id = self.builder.constant(value).id;
        self.builder.0.borrow_mut().locals[self.index].assumed = Some(id);
    }
}

impl Parts {
    /// Goes back to the variables as they were, and gives them as they are. Those that were made
    /// since keep their places.
    fn restore(&mut self, before: &[Local]) -> Vec<Local> {
        let after = self.locals[..before.len()].to_vec();
        self.locals[..before.len()].copy_from_slice(before);
        after
    }

    /// Zeroes the variables that a branch has made, since a later loop would carry their values.
    fn forget_from(&mut self, first: usize) {
        for local in &mut self.locals[first..] {
            let value = self.function.constant(self.function[local.value].kind, 0);
            *local = Local { value, assumed: None };
        }
    }

    /// Gives each variable that either path has changed the value that `op` chooses.
    fn join(&mut self, op: Op, condition: Option<Id>, [first, second]: [&[Local]; 2]) {
        for (local, (a, b)) in self.locals.iter_mut().zip(first.iter().zip(second)) {
            let mut value = a.value;
            if a.value != b.value {
                let args = Vec::from_iter(condition.into_iter().chain([a.value, b.value]));
                value = self.function.push(op, self.function[a.value].kind, &args);
            }
            if value != local.value {
                *local = Local { value, assumed: None };
            }
        }
    }
}

impl Builder {
    /// A new variable.
    pub fn variable<'b, T: Scalar>(&'b self, initial: impl Argument<'b, T>) -> Variable<'b, T> {
        let value = initial.value(self).id;
        let locals = &mut self.0.borrow_mut().locals;
        locals.push(Local { value, assumed: None });
        Variable { builder: self, index: locals.len() - 1, kind: PhantomData }
    }

    /// `if condition { then }`
    pub fn when(&self, condition: Bool, then: impl FnOnce()) {
        self.branch(condition, then, || ());
    }

    /// `if condition { then } else { otherwise }`
    pub fn branch(&self, condition: Bool, then: impl FnOnce(), otherwise: impl FnOnce()) {
        match condition.known() {
            _ if self.is_full() => {}
            Some(0) => otherwise(),
            Some(_) => then(),
            None => {
                let before = self.0.borrow().locals.clone();
                self.push(Op::If, Type::Void, &[condition.id]);
                let first = self.arm(&before, then);
                self.0.borrow_mut().forget_from(before.len());
                self.push(Op::Else, Type::Void, &[]);
                let second = self.arm(&before, otherwise);
                self.push(Op::EndIf, Type::Void, &[]);
                let mut parts = self.0.borrow_mut();
                parts.join(Op::Phi, None, [&first, &second]);
                parts.forget_from(before.len());
            }
        }
    }

    /// Runs `body` in any case, then undoes its changes to variables unless `keep` holds.
    pub fn tentatively(&self, keep: Bool, body: impl FnOnce()) {
        let before = self.0.borrow().locals.clone();
        let after = self.arm(&before, body);
        self.0.borrow_mut().join(Op::Select, Some(keep.id), [&after, &before]);
    }

    /// What `body` would make of the variables.
    fn arm(&self, before: &[Local], body: impl FnOnce()) -> Vec<Local> {
        body();
        self.0.borrow_mut().restore(before)
    }

    /// Ends the pixel where `condition` holds.
    pub fn kill_when(&self, condition: Bool) {
        if condition.known() != Some(0) {
            self.push(Op::KillIf, Type::Void, &[condition.id]);
        }
    }

    /// Runs `body` once, and again while the condition that it returns holds.
    pub fn repeat<'b>(&'b self, body: impl FnOnce() -> Bool<'b>) {
        if self.is_full() {
            return;
        }
        let before = self.0.borrow().locals.clone();
        let start = self.push(Op::Loop, Type::Void, &[]);
        let phis = Vec::from_iter(before.iter().enumerate().map(|(index, local)| {
            let Parts { function, locals, .. } = &mut *self.0.borrow_mut();
            let value = function.push(Op::LoopPhi, function[local.value].kind, &[local.value; 2]);
            locals[index] = Local { value, assumed: None };
            value
        }));
        let again = body().id;
        self.push(Op::EndLoop, Type::Void, &[]);
        let Parts { function, locals, .. } = &mut *self.0.borrow_mut();
        function[start].args.push(again);
        for ((local, phi), before) in locals.iter_mut().zip(phis).zip(before) {
            match local.value == phi {
                true => *local = before,
                false => function[phi].args[1] = local.value,
            }
        }
    }
}
