//! Shaders that a title ships in Xenia's `TITLE.xsh`.

use std::path::Path;
use std::sync::Arc;

use xenos_tools::assembler::xsh_file;

use super::*;

fn storage() -> Vec<u8> {
    let shaders = [(ShaderStage::Vertex, QUAD_VS), (ShaderStage::Pixel, TEXTURE_PS)];
    xsh_file(&shaders.map(|(stage, text)| (stage, xenos_tools::assemble(text).unwrap().words)))
}

/// A backend that dumps each translation into `root`.
fn backend(root: &Path, witness: Arc<Witness>) -> Backend {
    let mut options = options();
    options.cache_dir = Some(root.join("cache"));
    let dump = format!("shader_dump_folder={}", root.join("dump").display());
    Backend::headless(&settings(&[&dump]), &options, witness).unwrap()
}

/// How many translations have been made since the last call.
fn take_translations(root: &Path) -> usize {
    let files = std::fs::read_dir(root.join("dump")).unwrap();
    files.map(|file| std::fs::remove_file(file.unwrap().path()).unwrap()).count()
}

#[test]
fn their_stages_are_built_before_the_first_draw_in_this_run_and_the_next() {
    let root = tempfile::tempdir().unwrap();
    let first = backend(root.path(), Arc::default());
    assert_eq!(built(first.open_cache(1).unwrap()), 0);
    assert_eq!(built(first.import_shaders(&storage()).unwrap()), 2);
    assert_eq!(built(first.import_shaders(&storage()).unwrap()), 0);
    assert_eq!(take_translations(root.path()), 2);
    drop(first);

    let second = backend(root.path(), Arc::default());
    assert_eq!(built(second.open_cache(1).unwrap()), 2);
    assert_eq!(take_translations(root.path()), 2);
    let mut guest = Guest::new(32, 32);
    let blue = filtered(guest.upload_rgba(4, 4, |_, _| [0, 0, 255, 255]));
    guest.show([0, 0, 32, 32], blue);
    guest.present();
    second.play(&trace(&guest), 0..1).unwrap();
    second.finish().unwrap();
    assert_eq!(second.screenshot().unwrap().rgba[..3], [0, 0, 255]);
    assert_eq!(take_translations(root.path()), 0);
}

#[test]
fn damage_is_a_warning_and_a_mistake_leaves_the_backend_running() {
    let (root, witness) = (tempfile::tempdir().unwrap(), Arc::new(Witness::default()));
    let (backend, file) = (backend(root.path(), witness.clone()), storage());
    let refusal = |file: &[u8]| backend.import_shaders(file).err().unwrap().to_string();
    assert!(refusal(&file).contains("no title's cache is open"));
    backend.open_cache(1).unwrap();
    assert!(refusal(&file[1..]).contains("not Xenia's shader storage"));
    assert_eq!(built(backend.import_shaders(&file[..file.len() - 1]).unwrap()), 1);
    assert!(witness.warnings.lock().unwrap()[0].contains("damaged"));
}

#[test]
fn their_depth_only_forms_are_built_too_and_each_once() {
    let text = |n| format!("alloc position; mov oPos, c0; alloc interpolators; mov o0, c{n}");
    let shader = |n| (ShaderStage::Vertex, xenos_tools::assemble(&text(n)).unwrap().words);
    for (setting, stages) in [("depth_only_shaders=on", 3), ("depth_only_shaders=off", 2)] {
        let (root, mut options) = (tempfile::tempdir().unwrap(), options());
        options.cache_dir = Some(root.path().into());
        let backend = Backend::headless(&settings(&[setting]), &options, Arc::new(())).unwrap();
        backend.open_cache(1).unwrap();
        assert_eq!(built(backend.import_shaders(&xsh_file(&[1, 2].map(shader))).unwrap()), stages);
    }
}
