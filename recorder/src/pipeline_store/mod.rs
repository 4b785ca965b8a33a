//! A title's pipeline store on disk: what to build, and the driver's own cache.
//!
//! Nothing here fails a frame. What cannot be read or written is a warning.

mod log;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ahash::AHashSet;
use xenos_emu_gpu::warnings::{Warning, Warnings};
use xenos_shader_xlate::Xsh;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use log::Entry;

const LOG_NAME: &str = "pipelines.xvks";
/// How long after new pipelines the driver's cache is saved. It can be many megabytes.
const BLOB_DELAY: Duration = Duration::from_secs(20);

/// The kinds of [`Entry`].
pub(crate) mod kind {
    pub const VERTEX_SHADER: u32 = 0;
    pub const PIXEL_SHADER: u32 = 1;
    pub const PIPELINE: u32 = 2;
    pub const HELPER: u32 = 3;
    /// A vertex and a pixel shader that came without a pipeline, from a `TITLE.xsh`.
    pub const SHIPPED_SHADERS: [u32; 2] = [4, 5];
}

pub(crate) struct PipelineStore {
    folder: PathBuf,
    /// Named after the device and driver, so that each keeps its own and sets the others aside.
    blob_path: PathBuf,
    warnings: Warnings,
    writer: Mutex<Writer>,
}

#[derive(Default)]
struct Writer {
    file: Option<File>,
    stored: AHashSet<Entry>,
    /// When the first pipeline was built that the saved blob lacks.
    unsaved_since: Option<Instant>,
    save_is_queued: bool,
}

impl PipelineStore {
    /// Opens the store of a title under `root`, and returns its entries. `driver` is the header of
    /// the driver's cache blobs.
    pub fn open(root: &Path, title: u32, driver: &[u8], warnings: Warnings) -> (Self, Vec<Entry>) {
        let folder = root.join(format!("{title:08X}"));
        let blob_path = folder.join(format!("driver-{:016x}.blob", xxh3_64(driver)));
        let store = Self { folder, blob_path, warnings, writer: Mutex::default() };
        let path = store.folder.join(LOG_NAME);
        let (entries, damaged) = log::decode_all(&store.read(&path));
        if damaged > 0 {
            store.warn(&path, &format!("{damaged} damaged bytes were passed over"));
        }
        let file =
            std::fs::create_dir_all(&store.folder).and_then(|()| log::open_for_append(&path));
        let file = file.map_err(|error| store.warn(&path, &error)).ok();
        let stored = entries.iter().cloned().collect();
        *store.writer() = Writer { file, stored, ..Writer::default() };
        (store, entries)
    }

