//! Whatever a pipeline store holds, opening it and building it leaves the backend running.

#![no_main]

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tempfile::TempDir;
use xenos_recorder::{Backend, Options, Settings};

static BACKEND: LazyLock<(Backend, TempDir)> = LazyLock::new(|| {
    let (root, mut options) = (tempfile::tempdir().unwrap(), Options::default());
    std::fs::create_dir(root.path().join("00000000")).unwrap();
    options.cache_dir = Some(root.path().into());
    (Backend::headless(&Settings::default(), &options, Arc::new(())).unwrap(), root)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let ((backend, root), mut log) = (&*BACKEND, bytes.to_vec());
    xenos_tools::mutation::mend_store_checksums(&mut log);
    std::fs::write(root.path().join("00000000/pipelines.xvks"), log).unwrap();
    let progress = backend.open_cache(0).unwrap();
    while progress.done() < progress.total() {
        std::thread::sleep(Duration::from_micros(100));
    }
    backend.finish().unwrap();
});
