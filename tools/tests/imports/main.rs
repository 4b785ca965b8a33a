//! No crate's top-level modules import each other in a circle.
//!
//! A name that the crate's root re-exports counts for the module that defines it. Tests are left
//! out, since they may use anything.

mod graph;
mod paths;

use std::fs;
use std::path::{Path, PathBuf};

use graph::Graph;

/// The `lib.rs` or `main.rs` of each crate in a folder, and of the crates inside those.
fn crate_roots(folder: &Path) -> Vec<PathBuf> {
    let folders = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let crates = folders.filter(|folder| folder.join("Cargo.toml").exists());
    let roots = crates.flat_map(|folder| {
        let own = ["src/lib.rs", "src/main.rs"].map(|root| folder.join(root));
        own.into_iter().filter(|root| root.exists()).chain(crate_roots(&folder))
    });
    roots.collect()
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    let roots = crate_roots(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap());
    assert!(roots.len() >= 7, "{roots:?}");
    let mut circles = Vec::new();
    for root in roots {
        let read = |file: &Path| fs::read_to_string(root.with_file_name(file)).ok();
        let graph = Graph::of(&fs::read_to_string(&root).unwrap(), &read);
        circles.extend(graph.circles().iter().map(|it| format!("{}: {it}", root.display())));
    }
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

/// The circles of a crate whose module `a` has this source. Its module `b` imports `a`.
fn circles_with(a: &str) -> Vec<String> {
    let root = "mod a; mod b; mod c; pub use b::{B, inner::Deep as Renamed}; pub use c::*;";
    let files = [
        ("a/mod.rs", a),
        ("a/child.rs", "use super::A; fn f() { super::super::b::g() }"),
        ("b.rs", "use crate::a::A;"),
        ("c.rs", "use crate::b::B; pub struct C;"),
    ];
    let read = |file: &Path| files.iter().find(|it| Path::new(it.0) == file).map(|it| it.1.into());
    Graph::of(root, &read).circles()
}

#[test]
fn an_import_counts_however_it_is_spelt() {
    assert_eq!(circles_with("use crate::B;"), ["a (B in a/mod.rs) -> b (a::A in b.rs) -> a"]);
    for source in [
        "use crate::{Other, b::{self, X}};",
        "use super::Renamed;",
        "use crate::C;",
        "use crate::*;",
        "mod child;",
        "#[cfg_attr(unix, path = \"child.rs\")] mod os;",
        "mod inline { use super::super::b; }",
        "fn f() -> Vec<crate::b::X> {}",
        "macro_rules! m { () => { $crate::b::g() } }",
    ] {
        assert!(!circles_with(source).is_empty(), "{source}");
    }
    for source in [
        "use other::b; use crate::Unknown; pub(crate) fn b() {}",
        "mod inline { use super::b; }",
        "/// [`crate::b`]\nconst S: &str = \"crate::b\";",
        "#[cfg(test)] mod child; #[cfg(test)] mod tests { use crate::b; }",
    ] {
        assert!(circles_with(source).is_empty(), "{source}");
    }
}
