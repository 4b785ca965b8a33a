//! Opens the device, joins the three stages, and starts their threads.

use std::sync::Arc;
use std::time::Duration;

use xenos_emu_gpu::decoder::{Decoder, Measurements};
use xenos_emu_gpu::memory::{GuestMemory, GuestRange};
use xenos_emu_gpu::ring::Ring;
use xenos_emu_gpu::store::StorePort;
use xenos_emu_gpu::warnings::Warnings;
use xenos_submitter::{Encoder, EncoderOptions};

use super::decoding::Decoding;
use super::display::Connection;
use super::recording::Recording;
use super::registers::PublishedRegisters;
use super::{Backend, Host, LogLevel, Mmio, Options, Supervisor, callbacks};
use crate::gpu::Gpu;
use crate::memory::Mirror;
use crate::recorder::{Hooks, Recorder};
use crate::settings::VisibilityQueries;
use crate::{Result, Settings};

/// The interrupt source of the command stream.
const STREAM_INTERRUPT: u32 = 1;
const GUEST_CPUS: u32 = 6;

fn log_to(host: &Arc<dyn Host>, level: LogLevel) -> impl Fn(&str) + Send + Sync + 'static {
    let host = host.clone();
    move |message| callbacks::call(|| host.log(level, message))
}

fn encoder(
    supervisor: &Arc<Supervisor>,
    connection: &Connection,
    settings: &Settings,
    pipeline_wait: Option<Duration>,
) -> Result<Encoder> {
    let (host, failing) = (supervisor.host.clone(), supervisor.clone());
    let observer = host.clone();
    let options = EncoderOptions {
        inline: !settings.threads,
        pipeline_wait,
        pipeline_statistics: settings.pipeline_statistics,
        on_thread_start: Some(Arc::new(move |name| {
            callbacks::mark_backend_thread();
            host.thread_started(name);
        })),
        on_failure: Some(Arc::new(move |error| failing.fail(error.clone().into()))),
        presenter: Some(connection.presenter()),
        on_present: Some(Arc::new(move |shown| observer.presented(shown))),
    };
    Ok(Encoder::new(&supervisor.device, &options)?)
}

impl Backend {
    pub(super) fn start(
        memory: GuestMemory,
        pipeline_wait: Option<Duration>,
        settings: &Settings,
        options: &Options,
        host: Arc<dyn Host>,
    ) -> Result<Self> {
        let _span = tracing::trace_span!("start a backend").entered();
        let connection = Connection::new(settings, options, &host)?;
        let supervisor = Supervisor::new(host.clone(), connection.device.clone());
        let encoder = encoder(&supervisor, &connection, settings, pipeline_wait)?;
        let (requests, queue) = crossbeam_channel::unbounded();
        // From here on, dropping the backend stops whatever has been started.
        let mut backend = Self {
            requests,
            threads: Vec::new(),
            memory: memory.clone(),
            invalidations: Arc::default(),
            write_watch: Arc::default(),
            mmio: Arc::new(Mmio::new(settings.display_size)),
            vblanks: Arc::default(),
            frame_timer: Arc::default(),
            is_live: pipeline_wait.is_some(),
            warnings: Warnings::new(log_to(&host, LogLevel::Warning)),
            settings: settings.clone(),
            options: options.clone(),
            connection,
            supervisor,
        };

        let (port, warnings) = (StorePort::new(memory.clone()), &backend.warnings);
        let gpu = Gpu::new(encoder, settings, warnings.clone())?;
        let measurements = Measurements {
            screen_extents: gpu.measures_extents(),
            visibility: settings.visibility_queries == VisibilityQueries::Measured,
        };
        let mirror = backend.mirror(&gpu, port.clone())?;
        let recorder = Recorder::new(gpu, mirror, backend.hooks())?;
        let registers = PublishedRegisters::new(backend.mmio.clone());
        let (recording, thread) =
            Recording::start(recorder, settings.threads, registers, &backend.supervisor)?;
        backend.threads.extend(thread);

        let decoding = Decoding {
            decoder: Decoder::new(port, warnings.clone()).with_measurements(measurements),
            recording,
            ring: Ring::default(),
            paused: false,
            memory,
            mmio: backend.mmio.clone(),
            vblanks: backend.vblanks.clone(),
            supervisor: backend.supervisor.clone(),
        };
        backend.threads.push(backend.supervisor.spawn("decoder", move || decoding.run(&queue))?);
        Ok(backend)
    }

    fn mirror(&self, gpu: &Gpu, port: StorePort) -> Result<Mirror> {
        let [watcher, filter] = [(); 2].map(|()| self.supervisor.host.clone());
        let own_watch = self.write_watch.clone();
        let watch = Box::new(move |range: GuestRange| match own_watch.get() {
            Some(watch) => watch.arm(range),
            None => watcher.watch(range.start..range.end),
        });
        let mut mirror = Mirror::new(gpu, port, self.invalidations.clone(), watch)?;
        mirror.set_readback_filter(Box::new(move |writer, range| {
            filter.wants_readback(writer, range.start..range.end)
        }));
        Ok(mirror)
    }

    fn hooks(&self) -> Hooks {
        let [signalled, interrupted, observer] = [(); 3].map(|()| self.supervisor.host.clone());
        let (mmio, frame_timer) = (self.mmio.clone(), self.frame_timer.clone());
        Hooks {
            is_live: self.is_live,
            fence_written: Box::new(move |range| signalled.fence_written(range.start..range.end)),
            report: Box::new(move |register, value| mmio.write(register, value)),
            interrupt: Box::new(move |cpus| {
                for cpu in (0..GUEST_CPUS).filter(|cpu| cpus & (1 << cpu) != 0) {
                    interrupted.interrupt(STREAM_INTERRUPT, cpu);
                }
            }),
            frame_stats: Arc::new(move |mut stats| {
                stats.frame_ns = frame_timer.lap_ns();
                observer.frame_completed(&stats);
            }),
        }
    }
}
