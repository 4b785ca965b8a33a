//! Random scenes, on which the default path must give the same bits as the plainest one.
//!
//! `XENOS_SCENES=FIRST..END` runs those seeds in place of the first few.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use xenos_emu_gpu::edram::{EDRAM_BYTES, TILE_BYTES};
use xenos_emu_gpu::save::SaveState;
use xenos_tools::random_scene::{RandomScene, exact_scene, random_scene, random_tiled_scene};
use xenos_tools::seeds;

use crate::common::*;

/// What turns each shortcut off. Every new shortcut adds its line.
const PLAIN: &[&str] = &[
    "memo=off",
    "threads=off",
    "direct_resolves=off",
    "fast_clears=off",
    "shared_corners=off",
    "depth_only_shaders=off",
    "without=robust_buffers",
    "without=bindless_textures",
    "without=multi_draw",
    "without=pipeline_libraries",
    "without=push_descriptors",
    "without=stencil_export",
    "without=view_reinterpretation",
];

/// Lavapipe 22.3 draws some samples of the pixels beside a scissor, which a clear rightly leaves
/// alone. On such a driver the plain path is no judge of the clears.
static LEAKS_PAST_SCISSORS: LazyLock<bool> = LazyLock::new(|| {
    let mut guest = Guest::new(128, 16);
    guest.target(Target::new(128, 16).msaa(MsaaSamples::X4));
    guest.clear(0xFF00_0000, FAR);
    guest.preserving_registers(|guest| {
        guest.scissor([33, 0, 63, 8]);
        guest.fill([0, 0, 128, 16], [1.0; 4]);
    });
    guest.present();
    let frame = render_with(&guest, &["fast_clears=off"]);
    assert_eq!(frame.pixel(40, 4), [255; 3]);
    let leaks = frame.pixel(32, 4) != [0; 3];
    if leaks {
        eprintln!("the driver draws past a scissor, so both sides have fast_clears=on");
    }
    leaks
});

/// All that a scene leaves behind.
struct Outcome {
    /// The width and the pixels of each frame.
    pictures: Vec<(usize, Vec<u8>)>,
    edram: Vec<u8>,
    /// The scene's memory, with what the GPU has written to it.
    memory: Vec<u8>,
    memory_start: usize,
    stats: Vec<FrameStats>,
}

impl Outcome {
    fn of(seed: u64, scene: &RandomScene, changes: &[&str]) -> Self {
        let witness = Arc::new(Witness::default());
        let settings = scene_settings(seed, changes);
        let backend = Backend::headless(&settings, &options(), witness.clone()).unwrap();
        let outcome = Self::play(&backend, scene);
        drop(backend);
        let complaints =
            [&witness.warnings, &witness.validation].map(|it| it.lock().unwrap().clone());
        assert!(complaints.concat().is_empty(), "seed {seed}, with {changes:?}: {complaints:#?}");
        let outcome =
            outcome.unwrap_or_else(|error| panic!("seed {seed}, with {changes:?}: {error}"));
        Self { stats: witness.frames.lock().unwrap().clone(), ..outcome }
    }

    fn play(backend: &Backend, scene: &RandomScene) -> xenos_recorder::Result<Self> {
        let (trace, mut pictures) = (Trace::read(&scene.stream.to_trace()[..])?, Vec::new());
        for frame in 0..trace.frame_count() {
            backend.play(&trace, frame..frame + 1)?;
            backend.finish()?;
            let picture = backend.screenshot()?;
            pictures.push((picture.width as usize, picture.rgba));
        }
        let SaveState { mut edram, memory: written, .. } =
            SaveState::from_bytes(&backend.save()?).unwrap();
        edram.extend_from_slice(&vec![0; EDRAM_BYTES - edram.len()]);
        let (mut memory, memory_start) = (vec![0; scene.memory.len()], scene.memory.start as usize);
        backend.read_memory(scene.memory.start, &mut memory);
        for (range, bytes) in written {
            memory[range.start as usize - memory_start..][..bytes.len()].copy_from_slice(&bytes);
        }
        Ok(Self { pictures, edram, memory, memory_start, stats: Vec::new() })
    }

    /// The draws that continued a series.
    fn short_draws(&self) -> u64 {
        let columns = self.stats.iter().flat_map(FrameStats::columns);
        columns.filter(|column| column.name == "memo_series_hits").map(|column| column.value).sum()
    }

    /// Where each part first differs from that of `other`.
    fn differences(&self, other: &Self) -> Vec<String> {
        let mut found = Vec::new();
        for (frame, ((width, a), (_, b))) in self.pictures.iter().zip(&other.pictures).enumerate() {
            let place = |pixel| format!("frame {frame} at {}, {}", pixel % width, pixel / width);
            found.extend(first_difference(a, b).map(|byte| place(byte / 4)));
        }
        let tile = |byte| format!("EDRAM in tile {}", byte / TILE_BYTES as usize);
        found.extend(first_difference(&self.edram, &other.edram).map(tile));
        let address = |byte| format!("memory at {:#010X}", self.memory_start + byte);
        found.extend(first_difference(&self.memory, &other.memory).map(address));
        found
    }
}

fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    (a != b).then(|| a.iter().zip(b).take_while(|(a, b)| a == b).count())
}

/// Every fourth scene is scaled. A second `without` would replace the first, so they are joined.
fn scene_settings(seed: u64, changes: &[&str]) -> Settings {
    let capabilities: Vec<_> =
        changes.iter().filter_map(|it| it.strip_prefix("without=")).collect();
    let without = format!("without={}", capabilities.join(","));
    let scale = if seed % 4 == 3 { "scale=2" } else { "scale=1" };
    let clears = LEAKS_PAST_SCISSORS.then_some("fast_clears=on");
    settings(&[changes, &[&without, scale], clears.as_slice()].concat())
}

