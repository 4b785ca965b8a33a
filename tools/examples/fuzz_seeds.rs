//! Writes valid inputs for the fuzzers to start from, into the folder that `tools/fuzz.sh` names.

use std::path::PathBuf;
use std::{env, fs, io};

use xenos_tools::prelude::*;
use xenos_tools::random_program::random_program;
use xenos_tools::stream::big_endian;

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).expect("a folder"));
    let stream = xenos_tools::busy_frame(3).take_stream();
    fs::write(folder.join("trace/busy"), stream.to_trace())?;
    for (n, step) in stream.steps.iter().enumerate() {
        if let Step::Packet(words) = step {
            fs::write(folder.join(format!("packets/{n}")), big_endian(words))?;
        }
    }
    let programs = (0..12).map(|seed| random_program(seed, "alloc colors; mov oC0, r1"));
    for (n, text) in programs.chain([QUAD_VS.into(), TEXTURE_PS.into()]).enumerate() {
        let words = xenos_tools::assemble(&text).map_err(io::Error::other)?.words;
        fs::write(folder.join(format!("microcode/{n}")), bytemuck::cast_slice(&words))?;
    }
    // The body of a state in which every list is empty, but for the gamma ramps' 640 words.
    let body = [&[0; 5][..], &[640], &[0; 654]].concat();
    fs::write(folder.join("save_state/empty"), bytemuck::cast_slice::<u32, u8>(&body))
}
