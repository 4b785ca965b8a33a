//! The recorder's part of a capture. It follows the decoder's journal a packet at a time, and
//! writes what each one made it upload ahead of that packet.

use std::fs::File;
use std::io::{self, BufWriter, Seek};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use crossbeam_channel::Sender;
use xenos_emu_gpu::decoder::DecoderState;
use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::pm4::Header;
use xenos_emu_gpu::record::{Batch, Event, Origin, Record};
use xenos_emu_gpu::trace::CaptureWriter;

use super::Recorder;
use crate::resources::Resources;
use crate::{Error, Result};

type Writer = CaptureWriter<BufWriter<File>>;

/// A capture that is waiting for a frame to start, or is under way. Its file has no name until it is
/// whole, so that even a crash leaves none behind.
pub(crate) struct Capturing {
    token: Arc<()>,
    path: PathBuf,
    /// The first failure takes the writer's place. It ends the capture, and not the backend.
    writer: io::Result<Writer>,
    frames_left: u32,
    has_begun: bool,
    outcome: Sender<Result<()>>,
}

/// Stands for one capture, and tells whether it is over.
#[derive(Clone, Debug)]
pub(crate) struct CaptureToken(Weak<()>);

impl CaptureToken {
    pub fn is_over(&self) -> bool {
        self.0.strong_count() == 0
    }
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    path.parent().filter(|_| !path.is_dir()).ok_or(io::ErrorKind::IsADirectory.into())
}

fn failure(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("cannot capture to {}: {cause}", path.display()))
}

impl Capturing {
    /// Opens a temporary file beside `path`.
    pub fn new(
        path: &Path,
        [title_id, ring_address]: [u32; 2],
        frames: NonZeroU32,
        outcome: Sender<Result<()>>,
    ) -> Result<Self> {
        let open = || {
            let path = std::path::absolute(path)?;
            let file = tempfile::tempfile_in(folder_of(&path)?)?;
            io::Result::Ok((
                CaptureWriter::new(BufWriter::new(file), title_id, ring_address)?,
                path,
            ))
        };
        let (writer, path) = open().map_err(|error| failure(path, error))?;
        let (token, frames_left) = (Arc::default(), frames.get());
        Ok(Self { token, path, writer: Ok(writer), frames_left, has_begun: false, outcome })
    }

    pub fn token(&self) -> CaptureToken {
        CaptureToken(Arc::downgrade(&self.token))
    }

    fn write(&mut self, write: impl FnOnce(&mut Writer) -> io::Result<()>) {
        if let Ok(Err(error)) = self.writer.as_mut().map(write) {
            self.writer = Err(error);
        }
    }

    fn write_memory(&mut self, contents: &[(GuestRange, Vec<u8>)]) {
        self.write(|out| contents.iter().try_for_each(|(at, bytes)| out.memory(at.start, bytes)));
    }

    fn write_event(&mut self, batch: &Batch, event: &Event) {
        match *event {
            Event::State { is_news: false, .. } => {}
            Event::State { ref state, .. } => self.write(|out| out.state(state)),
            Event::Read { address, bytes } => {
                self.write(|out| out.read_by_packet(address, batch.bytes(bytes)));
            }
            Event::Packet { words, buffer, depth } => {
                let words: &[u32] = bytemuck::cast_slice(batch.bytes(words));
                self.write(|out| out.packet(words, buffer, depth));
                self.frames_left -= u32::from(Header::from_raw(words[0]).is_swap());
            }
        }
    }

    fn is_over(&self) -> bool {
        self.frames_left == 0 || self.writer.is_err()
    }

    /// Gives the file its name if it is whole, and tells the host.
    fn close(self) {
        let result = self.writer.and_then(|writer| {
            let mut unnamed = writer.finish()?.into_inner()?;
            unnamed.rewind()?;
            let mut file = tempfile::Builder::new()
                .make_in(folder_of(&self.path)?, |it| File::create_new(it))?;
            io::copy(&mut unnamed, file.as_file_mut())?;
            file.as_file().sync_all()?;
            file.persist(&self.path)?;
            Ok(())
        });
        drop(self.token);
        let _ = self.outcome.send(result.map_err(|error| failure(&self.path, error)));
    }
}

impl Recorder {
    /// Has a capture begin with the next frame of the decoder's journal.
    pub fn start_capture(&mut self, capture: Capturing) -> Result<()> {
        if self.capture.is_some() {
            return Err(failure(&capture.path, "another capture is in progress"));
        }
        self.capture = Some(capture);
        Ok(())
    }

    pub fn cancel_capture(&mut self, token: &CaptureToken) {
        if self.capture.as_ref().is_some_and(|capture| capture.token().0.ptr_eq(&token.0)) {
            self.abandon_capture("it was cancelled");
        }
    }

    pub(super) fn abandon_capture(&mut self, cause: &str) {
        if let Some(capture) = self.capture.take() {
            self.end_capture(Capturing { writer: Err(io::Error::other(cause)), ..capture });
        }
    }

    fn end_capture(&mut self, capture: Capturing) {
        self.resources.mirror.stop_keeping_uploads();
        capture.close();
    }

    #[cold]
    pub(super) fn record_captured(&mut self, batch: &Batch, mut capture: Capturing) -> Result<()> {
        let mut recorded = 0;
        for entry in batch.journal() {
            let records = &batch.records()[recorded..entry.records];
            self.record_for(&mut capture, batch, records)?;
            recorded = entry.records;
            match &entry.event {
                event if capture.has_begun => capture.write_event(batch, event),
                Event::State { state, .. } if self.resources.gpu.stats.draws == 0 => {
                    self.begin_capture(&mut capture, state)?;
                }
                _ => {}
            }
            if capture.is_over() {
                self.end_capture(capture);
                return self.record_some(batch, &batch.records()[recorded..]);
            }
        }
        self.record_for(&mut capture, batch, &batch.records()[recorded..])?;
        self.capture = Some(capture);
        Ok(())
    }

    /// Writes what the first frame inherits.
    fn begin_capture(&mut self, capture: &mut Capturing, state: &DecoderState) -> Result<()> {
        let Resources { gpu, mirror, edram, .. } = &mut self.resources;
        capture.write(|out| out.state(state));
        let snapshot = edram.snapshot(gpu)?;
        capture.write(|out| out.edram(&snapshot));
        capture.write_memory(&mirror.download_gpu_written(gpu)?);
        mirror.keep_uploads();
        capture.has_begun = true;
        Ok(())
    }

    /// Records some of a batch, and writes the memory that it needed.
    fn record_for(
        &mut self,
        capture: &mut Capturing,
        batch: &Batch,
        part: &[Record],
    ) -> Result<()> {
        if !capture.has_begun {
            return self.record_some(batch, part);
        }
        for record in part {
            self.record_some(batch, std::slice::from_ref(record))?;
            let read_from_ram: Vec<_> = self.read_from_ram(batch, record).collect();
            let Resources { gpu, mirror, .. } = &mut self.resources;
            read_from_ram.into_iter().try_for_each(|range| mirror.require(gpu, range))?;
            capture.write_memory(&mirror.take_uploads());
            match (record, &mut capture.writer) {
                (Record::Store(store), Ok(out)) if store.origin == Origin::Gpu => {
                    out.note_store(store.range.start, batch.bytes(store.bytes));
                }
                (Record::EdramSnapshot(bytes, _), _) => {
                    capture.write(|out| out.edram(batch.bytes(*bytes)));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
