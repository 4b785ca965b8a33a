//! Save states.

use std::sync::atomic::Ordering;

use xenos_emu_gpu::ring::Ring;
use xenos_emu_gpu::save::{SaveError, SaveState};

use super::Backend;
use crate::recorder::Recorder;
use crate::{Error, ErrorKind, Result};

impl Backend {
    /// Everything that the GPU holds beside guest RAM: registers, shaders, the place in the ring,
    /// EDRAM, and what resolves and memory exports have written. Any device can restore it, under
    /// any settings.
    ///
    /// Stop the guest and [`pause`](Self::pause) first, and save its RAM afterwards, so that the
    /// two agree. Any thread of the host's.
    pub fn save(&self) -> Result<Vec<u8>> {
        let saved = self.on_decoder(|decoding| {
            decoding.decoder.count_vblanks(decoding.vblanks.swap(0, Ordering::Relaxed));
            let (decoder, ring) = (decoding.decoder.state().clone(), decoding.ring.state);
            let mmio = decoding.mmio.clone();
            decoding.recording.queue(&mut decoding.decoder, move |recorder| {
                let mut state = SaveState { decoder, ring, mmio: mmio.all(), ..Default::default() };
                recorder.save(&mut state).map(|()| state)
            })
        })?;
        Ok(self.supervisor.receive(&saved)?.to_bytes())
    }

    /// Goes on from what [`save`](Self::save) returned. Bytes that are damaged, or are something
    /// else, are refused, and nothing changes.
    ///
    /// Put the guest's RAM back first, without invalidating it. The backend must be new or paused
    /// for that, and a paused one stays so until [`resume`](Self::resume). Any thread of the host's.
    pub fn restore(&self, bytes: &[u8]) -> Result<()> {
        let state = SaveState::from_bytes(bytes).map_err(|error| match error {
            SaveError::OutOfMemory => Error::new(ErrorKind::OutOfMemory, error),
            _ => Error::input(error),
        })?;
        self.frame_timer.start();
        let restored = self.on_decoder(move |decoding| {
            decoding.decoder.restore(&state.decoder);
            decoding.vblanks.store(0, Ordering::Relaxed);
            decoding.ring = Ring::default();
            decoding.ring.state = state.ring;
            let mmio = decoding.mmio.clone();
            decoding.recording.queue(&mut decoding.decoder, move |recorder: &mut Recorder| {
                (0..).zip(&state.mmio).for_each(|(register, &value)| mmio.write(register, value));
                recorder.restore(&state)
            })
        })?;
        self.supervisor.receive(&restored)
    }
}
