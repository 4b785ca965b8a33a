//! Lending pictures to the host. An image is written again only when no one has a lease on it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ash::vk;

use super::{Picture, picture_image, size_of_view};
use crate::queue::TimelineSemaphore;
use crate::timeline::lock;
use crate::{Device, ImageView, Result, Serial};

/// A host that holds this many pictures gets no more, so that memory stays bounded.
pub const MAX_LENT_PICTURES: usize = 8;

/// Takes each picture, on the submitter.
pub type PictureSink = Box<dyn FnMut(LentPicture) + Send>;

/// One of a counted number of claims.
#[derive(Clone, Default)]
pub(crate) struct Lease(Arc<()>);

impl Lease {
    fn others(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}

/// The images that an encoder's pictures are written to. Until one is lent, there is only one.
#[derive(Default)]
pub(crate) struct PicturePool(Vec<(ImageView, Lease)>);

impl PicturePool {
    pub fn free_image(&mut self, device: &Arc<Device>, size: [u32; 2]) -> Result<ImageView> {
        self.0.retain(|(view, lease)| lease.others() > 0 || size_of_view(view) == size);
        let is_free =
            |(view, lease): &&(_, Lease)| lease.others() == 0 && size_of_view(view) == size;
        if let Some((view, _)) = self.0.iter().find(is_free) {
            return Ok(view.clone());
        }
        let view = picture_image(device, "output", size)?;
        self.0.push((view.clone(), Lease::default()));
        Ok(view)
    }

    /// An image that has left the pool is never written again, so any lease will do for it.
    pub fn lease(&self, view: &ImageView) -> Lease {
        let entry = self.0.iter().find(|(known, _)| known.raw() == view.raw());
        entry.map(|(_, lease)| lease.clone()).unwrap_or_default()
    }
}

/// A picture that stays as it is, in the `GENERAL` layout, until this is dropped.
pub struct LentPicture {
    /// All of its image.
    pub view: ImageView,
    /// The shape in which it is meant to be shown.
    pub aspect: [u32; 2],
    semaphore: Arc<TimelineSemaphore>,
    serial: Serial,
    /// On the image, and on one of the host's places.
    _leases: [Lease; 2],
}

impl LentPicture {
    /// A timeline semaphore, and the value at which the picture is complete. The work that signals
    /// it is already on the queue.
    pub fn ready_at(&self) -> (vk::Semaphore, u64) {
        (self.semaphore.raw(), self.serial.0)
    }
}

#[derive(Default)]
pub(super) struct Lender {
    sink: Mutex<Option<PictureSink>>,
    /// Apart from the sink, so that the encoder never waits for the host.
    has_sink: AtomicBool,
    lent: Lease,
}

impl Lender {
    pub fn set_sink(&self, sink: Option<PictureSink>) {
        let mut place = lock(&self.sink);
        self.has_sink.store(sink.is_some(), Relaxed);
        *place = sink;
    }

    pub fn has_sink(&self) -> bool {
        self.has_sink.load(Relaxed)
    }

    /// Takes the picture's lease, and tells whether the host got it.
    pub fn lend(
        &self,
        picture: &mut Picture,
        semaphore: &Arc<TimelineSemaphore>,
        serial: Serial,
    ) -> bool {
        let mut sink = lock(&self.sink);
        let lease = picture.lease.take().filter(|_| self.lent.others() < MAX_LENT_PICTURES);
        let (Some(sink), Some(lease)) = (sink.as_mut(), lease) else { return false };
        sink(LentPicture {
            view: picture.view.clone(),
            aspect: picture.options.scaling.aspect_of(&picture.view),
            semaphore: semaphore.clone(),
            serial,
            _leases: [lease, self.lent.clone()],
        });
        true
    }
}
