//! Renders a guest's stream and reads the outcome.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use std::{env, mem, thread};

use xenos_recorder::CacheProgress;
pub use xenos_recorder::{Backend, FrameStats, Host, LogLevel, Options, Settings, Trace};
pub use xenos_tools::prelude::*;

/// A host that keeps what it is told. When it drops, any validation message fails the test.
#[derive(Default)]
pub struct Witness {
    pub warnings: Mutex<Vec<String>>,
    pub frames: Mutex<Vec<FrameStats>>,
    pub validation: Mutex<Vec<String>>,
}

impl Host for Witness {
    fn log(&self, level: LogLevel, message: &str) {
        match level {
            LogLevel::Validation => self.validation.lock().unwrap().push(message.into()),
            _ => self.warnings.lock().unwrap().push(message.into()),
        }
    }

    fn frame_completed(&self, stats: &FrameStats) {
        self.frames.lock().unwrap().push(stats.clone());
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        let messages = self.validation.get_mut().unwrap();
        assert!(messages.is_empty() || thread::panicking(), "validation: {messages:#?}");
    }
}

/// The defaults, changed by each `KEY=VALUE`.
pub fn settings(changes: &[&str]) -> Settings {
    let mut settings = Settings::default();
    for change in changes {
        let (key, value) = change.split_once('=').expect("KEY=VALUE");
        settings.set(key, value).unwrap();
    }
    settings
}

/// The defaults, with validation if the environment asks for it.
pub fn options() -> Options {
    let mut options = Options::default();
    options.validate = env::var_os("XENOS_VALIDATE").is_some_and(|value| value == "1");
    options
}

/// Whether the device can run `edram=interlock`. One that cannot must say what it lacks.
pub fn has_interlock() -> bool {
    static HAS_IT: LazyLock<bool> = LazyLock::new(|| {
        let host = Arc::new(Witness::default());
        let refusal = Backend::headless(&settings(&["edram=interlock"]), &options(), host).err();
        let message = refusal.map(|error| error.to_string());
        message
            .inspect(|it| assert!(it.contains("VK_EXT_fragment_shader_interlock"), "{it}"))
            .is_none()
    });
    *HAS_IT
}

/// Whether the device has a capability, as `without` names it.
pub fn has_capability(name: &str) -> bool {
    let backend = Backend::headless(&settings(&[]), &options(), Arc::new(())).unwrap();
    let (_, lacking) = backend.describe_device().into_iter().find(|it| it.0 == "Without").unwrap();
    lacking.split(", ").all(|it| it != name)
}

pub fn trace(guest: &Guest) -> Trace {
    Trace::read(&guest.stream().to_trace()[..]).unwrap()
}

/// The folder that `XENOS_CORPUS` names, or else the project's own.
pub fn corpus() -> PathBuf {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/../cases/corpus");
    env::var_os("XENOS_CORPUS").map_or(own.into(), PathBuf::from)
}

/// The traces in these folders of the corpus. The project's own has no `real`.
pub fn corpus_traces(folders: &[&str]) -> Vec<PathBuf> {
    let files = folders.iter().flat_map(|folder| corpus().join(folder).read_dir()).flatten();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension == "xtr" || extension == "zst")
    });
    assert!(!paths.is_empty());
    paths
}

/// The picture of a stream's last swap, and what rendering it left behind.
pub struct Frame {
    pub width: u32,
    pub height: u32,
    pub rgba: Vec<u8>,
    /// One for each swap.
    pub stats: Vec<FrameStats>,
    pub warnings: Vec<String>,
    /// Drops before the witness, which so hears what validation says at shutdown.
    backend: Backend,
    _witness: Arc<Witness>,
}

/// Renders a stream that must raise no warning.
#[track_caller]
pub fn render(guest: &Guest) -> Frame {
    render_with(guest, &[])
}

/// The same, with settings.
#[track_caller]
pub fn render_with(guest: &Guest, changes: &[&str]) -> Frame {
    let frame = render_warned(guest, changes);
    assert!(frame.warnings.is_empty(), "warnings: {:#?}", frame.warnings);
    frame
}

/// Renders a stream that may raise warnings.
pub fn render_warned(guest: &Guest, changes: &[&str]) -> Frame {
    let (trace, witness) = (trace(guest), Arc::new(Witness::default()));
    let backend = Backend::headless(&settings(changes), &options(), witness.clone()).unwrap();
    backend.play(&trace, 0..trace.frame_count()).unwrap();
    backend.finish().unwrap();
    let picture = backend.screenshot().unwrap();
    let stats = mem::take(&mut *witness.frames.lock().unwrap());
    let warnings = mem::take(&mut *witness.warnings.lock().unwrap());
    let (width, height, rgba) = (picture.width, picture.height, picture.rgba);
    Frame { width, height, rgba, stats, warnings, backend, _witness: witness }
}

/// Requires the settings to leave every bit of the picture as the defaults have it.
#[track_caller]
pub fn assert_same_picture(guest: &Guest, changes: &[&str]) {
    let (plain, changed) = (render(guest), render_with(guest, changes));
    assert_eq!((plain.width, plain.height), (changed.width, changed.height), "with {changes:?}");
    for (x, y) in positions([0, 0, plain.width, plain.height]) {
        assert_eq!(plain.pixel(x, y), changed.pixel(x, y), "at {x}, {y} with {changes:?}");
    }
}

impl Frame {
    #[track_caller]
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        assert!(x < self.width && y < self.height, "{x}, {y} is outside the picture");
        let first = 4 * (y * self.width + x) as usize;
        [0, 1, 2].map(|component| self.rgba[first + component])
    }

    /// Allows a difference of one level.
    #[track_caller]
    pub fn assert_pixel(&self, x: u32, y: u32, expected: [u8; 3]) {
        self.assert_rect([x, y, 1, 1], expected, 1);
    }

    #[track_caller]
    pub fn assert_rect(&self, rect: Rect, expected: [u8; 3], tolerance: u8) {
        for (x, y) in positions(rect) {
            let found = self.pixel(x, y);
            let is_close = found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= tolerance);
            assert!(is_close, "at {x}, {y}: {found:?}, not {expected:?} within {tolerance}");
        }
    }

    /// Guest RAM, which resolves and memory exports reach only with `readback=on`.
    pub fn memory(&self, address: u32, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.backend.read_memory(address, &mut bytes);
        bytes
    }

    /// A big-endian word of guest RAM.
    pub fn word(&self, address: u32) -> u32 {
        u32::from_be_bytes(self.memory(address, 4).try_into().unwrap())
    }
}

fn positions([left, top, width, height]: Rect) -> impl Iterator<Item = (u32, u32)> {
    (top..top + height).flat_map(move |y| (left..left + width).map(move |x| (x, y)))
}

/// Waits for a store's builds, and tells how many they were.
pub fn built(progress: CacheProgress) -> u64 {
    while progress.done() < progress.total() {
        thread::sleep(Duration::from_millis(2));
    }
    progress.total()
}
