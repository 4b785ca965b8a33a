//! Bringing buffers and images back to the CPU.

use super::{BarrierReason, Encoder, ImageRegion};
use crate::{Buffer, BufferRange, Error, Image, Result};

impl Encoder {
    /// Has the completion thread give `callback` what `range` holds at this point of the stream.
    /// If the open rendering wrote it, end that first.
    pub fn read_buffer(
        &mut self,
        range: BufferRange<'_>,
        callback: impl FnOnce(&[u8]) + Send + 'static,
    ) -> Result<()> {
        if range.size == 0 {
            self.on_complete(|_| callback(&[]));
            return Ok(());
        }
        let copy = self.temporary_buffer("read-back", range.size)?;
        self.copy_buffer(range, &copy, 0, BarrierReason::Readback);
        self.deliver(copy, callback);
        Ok(())
    }

    /// Has the completion thread give `callback` the tightly packed texels of a region.
    pub fn read_image(
        &mut self,
        image: &Image,
        region: &ImageRegion,
        callback: impl FnOnce(&[u8]) + Send + 'static,
    ) -> Result<()> {
        let copy = self.temporary_buffer("read-back", region.size(image)?)?;
        self.copy_image_to_buffer(image, region, copy.whole(), BarrierReason::Readback);
        self.deliver(copy, callback);
        Ok(())
    }

    /// Submits, waits, and returns what `range` holds.
    pub fn download_buffer(&mut self, range: BufferRange<'_>) -> Result<Vec<u8>> {
        self.download(|encoder, keep| encoder.read_buffer(range, keep))
    }

    /// Submits, waits, and returns the tightly packed texels of a region.
    pub fn download_image(&mut self, image: &Image, region: &ImageRegion) -> Result<Vec<u8>> {
        self.download(|encoder, keep| encoder.read_image(image, region, keep))
    }

    fn download(
        &mut self,
        read: impl FnOnce(&mut Self, Box<dyn FnOnce(&[u8]) + Send>) -> Result<()>,
    ) -> Result<Vec<u8>> {
        self.end_rendering(super::RenderingEnd::Readback);
        let (sender, receiver) = crossbeam_channel::bounded(1);
        read(self, Box::new(move |bytes| drop(sender.send(bytes.to_vec()))))?;
        self.finish()?;
        receiver.try_recv().map_err(|_| Error::ShutDown)
    }

    fn deliver(&mut self, copy: Buffer, callback: impl FnOnce(&[u8]) + Send + 'static) {
        // SAFETY: the copy is complete and visible to the host, and nothing else has the buffer.
        self.on_complete(move |_| callback(unsafe { copy.whole().mapping().as_ref() }));
    }
}
