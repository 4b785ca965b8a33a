//! The backend under a live guest.

mod fences;
mod guest;
mod machine;
mod shutdown;
mod traces;
