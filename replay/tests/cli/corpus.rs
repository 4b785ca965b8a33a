//! What `xenos-replay test` cannot say of the corpus: the project's own, or `XENOS_CORPUS`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::common::*;

fn corpus() -> PathBuf {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cases/corpus");
    env::var_os("XENOS_CORPUS").map_or(own, PathBuf::from).canonicalize().unwrap()
}

#[test]
fn each_refused_file_gets_one_line_and_no_picture() {
    let sandbox = Sandbox::new();
    let files: Vec<_> = fs::read_dir(corpus().join("refused")).unwrap().flatten().collect();
    for file in &files {
        let printed = expect(sandbox.command("render -o a.png").arg(file.path()), 2);
        assert_eq!(printed.err.lines().count(), 1, "{printed:?}");
    }
    assert!(!files.is_empty() && !sandbox.path("a.png").exists());
}

#[test]
#[ignore = "is slow"]
fn a_benchmark_ends_on_the_picture_of_a_plain_replay() {
    let sandbox = Sandbox::new();
    for name in ["constants", "textures", "pipelines"] {
        let trace = corpus().join(format!("bench/{name}.xtr.zst"));
        expect(sandbox.command("render -o once.png").arg(&trace), 0);
        let printed =
            expect(sandbox.command("bench --repeat 1 --json -o again.png").arg(&trace), 0);
        let figures: serde_json::Value = serde_json::from_str(&printed.out).unwrap();
        assert!(
            sandbox.picture("once.png").pixels == sandbox.picture("again.png").pixels,
            "{name}"
        );
        assert!(name != "constants" || figures["renderings_per_frame"].as_f64().unwrap() <= 5.0);
    }
}
