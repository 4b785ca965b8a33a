//! Which of a crate's top-level modules import which.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use crate::paths::{Contents, Source};

/// Gives the text of a file, by its path from the folder of the crate's root.
type Read<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// For each module, the modules that it imports, each with an example.
pub struct Graph(BTreeMap<String, BTreeMap<String, String>>);

/// A top-level module, with all that is inside it.
#[derive(Default)]
struct Module {
    /// The paths that reach the crate's root, from there on, each with its file.
    imports: Vec<(Vec<String>, PathBuf)>,
    items: BTreeSet<String>,
}

impl Module {
    /// Adds the module at `place` in the crate's tree. `file` is that of its parent.
    fn add(&mut self, place: &Path, source: Source, file: &Path, read: Read<'_>) {
        let in_one_of = |files: &[PathBuf]| {
            let found = files.iter().find_map(|it| Some((read(it)?.parse().unwrap(), it.clone())));
            found.unwrap_or_else(|| panic!("module {} has no file", place.display()))
        };
        let (text, file) = match source {
            Source::Inline(text) => (text, file.into()),
            Source::UsualFile => in_one_of(&[place.with_extension("rs"), place.join("mod.rs")]),
            Source::File(name) => in_one_of(&[file.with_file_name(name)]),
        };
        let Contents { paths, modules, items } = Contents::of(text);
        let up_to_root = vec!["super".to_owned(); place.iter().count()];
        for path in paths.iter().map(|path| &path.segments) {
            let from_root =
                path.strip_prefix(&["crate".into()]).or(path.strip_prefix(&*up_to_root));
            self.imports.extend(from_root.map(|path| (path.to_vec(), file.clone())));
        }
        self.items.extend(items);
        for (name, source) in modules {
            self.add(&place.join(name), source, &file, read);
        }
    }
}

impl Graph {
    pub fn of(root: &str, read: Read<'_>) -> Self {
        let root = Contents::of(root.parse().unwrap());
        let mut modules = BTreeMap::<_, Module>::new();
        for (name, source) in root.modules {
            let place = PathBuf::from(&name);
            modules.entry(name).or_default().add(&place, source, Path::new("the root"), read);
        }
        // The names in the root, and the module that each stands for.
        let mut homes: BTreeMap<_, _> = modules.keys().map(|name| (name, name)).collect();
        for path in root.paths.iter().filter(|path| path.segments.len() > 1) {
            let first = path.segments.iter().find(|it| *it != "crate" && *it != "self");
            let Some((home, module)) = first.and_then(|it| modules.get_key_value(it)) else {
                continue;
            };
            let names =
                if path.name == "*" { module.items.iter().collect() } else { vec![&path.name] };
            for name in names {
                homes.entry(name).or_insert(home);
            }
        }
        let imported_by = |importer: &String, module: &Module| {
            let mut imported = BTreeMap::new();
            for (path, file) in &module.imports {
                let is_named =
                    |name: &String| path.first().is_some_and(|it| it == name || it == "*");
                for (_, &home) in homes.iter().filter(|it| is_named(it.0) && *it.1 != importer) {
                    let example = format!("{} in {}", path.join("::"), file.display());
                    imported.entry(home.clone()).or_insert(example.replace('\\', "/"));
                }
            }
            imported
        };
        Self(
            modules
                .iter()
                .map(|(name, module)| (name.clone(), imported_by(name, module)))
                .collect(),
        )
    }

    /// The shortest circle through each import that lies on one.
    pub fn circles(&self) -> Vec<String> {
        let mut circles = BTreeSet::new();
        for (from, imported) in &self.0 {
            for mut circle in imported.keys().filter_map(|to| self.shortest_way(to, from)) {
                let first = (0..circle.len()).min_by_key(|&n| circle[n]).unwrap();
                circle.rotate_left(first);
                circles.insert(circle);
            }
        }
        circles.iter().map(|circle| self.describe(circle)).collect()
    }

    fn shortest_way<'a>(&'a self, from: &'a String, to: &String) -> Option<Vec<&'a String>> {
        let (mut ways, mut seen) = (VecDeque::from([vec![from]]), BTreeSet::from([from]));
        while let Some(way) = ways.pop_front() {
            let last = way[way.len() - 1];
            if last == to {
                return Some(way);
            }
            let unseen = self.0[last].keys().filter(|next| seen.insert(next));
            ways.extend(unseen.map(|next| [&way[..], &[next]].concat()));
        }
        None
    }

    fn describe(&self, circle: &[&String]) -> String {
        let steps = circle.iter().zip(circle.iter().cycle().skip(1));
        let steps = steps.map(|(&from, &to)| format!("{from} ({}) -> ", self.0[from][to]));
        steps.chain([circle[0].clone()]).collect()
    }
}
