//! Each command, through the binary. All are modules of one test binary, to keep linking short.

mod common;
mod corpus;
mod draw_data;
mod inspecting;
mod live;
mod measuring;
mod rendering;
mod shaders;
mod testing;
mod textures;
