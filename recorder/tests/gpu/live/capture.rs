//! A capture replays to the pictures of the live run.

use std::fs;
use std::num::NonZeroU32;
use std::path::Path;
use std::sync::Arc;

use xenos_recorder::{Capture, ErrorKind, Picture, Result};

use super::machine::{BIG, FLAG, Machine, command};
use super::scene::{Scene, assert_alike};

use crate::common::*;

const TITLE: u32 = 0x1234_5678;

fn capture(machine: &Machine, path: &Path, frames: u32) -> Result<Capture> {
    machine.backend.capture(path, TITLE, NonZeroU32::new(frames).unwrap())
}

/// The picture of each frame, from a new backend that must raise no warning.
fn replay(path: &Path, changes: &[&str]) -> Vec<Picture> {
    let (trace, witness) = (Trace::open(path).unwrap(), Arc::new(Witness::default()));
    assert_eq!(trace.title_id(), TITLE);
    let backend = Backend::headless(&settings(changes), &options(), witness.clone()).unwrap();
    let pictures = (0..trace.frame_count()).map(|frame| {
        backend.play(&trace, frame..frame + 1).unwrap();
        backend.screenshot().unwrap()
    });
    let pictures = pictures.collect();
    assert_eq!(*witness.warnings.lock().unwrap(), [""; 0]);
    pictures
}

#[test]
fn captured_frames_inherit_edram_resolves_shaders_bins_and_gamma() {
    use ColorTargetFormat::{Rgb10A2Float, Rgba8};
    for (format, setting, tolerance) in
        [(Rgba8, "threads=on", 0.0), (Rgba8, "threads=off", 0.0), (Rgb10A2Float, "scale=2", 2.0)]
    {
        let (mut machine, mut scene) = (Machine::new(&[setting]), Scene::new(format));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("frames.xtr");
        (0..2).for_each(|_| _ = scene.show(&mut machine));
        let capture = capture(&machine, &path, 2).unwrap();
        let first = scene.show(&mut machine);
        assert!(!capture.is_finished() && !path.exists());
        let live = [first, scene.show(&mut machine)];
        assert!(capture.is_finished());
        capture.wait().unwrap();
        scene.show(&mut machine);

        let replayed = replay(&path, &[setting]);
        assert!(replayed.len() == 2 && live[0] != live[1]);
        replayed.iter().zip(&live).for_each(|(found, live)| assert_alike(found, live, tolerance));
    }
}

#[test]
fn a_capture_of_either_way_of_keeping_edram_replays_in_the_other() {
    let modes = ["edram=targets", "edram=interlock"];
    for [from, to] in [modes, [modes[1], modes[0]]].into_iter().filter(|_| has_interlock()) {
        let (mut machine, mut scene) =
            (Machine::new(&[from]), Scene::new(ColorTargetFormat::Rgba8));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("frame.xtr");
        (0..2).for_each(|_| _ = scene.show(&mut machine));
        let capture = capture(&machine, &path, 1).unwrap();
        let live = scene.show(&mut machine);
        capture.wait().unwrap();
        // Blending rounds down in one, and to the nearest in the other.
        assert_alike(&replay(&path, &[to])[0], &live, 1.0);
    }
}

#[test]
fn a_capture_starts_with_a_whole_frame_and_holds_what_the_cpu_did() {
    let (mut machine, mut guest) = (Machine::new(&[]), Guest::new(16, 16));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("frame.xtr");
    guest.fill(guest.whole(), [1.0, 0.0, 0.0, 1.0]);
    machine.run(&guest.take_stream());
    machine.drain();
    let capture = capture(&machine, &path, 1).unwrap();
    guest.present();
    guest.shaders(QUAD_VS, FLAT_PS);
    guest.place([0, 0, 8, 16], 0.5);
    machine.run(&guest.take_stream());

    // The colour comes from memory and from the CPU, behind waits that only the CPU can end.
    let color = guest.put_floats(&[0.0, 1.0, 0.0, 1.0]);
    guest.command(Opcode::LoadAluConstant, &[color, 1024, 4]);
    machine.run(&guest.take_stream());
    machine.drain();
    machine.send(&command(Opcode::WaitRegMem, &[0x13, FLAG | BIG, 1, 1, 0]));
    machine.send(&command(Opcode::WaitRegMem, &[3, index::SCRATCH_REG3, 9, 0xF, 0]));
    machine.write(FLAG, &1u32.to_be_bytes());
    machine.backend.write_register(index::FLOAT_CONSTANTS + 1026, 1f32.to_bits());
    machine.backend.write_register(index::SCRATCH_REG3, 9);
    guest.draw(PrimitiveType::TriangleStrip, 4);
    guest.present();
    machine.run(guest.stream());

    let live = machine.picture();
    assert_eq!([&live.rgba[..3], &live.rgba[48..51]], [[0, 255, 255], [255, 0, 0]]);
    capture.wait().unwrap();
    assert!(replay(&path, &[]) == [live]);
}

/// The second play finds its pages resident and its textures loaded, as a frame of a game does.
#[test]
#[ignore = "needs the corpus, in XENOS_CORPUS"]
fn a_capture_of_a_warm_backend_holds_all_that_the_corpus_needs() {
    let (folder, mut paths) = (tempfile::tempdir().unwrap(), corpus_traces(&["core", "memo"]));
    let copy = folder.path().join("copy.xtr");
    paths.retain(|path| {
        let trace = Trace::open(path).unwrap();
        let frames = NonZeroU32::new(trace.frame_count() as u32).unwrap();
        let backend = Backend::headless(&settings(&[]), &options(), Arc::new(())).unwrap();
        backend.play(&trace, 0..trace.frame_count()).unwrap();
        let capture = backend.capture(&copy, TITLE, frames).unwrap();
        backend.repeat(&trace).unwrap();
        capture.wait().unwrap();
        replay(&copy, &[]).pop() != backend.screenshot().ok()
    });
    assert!(paths.is_empty(), "these differ: {paths:#?}");
}

#[test]
fn a_capture_that_fails_leaves_no_file_and_the_old_one_whole() {
    let (mut machine, folder) = (Machine::new(&[]), tempfile::tempdir().unwrap());
    let path = folder.path().join("old.xtr");
    fs::write(&path, "old").unwrap();
    for unwritable in [folder.path(), &folder.path().join("missing/new.xtr")] {
        assert_eq!(capture(&machine, unwritable, 1).unwrap_err().kind(), ErrorKind::Input);
    }
    let unfinished = capture(&machine, &path, 2).unwrap();
    assert!(capture(&machine, &path, 1).unwrap_err().to_string().contains("in progress"));
    Scene::new(ColorTargetFormat::Rgba8).show(&mut machine);
    drop(machine);

    assert!(unfinished.is_finished() && unfinished.wait().is_err());
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_cancelled_capture_leaves_no_file_and_makes_way_for_the_next() {
    let (mut machine, folder) = (Machine::new(&[]), tempfile::tempdir().unwrap());
    let (path, mut scene) =
        (folder.path().join("frames.xtr"), Scene::new(ColorTargetFormat::Rgba8));
    let endless = capture(&machine, &path, u32::MAX).unwrap();
    scene.show(&mut machine);
    endless.cancel();
    assert!(endless.wait().unwrap_err().to_string().contains("cancelled"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);

    scene.show(&mut machine);
    let next = capture(&machine, &path, 1).unwrap();
    let live = scene.show(&mut machine);
    next.wait().unwrap();
    assert!(replay(&path, &[]) == [live]);
}
