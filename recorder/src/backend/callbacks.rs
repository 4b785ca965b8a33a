//! Knowing that a thread is inside a callback, where it must not wait for the backend.

use std::cell::Cell;

use crate::{Error, Result};

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// A host's code runs on this thread only in callbacks.
pub(super) fn mark_backend_thread() {
    IS_INSIDE.set(true);
}

/// Makes a callback on a thread that may be the host's.
pub(super) fn call(callback: impl FnOnce()) {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_INSIDE.set(self.0);
        }
    }
    let _restore = Restore(IS_INSIDE.replace(true));
    callback();
}

/// Fails on a thread that is inside a callback.
pub fn check_may_block() -> Result<()> {
    if IS_INSIDE.get() {
        return Err(Error::input("this call waits for the backend, so a callback cannot make it"));
    }
    Ok(())
}