    fn writer(&self) -> MutexGuard<'_, Writer> {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn warn(&self, path: &Path, cause: &dyn std::fmt::Display) {
        self.warnings.raise(Warning::PipelineStore, || format!("pipeline store {path:?}: {cause}"));
    }

    fn read(&self, path: &Path) -> Vec<u8> {
        std::fs::read(path).unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::NotFound {
                self.warn(path, &error);
            }
            Vec::new()
        })
    }

    /// Adds the shaders of a `TITLE.xsh`, and gives the entries of those that are new.
    pub fn import(&self, storage: &Xsh) -> Vec<Entry> {
        if let Some(damage) = storage.damage() {
            self.warnings
                .raise(Warning::PipelineStore, || format!("Xenia's shader storage: {damage}"));
        }
        let entries = storage.shaders.iter().map(|(stage, words)| Entry {
            kind: kind::SHIPPED_SHADERS[*stage as usize],
            words: words.clone(),
        });
        let mut seen = AHashSet::new();
        let is_new =
            |entry: &Entry| !self.writer().stored.contains(entry) && seen.insert(entry.clone());
        let new = Vec::from_iter(entries.filter(is_new));
        self.add(new.clone());
        new
    }

    /// Notes that a pipeline was built, and appends those of its entries that are new.
    pub fn add(&self, mut entries: Vec<Entry>) {
        let mut writer = self.writer();
        writer.unsaved_since.get_or_insert_with(Instant::now);
        entries.retain(|entry| !writer.stored.contains(entry));
        let Some(file) = &writer.file else { return };
        match log::append(file, &entries) {
            Ok(()) => writer.stored.extend(entries),
            Err(error) => self.warn(&self.folder.join(LOG_NAME), &error),
        }
    }

    /// The driver's saved cache, if it is whole. Drivers do not check it themselves.
    pub fn load_blob(&self) -> Option<Vec<u8>> {
        let mut blob = self.read(&self.blob_path);
        let checksum = blob.split_off(blob.len().checked_sub(8)?);
        let is_whole = checksum == xxh3_64(&blob).to_le_bytes();
        if !is_whole {
            self.warn(&self.blob_path, &"it is damaged, and was set aside");
        }
        is_whole.then_some(blob)
    }

    /// True once for each time that the saved blob has been out of date for a while.
    pub fn blob_is_due(&self) -> bool {
        let mut writer = self.writer();
        writer.unsaved_since.is_some_and(|since| since.elapsed() > BLOB_DELAY)
            && !std::mem::replace(&mut writer.save_is_queued, true)
    }

    /// Replaces the saved blob in one step, if any pipeline was built since the last time.
    pub fn save_blob(&self, blob: impl FnOnce() -> Option<Vec<u8>>) {
        let mut writer = self.writer();
        writer.save_is_queued = false;
        let wanted = writer.unsaved_since.take().is_some() && writer.file.is_some();
        drop(writer);
        let Some(blob) = wanted.then(blob).flatten() else { return };
        let saved = tempfile::NamedTempFile::new_in(&self.folder).and_then(|mut file| {
            file.write_all(&blob)?;
            file.write_all(&xxh3_64(&blob).to_le_bytes())?;
            Ok(file.persist(&self.blob_path)?)
        });
        if let Err(error) = saved {
            self.warn(&self.blob_path, &error);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(root: &Path, driver: &[u8]) -> (PipelineStore, Vec<Entry>) {
        PipelineStore::open(root, 0x4D53_09C9, driver, Warnings::default())
    }

    fn entry(word: u32) -> Entry {
        Entry { kind: kind::HELPER, words: vec![word; 8] }
    }

    #[test]
    fn entries_are_written_once_and_shared_by_every_driver() {
        let root = tempfile::tempdir().unwrap();
        for word in [1, 2] {
            open(root.path(), b"one").0.add(vec![entry(1), entry(word + 1)]);
        }
        assert_eq!(open(root.path(), b"other").1, [entry(1), entry(2), entry(3)]);
    }

    #[test]
    fn a_blob_comes_back_only_whole_and_to_its_own_driver() {
        let root = tempfile::tempdir().unwrap();
        let (store, _) = open(root.path(), b"one");
        store.add(Vec::new());
        store.save_blob(|| Some(b"made-up contents".to_vec()));
        assert_eq!(open(root.path(), b"one").0.load_blob().unwrap(), b"made-up contents");
        assert_eq!(open(root.path(), b"other").0.load_blob(), None);

        let mut bytes = std::fs::read(&store.blob_path).unwrap();
        bytes[3] ^= 1;
        std::fs::write(&store.blob_path, bytes).unwrap();
        assert_eq!(store.load_blob(), None);
        assert_eq!(store.warnings.count(Warning::PipelineStore), 1);
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_a_warning() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (store, entries) = open(file.path(), b"one");
        store.add(vec![entry(1)]);
        store.save_blob(|| unreachable!("there is nowhere to save it"));
        assert!(entries.is_empty() && store.warnings.count(Warning::PipelineStore) > 0);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn what_a_full_disk_refused_is_written_when_there_is_room() {
        let root = tempfile::tempdir().unwrap();
        let (store, _) = open(root.path(), b"one");
        let full = log::open_for_append(Path::new("/dev/full")).unwrap();
        let roomy = store.writer().file.replace(full);
        store.add(vec![entry(1)]);
        assert_eq!(store.warnings.count(Warning::PipelineStore), 1);

        store.writer().file = roomy;
        store.add(vec![entry(1)]);
        assert_eq!(open(root.path(), b"one").1, [entry(1)]);
    }
}
