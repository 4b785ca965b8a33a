//! Reading a picture: as it is, or as a window would show it without the overlay.

use std::sync::Arc;

use ash::vk;

use super::canvas::{Canvas, PAINTED, SCALED};
use super::scaler::Scaler;
use super::{Scaling, picture_image, size_of_view};
use crate::{Buffer, Device, ImageView, Memory, Result};

/// The tightly packed pixels. The picture's stream has been submitted.
pub(crate) fn screenshot(
    device: &Arc<Device>,
    picture: &ImageView,
    window: Option<(&Scaling, [u32; 2])>,
) -> Result<Vec<u8>> {
    let (mut scaler, mut canvas) = (Scaler::new(device), Canvas::new(device)?);
    let Some((scaling, size @ [width, height])) = window else {
        canvas.commands.begin()?;
        canvas.transition(picture.image().raw(), SCALED, SCALED);
        return read(device, canvas, picture);
    };
    let (window, extent) =
        (picture_image(device, "screenshot", size)?, vk::Extent2D { width, height });
    canvas.paint(Some(&scaler.plan(picture, scaling, extent)?), window.image().raw(), extent)?;
    canvas.transition(window.image().raw(), PAINTED, SCALED);
    read(device, canvas, &window)
}

/// Ends a recording with a copy of an image that is ready for it, and waits for that.
fn read(device: &Arc<Device>, mut canvas: Canvas, view: &ImageView) -> Result<Vec<u8>> {
    let bytes = 4 * size_of_view(view).map(u64::from).iter().product::<u64>();
    let pixels = Buffer::new(device, "screenshot", bytes, Default::default(), Memory::Cached)?;
    let layer = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    let region = vk::BufferImageCopy::default().image_subresource(layer.layer_count(1));
    let (image, regions) = (view.image().raw(), [region.image_extent(view.image().extent(0))]);
    let (raw, commands) = (device.raw(), canvas.commands.raw);
    // SAFETY: the buffer is recording, the image is in this layout, and its pixels fit.
    unsafe { raw.cmd_copy_image_to_buffer(commands, image, SCALED.0, pixels.raw(), &regions) };
    canvas.commands.publish_copies();
    canvas.submit(None)?;
    canvas.wait()?;
    // SAFETY: the copy is complete and visible to the host, and nothing else has the buffer.
    Ok(unsafe { pixels.whole().mapping().as_ref() }.to_vec())
}
