//! Replays, times and explains Xbox 360 GPU traces.

mod ab;
mod bench;
mod bisect;
mod demo;
mod disasm;
mod failure;
mod frames;
mod html;
mod image;
mod info;
mod kind;
mod midframe;
mod outline;
mod output;
mod play;
mod render;
mod report;
mod resolved;
mod session;
mod settings;
mod shaders;
mod statistics;
mod table;
mod target;
mod test;
mod textures;
#[cfg(feature = "tracy")]
mod tracy;
mod vertices;

use std::process::ExitCode;

use clap::Parser;

use crate::failure::Failure;

/// Replays, times and explains Xbox 360 GPU traces.
#[derive(Parser)]
#[command(name = "xenos-replay", version)]
#[command(after_help = "A TRACE is a .xtr or .xtr.zst file.\n\
    Exit status: 0 done, 1 a comparison or validation failed, 2 bad input or usage, 3 Vulkan failed.")]
enum Command {
    /// Draw a built-in scene
    Demo(demo::Args),
    /// Save a trace's picture
    Render(render::Args),
    /// Show a trace in a window
    Play(play::Args),
    /// Time a trace
    Bench(bench::Args),
    /// Find out whether one set of settings, or one build, is faster than another
    Ab(ab::Args),
    /// Compare every trace of a folder with its picture
    Test(test::Args),
    /// Run every case and benchmark on this GPU, and make a page to attach to a report
    Checkup(test::checkup::Args),
    /// Save the textures that a trace samples, or check a texture pack against them
    Textures(textures::Args),
    /// Make a page that shows where the frames went
    Report(report::Args),
    /// List a trace's frames, draws, resources or packets, or show one draw's state
    Info(info::Args),
    /// List one draw's vertices: what its vertex shader reads and exports
    Vertices(vertices::Args),
    /// Show shaders as microcode, IR or SPIR-V
    Disasm(disasm::Args),
    /// List what the driver's compiler made of each shader, or add a .xsh to a title's store
    Shaders(shaders::Args),
    /// Find the first draw at which two settings differ, or the draws that changed a pixel
    Bisect(bisect::Args),
    /// List what --set takes
    Settings(settings::Args),
}

fn main() -> ExitCode {
    #[cfg(feature = "tracy")]
    tracy::start();
    let result = match Command::parse() {
        Command::Demo(args) => demo::run(args),
        Command::Render(args) => render::run(args),
        Command::Play(args) => play::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Ab(args) => ab::run(args),
        Command::Test(args) => test::run(args),
        Command::Checkup(args) => test::checkup::run(args),
        Command::Textures(args) => textures::run(args),
        Command::Report(args) => report::run(args),
        Command::Info(args) => info::run(args),
        Command::Vertices(args) => vertices::run(args),
        Command::Disasm(args) => disasm::run(args),
        Command::Shaders(args) => shaders::run(args),
        Command::Bisect(args) => bisect::run(args),
        Command::Settings(args) => settings::run(args),
    };
    match result {
        Ok(()) | Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Err(failure) => {
            output::note(format!("error: {failure}"));
            failure.exit_code()
        }
    }
}
