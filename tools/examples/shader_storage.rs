//! Assembles shaders into a `.xsh`: `shader_storage OUT.xsh FILE.vs|FILE.ps...`

use std::error::Error;
use std::{env, fs};

use xenos_tools::assemble;
use xenos_tools::assembler::xsh_file;
use xenos_tools::prelude::ShaderStage;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let output = arguments.next().ok_or("usage: shader_storage OUT.xsh FILE.vs|FILE.ps...")?;
    let mut shaders = Vec::new();
    for path in arguments {
        let stage = if path.ends_with(".vs") { ShaderStage::Vertex } else { ShaderStage::Pixel };
        shaders.push((stage, assemble(&fs::read_to_string(path)?)?.words));
    }
    Ok(fs::write(output, xsh_file(&shaders))?)
}