/// Saves the scene for `xenos-replay bisect`, and tells where.
fn save(seed: u64, scene: &RandomScene) -> String {
    let path = format!("{}/scene-{seed}.xtr", env!("CARGO_TARGET_TMPDIR"));
    fs::write(&path, scene.stream.to_trace()).unwrap();
    path
}

/// Finds the shortcuts that matter to a scene.
fn explain(seed: u64, scene: &RandomScene, default: &Outcome) -> String {
    let path = save(seed, scene);
    let matters =
        |change: &&&str| !default.differences(&Outcome::of(seed, scene, &[change])).is_empty();
    let suspects: Vec<_> = PLAIN.iter().filter(matters).collect();
    let scale = scene_settings(seed, &[]).get("scale").unwrap();
    format!("Each of {suspects:?} changes it alone, at scale={scale}. Its trace is {path}.")
}

#[test]
fn the_default_path_gives_the_bits_of_the_plainest() {
    let mut joined = 0;
    for seed in seeds("XENOS_SCENES", 4) {
        let scene = random_scene(seed);
        let [default, plain] = [&[], PLAIN].map(|changes| Outcome::of(seed, &scene, changes));
        let differences = default.differences(&plain);
        assert!(
            differences.is_empty(),
            "seed {seed} differs in {differences:?}. {}",
            explain(seed, &scene, &default)
        );
        assert!(default.short_draws() > 0 && plain.short_draws() == 0);
        joined += default.stats.iter().map(|frame| frame.joined_draws).sum::<u64>();
    }
    assert_eq!(joined > 0, has_capability("multi_draw"));
}

#[test]
fn a_series_gives_the_bits_of_single_draws_however_they_are_bound() {
    let interlock = has_interlock().then_some("edram=interlock");
    let ways = ["without=bindless_textures", "without=multi_draw", "shader_constants=bound"];
    for (seed, way) in seeds("XENOS_SCENES", 4).zip(ways.into_iter().chain(interlock).cycle()) {
        let scene = random_scene(seed);
        let [short, long] =
            ["memo=on", "skip=memo:series"].map(|memo| Outcome::of(seed, &scene, &[way, memo]));
        assert!(short.short_draws() > 0 && long.short_draws() == 0);
        assert_eq!(short.differences(&long), [""; 0], "seed {seed}, with {way}");
    }
}

#[test]
fn host_targets_give_the_bits_of_the_interlock_where_they_are_exact() {
    for seed in seeds("XENOS_SCENES", 4).filter(|_| has_interlock()) {
        let scene = exact_scene(seed);
        let [host, own] = [&[][..], &["edram=interlock", "memo=verify"]]
            .map(|changes| Outcome::of(seed, &scene, changes));
        let colors: HashSet<_> = own.pictures.iter().flat_map(|it| it.1.chunks(4)).collect();
        assert!(colors.len() > 100, "seed {seed} has {} colours", colors.len());
        let differences = host.differences(&own);
        assert!(
            differences.is_empty(),
            "seed {seed} differs in {differences:?}. Its trace is {}.",
            save(seed, &scene)
        );
    }
}

#[test]
fn a_scene_draws_much_and_notices_a_missing_phase() {
    let scene = random_scene(0);
    let whole = Outcome::of(0, &scene, &["memo=verify"]);
    for (_, rgba) in &whole.pictures {
        let colors: HashSet<_> = rgba.chunks(4).collect();
        assert!(colors.len() > 500, "{} colours", colors.len());
    }
    for knock_out in ["skip=transfers", "skip=texture_loads"] {
        let differences = whole.differences(&Outcome::of(0, &scene, &[knock_out])).join(", ");
        let is_noticed = ["frame", "EDRAM", "memory"].iter().all(|it| differences.contains(it));
        assert!(is_noticed, "{knock_out} changes only {differences:?}");
    }
}

/// The same pixel at another place in the target rounds differently, which can move an edge or a
/// point sample. So a few bytes may differ. A few later seeds fail by more, as when a multisampled
/// line grazes a band's last row from below, which lavapipe draws only on the whole screen.
#[test]
fn bands_that_are_drawn_once_give_what_each_band_would() {
    let [mut served, mut fallbacks] = [0; 2];
    for seed in seeds("XENOS_SCENES", 4) {
        let scene = random_tiled_scene(seed);
        let each = Outcome::of(seed, &scene, &["bands=guest"]);
        let once = Outcome::of(seed, &scene, &["bands=single", "memo=verify"]);
        let in_series = Outcome::of(seed, &scene, &["bands=single"]);
        assert_eq!(in_series.differences(&once), [""; 0], "seed {seed}");
        served += once.stats.iter().map(|frame| frame.served_bands).sum::<u64>();
        fallbacks += once.stats.iter().map(|frame| frame.band_fallbacks).sum::<u64>();
        for (page, (a, b)) in each.memory.chunks(4096).zip(once.memory.chunks(4096)).enumerate() {
            let differ = a.iter().zip(b).filter(|(a, b)| a.abs_diff(**b) > 1).count();
            assert!(
                differ <= 24,
                "seed {seed}: {differ} bytes of page {page} differ. Its trace is {}.",
                save(seed, &scene)
            );
        }
    }
    assert!(served > 0 && fallbacks > 0, "{served} bands were served, and {fallbacks} fell back");
}
