//! Runs the binary in a folder of its own.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
pub use xenos_tools::prelude::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_xenos-replay");
pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];

pub struct Sandbox(TempDir);

/// What a run printed.
#[derive(Debug)]
pub struct Printed {
    pub out: String,
    pub err: String,
}

pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<[u8; 3]>,
}

/// A black 64x32 screen with a 16x16 square in its corner: one frame for each colour.
pub fn squares(colors: &[[u8; 3]]) -> Vec<u8> {
    let mut guest = Guest::new(64, 32);
    for color in colors {
        let [r, g, b] = color.map(|level| f32::from(level) / 255.0);
        guest.clear(0xFF00_0000, FAR);
        guest.fill([0, 0, 16, 16], [r, g, b, 1.0]);
        guest.present();
    }
    guest.stream().to_trace()
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With `two.xtr`: a red square, and then a green one.
    pub fn with_trace() -> Self {
        let sandbox = Self::new();
        sandbox.write("two.xtr", squares(&[RED, GREEN]));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The binary with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    /// Runs the binary, which must exit with `status`.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> Printed {
        expect(&mut self.command(arguments), status)
    }

    /// Runs the binary, which must succeed and print JSON.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(arguments, 0).out).unwrap()
    }

    pub fn picture(&self, name: &str) -> Picture {
        let file = BufReader::new(File::open(self.path(name)).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let info = reader.next_frame(&mut bytes).unwrap();
        let pixels = bytes.chunks(info.color_type.samples()).map(|p| [p[0], p[1], p[2]]).collect();
        Picture { width: info.width, height: info.height, pixels }
    }
}

#[track_caller]
pub fn expect(command: &mut Command, status: i32) -> Printed {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let printed = Printed { out, err };
    assert_eq!(output.status.code(), Some(status), "{command:?}: {printed:#?}");
    printed
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

impl Picture {
    pub fn at(&self, x: u32, y: u32) -> [u8; 3] {
        self.pixels[(y * self.width + x) as usize]
    }
}
