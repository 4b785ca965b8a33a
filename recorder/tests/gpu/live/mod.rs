//! The backend under a live guest.

mod capture;
mod fences;
mod guest;
mod machine;
mod saving;
mod scene;
mod shutdown;
mod traces;
