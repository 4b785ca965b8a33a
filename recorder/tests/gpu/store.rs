//! The pipeline store, through a backend.

use std::path::Path;
use std::sync::Arc;

use crate::common::*;

const TITLE: u32 = 0x4D53_09C9;
const LOG: &str = "4D5309C9/pipelines.xvks";
/// What format version 1 stored of [`scene`].
const VERSION_1: &[u8] = include_bytes!("../samples/pipelines-v1.xvks");

fn scene() -> Guest {
    let mut guest = Guest::new(64, 32);
    guest.clear(0xFF00_0000, FAR);
    let blue = guest.upload_rgba(4, 4, |_, _| [0, 0, 255, 255]);
    guest.with(depth_test(CompareFunction::Less), |guest| guest.show([0, 0, 32, 32], blue));
    guest.target(Target::new(64, 32).color(0, ColorTargetFormat::Rgb10A2));
    guest.with(RbColorMask::new().with_target0(8), |guest| guest.fill([32, 0, 8, 8], [0.0; 4]));
    guest.target(Target::new(64, 32));
    guest.with(blend(BlendFactor::One, BlendFactor::One), |guest| {
        guest.fill([16, 0, 48, 32], [1.0, 0.0, 0.0, 1.0]);
    });
    guest.present();
    guest
}

struct Run {
    stored: u64,
    stats: FrameStats,
    warnings: Vec<String>,
}

/// Opens the store, lets it build, and renders the scene, whose picture must be right.
fn run(root: &Path, changes: &[&str]) -> Run {
    let (mut options, witness) = (options(), Arc::new(Witness::default()));
    options.cache_dir = Some(root.into());
    let backend = Backend::headless(&settings(changes), &options, witness.clone()).unwrap();
    let stored = built(backend.open_cache(TITLE).unwrap());
    backend.play(&trace(&scene()), 0..1).unwrap();
    backend.finish().unwrap();
    let picture = backend.screenshot().unwrap();
    let pixels = [4, 20, 60].map(|x| &picture.rgba[4 * x..][..3]);
    assert_eq!(pixels, [[0, 0, 255], [255, 0, 255], [255, 0, 0]]);
    drop(backend);
    let stats = witness.frames.lock().unwrap().remove(0);
    Run { stored, stats, warnings: witness.warnings.lock().unwrap().clone() }
}

fn store_holding(log: &[u8]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join(LOG).parent().unwrap()).unwrap();
    std::fs::write(root.path().join(LOG), log).unwrap();
    root
}

#[test]
fn a_warm_run_waits_for_no_pipeline_and_stores_nothing_new() {
    let root = tempfile::tempdir().unwrap();
    let cold = run(root.path(), &[]);
    let log = std::fs::read(root.path().join(LOG)).unwrap();
    if let Some(sample) = std::env::var_os("XENOS_WRITE_STORE_SAMPLE") {
        std::fs::write(sample, &log).unwrap();
    }
    let warm = run(root.path(), &[]);
    assert_eq!((cold.stored, warm.stored), (0, cold.stats.pipelines_built));
    assert_eq!((warm.stats.pipelines_waited_for, warm.warnings), (0, vec![]));
    assert_eq!(std::fs::read(root.path().join(LOG)).unwrap(), log);
}

#[test]
fn a_version_1_store_still_holds_all_that_its_scene_needs() {
    let root = store_holding(VERSION_1);
    let run = run(root.path(), &[]);
    assert_eq!((run.stats.pipelines_waited_for, run.warnings), (0, vec![]));
    assert_eq!(std::fs::read(root.path().join(LOG)).unwrap(), VERSION_1);
}

#[test]
fn a_store_serves_a_device_with_other_capabilities() {
    let root = store_holding(VERSION_1);
    let run = run(root.path(), &["without=push_descriptors,cull_distance,signed_zero_inf_nan"]);
    assert_eq!((run.stats.pipelines_waited_for, run.warnings), (0, vec![]));
}

#[test]
fn one_store_serves_both_ways_of_keeping_edram() {
    if !has_interlock() {
        return;
    }
    let root = store_holding(VERSION_1);
    // Only the clears and resolves of the buffer are new.
    run(root.path(), &["edram=interlock"]);
    for mode in ["edram=interlock", "edram=targets"] {
        let warm = run(root.path(), &[mode]);
        assert_eq!((warm.stats.pipelines_waited_for, warm.warnings), (0, vec![]), "with {mode}");
    }
}

#[test]
fn a_damaged_tail_costs_one_pipeline_and_is_made_good() {
    let whole = run(store_holding(VERSION_1).path(), &[]).stored;
    let root = store_holding(&VERSION_1[..VERSION_1.len() - 5]);
    let damaged = run(root.path(), &[]);
    assert_eq!(damaged.stored, whole - 1);
    assert!(damaged.warnings[0].contains("damaged"), "{:?}", damaged.warnings);
    assert_eq!(run(root.path(), &[]).stored, whole);
}

#[test]
fn entries_that_are_whole_but_wrong_do_no_harm() {
    let mut random = fastrand::Rng::with_seed(360);
    let logs = (0..60).map(|_| xenos_tools::mutation::mutated_store(VERSION_1, 4, &mut random));
    let run = run(store_holding(&logs.flatten().collect::<Vec<_>>()).path(), &[]);
    assert!(run.stored > 20, "only {} pipelines were tried", run.stored);
}

#[test]
fn two_backends_share_a_store() {
    let root = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert!(run(root.path(), &[]).warnings.is_empty()));
        }
    });
    assert_eq!(run(root.path(), &[]).stats.pipelines_waited_for, 0);
}

#[test]
fn rendering_goes_on_where_nothing_can_be_written() {
    let not_a_folder = tempfile::NamedTempFile::new().unwrap();
    assert!(run(not_a_folder.path(), &[]).warnings[0].contains("pipeline store"));
}

#[test]
fn pipelines_beyond_the_budget_are_evicted_and_built_again() {
    let mut guest = Guest::new(64, 32);
    let masks = [[1, 2, 4], [3, 5, 6], [1, 2, 4]];
    for frame in masks {
        guest.clear(0xFF00_0000, FAR);
        for (left, mask) in (0..).step_by(8).zip(frame) {
            let mask = RbColorMask::new().with_target0(mask);
            guest.with(mask, |guest| guest.fill([left, 0, 8, 32], [1.0; 4]));
        }
        guest.present();
    }
    let [one, three, six] = [1, 3, 6].map(|budget| {
        let budget = format!("pipeline_budget={budget}");
        let frame = render_with(&guest, &[&budget, "without=pipeline_libraries"]);
        assert_eq!([4, 12, 20].map(|x| frame.pixel(x, 0)), [[255, 0, 0], [0, 255, 0], [0, 0, 255]]);
        frame.stats.iter().map(|stats| stats.pipelines_built).sum::<u64>()
    });
    assert_eq!([one, three], [six + 3; 2]);
}
