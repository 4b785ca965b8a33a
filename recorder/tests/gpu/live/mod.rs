//! The backend under a live guest.

mod capture;
mod cpu_writes;
mod direct3d;
mod extents;
mod fences;
mod guest;
mod late_pipelines;
mod machine;
mod observer;
mod queries;
mod readback;
mod saving;
mod scene;
mod shutdown;
mod stalls;
mod traces;
mod uploads;
mod visibility;
mod watch;
