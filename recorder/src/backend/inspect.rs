//! What `xenos-replay` needs to look inside a frame. None of it is promised to hosts.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam_channel::{Receiver, Sender, bounded};
use xenos_emu_gpu::decoder::Decoder;
use xenos_emu_gpu::edram::TILE_BYTES;
use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::record::{Batch, Record};
use xenos_emu_gpu::trace::Consumer;
pub use xenos_submitter::vk::ShaderStageFlags as StageFlags;
use xenos_submitter::{Buffer, RenderingEnd};
pub use xenos_submitter::{Executable, PipelineReport};

use super::decoding::{Decoding, Request};
use super::recording::Recording;
use super::{Backend, Trace};
pub use crate::draw::{DrawPlan, ResolveDraw};
use crate::edram::Edram;
pub use crate::pipelines::shader_names;
use crate::recorder::Recorder;
use crate::resources::Resources;
use crate::{Error, Result};

/// How many readings may wait for the caller before the GPU has to.
const WAITING_READINGS: usize = 8;

/// A place between two draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// How many swaps came before.
    pub frame: usize,
    /// How many draws and resolves of that frame came before.
    pub draws: usize,
}

/// Something to read on the GPU.
#[derive(Clone, Debug)]
pub enum Subject {
    /// Tiles of EDRAM, as a snapshot holds them.
    Tiles {
        /// They do not wrap.
        tiles: Range<u32>,
        /// Which of a guest pixel's host pixels.
        plane: [u32; 2],
    },
    /// The GPU's copy of guest memory.
    Memory(GuestRange),
}

impl Backend {
    /// The device, its driver and the capabilities that it lacks, each under a heading.
    #[doc(hidden)]
    pub fn describe_device(&self) -> Vec<(&'static str, String)> {
        self.supervisor.device.describe()
    }

    /// Waits until the workers have built and optimized every pipeline that has been asked for.
    #[doc(hidden)]
    pub fn wait_for_pipelines(&self) -> Result<()> {
        while !self.on_recorder(|recorder| Ok(recorder.gpu().builds.are_idle()))? {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        Ok(())
    }

    /// Plays a trace from its start, and yields the bytes of each subject at its moment. The
    /// moments must be in order. Playing ends with the frame of the last.
    #[doc(hidden)]
    pub fn probe(
        &self,
        trace: &Trace,
        probes: Vec<(Moment, Subject)>,
    ) -> impl Iterator<Item = Result<Vec<u8>>> {
        let (trace, count) = (trace.clone(), probes.len());
        let (readings, received) = bounded(WAITING_READINGS);
        let prober =
            Prober { now: Moment::default(), probes: probes.into(), readings, tiles: None };
        let job = move |decoding: &mut Decoding| play(decoding, &trace, prober);
        let _ = self.requests.send(Request::Job(Box::new(job)));
        (0..count).map(move |_| self.supervisor.receive(&received))
    }
}

fn play(decoding: &mut Decoding, trace: &Trace, prober: Prober) -> Result<()> {
    let Decoding { decoder, recording, supervisor, .. } = decoding;
    let mut detour = Detour { recording, prober: Arc::new(Mutex::new(prober)) };
    for frame in 0..trace.frame_count() {
        trace.parsed().play(frame..frame + 1, decoder, &mut detour)?;
        let is_done = detour.queue(decoder, |prober, _| Ok(prober.probes.is_empty()))?;
        if supervisor.receive(&is_done)? {
            return Ok(());
        }
    }
    let end = Moment { frame: usize::MAX, draws: usize::MAX };
    detour.queue(decoder, move |prober, recorder| prober.read_until(end, recorder)).map(drop)
}

/// Takes each batch to the recorder by way of a [`Prober`], so that the usual way has no test for one.
struct Detour<'a> {
    recording: &'a mut Recording,
    prober: Arc<Mutex<Prober>>,
}

impl Detour<'_> {
    fn queue<T: Send + 'static>(
        &mut self,
        decoder: &mut Decoder,
        job: impl FnOnce(&mut Prober, &mut Recorder) -> Result<T> + Send + 'static,
    ) -> Result<Receiver<T>> {
        let prober = self.prober.clone();
        self.recording.queue(decoder, move |recorder| {
            job(&mut prober.lock().unwrap_or_else(PoisonError::into_inner), recorder)
        })
    }
}

impl Consumer for Detour<'_> {
    type Error = Error;

    fn take(&mut self, decoder: &mut Decoder) -> Result<()> {
        let mut batch = Batch::default();
        decoder.take_batch(&mut batch);
        self.queue(decoder, move |prober, recorder| prober.record(&batch, recorder)).map(drop)
    }

    fn settle(&mut self, decoder: &mut Decoder) -> Result<()> {
        self.take(decoder)?;
        self.recording.settle(decoder)
    }
}

struct Prober {
    now: Moment,
    probes: VecDeque<(Moment, Subject)>,
    readings: Sender<Vec<u8>>,
    /// Where tiles pass through.
    tiles: Option<Buffer>,
}

impl Prober {
    fn record(&mut self, batch: &Batch, recorder: &mut Recorder) -> Result<()> {
        for record in batch.records() {
            let is_draw = matches!(record, Record::Draw(_) | Record::Resolve(_));
            let is_swap = matches!(record, Record::Swap(_));
            // As late as may be, so that a snapshot ahead of the first draw has been loaded.
            if is_draw || is_swap {
                self.read_until(self.now, recorder)?;
            }
            recorder.record_some(batch, std::slice::from_ref(record))?;
            self.now.draws += usize::from(is_draw);
            if is_swap {
                self.now = Moment { frame: self.now.frame + 1, draws: 0 };
                recorder.end_frame(|_| {})?;
            }
        }
        Ok(())
    }

    /// Starts the readings that are due. Nothing waits for them here.
    fn read_until(&mut self, moment: Moment, recorder: &mut Recorder) -> Result<()> {
        let due = self.probes.partition_point(|(at, _)| *at <= moment);
        if due == 0 {
            return Ok(());
        }
        let Resources { gpu, mirror, edram, .. } = recorder.resources();
        gpu.encoder.end_rendering(RenderingEnd::Readback);
        for (_, subject) in self.probes.drain(..due) {
            let range = match subject {
                Subject::Tiles { tiles, plane } => {
                    let buffer = self.tiles.take().map_or_else(|| Edram::tile_buffer(gpu), Ok)?;
                    let buffer = self.tiles.insert(buffer);
                    let [start, end] = [tiles.start, tiles.end].map(|n| u64::from(n * TILE_BYTES));
                    edram.copy_tiles(gpu, tiles, plane, buffer)?;
                    buffer.range(start, end - start)
                }
                Subject::Memory(range) => {
                    mirror.require(gpu, range)?;
                    mirror.buffer().range(range.start.into(), range.len().into())
                }
            };
            let readings = self.readings.clone();
            gpu.encoder.read_buffer(range, move |bytes| drop(readings.send(bytes.to_vec())))?;
        }
        Ok(gpu.encoder.submit().map(drop)?)
    }
}
