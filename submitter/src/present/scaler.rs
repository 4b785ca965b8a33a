//! Which passes take a picture to its place in a window, and the images between them.

use std::sync::Arc;

use ash::vk;

use super::{Scaling, picture_image, size_of_view};
use crate::{Device, ImageView, PipelineSlot, Rect, Result};

/// The way of one picture to its place. A blit from the last image ends it.
pub(super) struct ScalePlan<'a> {
    pub picture: &'a ImageView,
    pub scaling: &'a Scaling,
    /// Each pass, or with `None` a blit, and the image that it fills.
    pub steps: Vec<(Option<&'a PipelineSlot>, &'a ImageView)>,
    pub place: Rect,
}

pub(super) struct Scaler {
    device: Arc<Device>,
    images: Vec<ImageView>,
}

impl Scaler {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), images: Vec::new() }
    }

    /// Waits for the pipelines, and makes the images.
    pub fn plan<'a>(
        &'a mut self,
        picture: &'a ImageView,
        scaling: &'a Scaling,
        window: vk::Extent2D,
    ) -> Result<ScalePlan<'a>> {
        let place = letterbox(scaling.aspect_of(picture), window);
        // Whoever asked for a pipeline hears that its build failed.
        let [upscale, sharpen] = [&scaling.upscale, &scaling.sharpen]
            .map(|pass| pass.as_ref().filter(|pass| pass.wait() == Ok(true)));
        let (passes, size) =
            passes(upscale, sharpen, size_of_view(picture), [place.width(), place.height()]);
        self.images.retain(|image| size_of_view(image) == size);
        self.images.truncate(passes.len());
        while self.images.len() < passes.len() {
            self.images.push(picture_image(&self.device, "scaled output", size)?);
        }
        Ok(ScalePlan {
            picture,
            scaling,
            steps: passes.into_iter().zip(&self.images).collect(),
            place,
        })
    }
}

/// The passes before the last blit, with `None` for a blit, and the size that they fill.
fn passes<T>(
    upscale: Option<T>,
    sharpen: Option<T>,
    from: [u32; 2],
    to: [u32; 2],
) -> (Vec<Option<T>>, [u32; 2]) {
    let shrinks = to[0] < from[0] || to[1] < from[1];
    match (upscale.filter(|_| !shrinks && to != from), sharpen) {
        (None, None) => (Vec::new(), from),
        (None, sharpen) if !shrinks => (vec![sharpen], from),
        (upscale, None) => (vec![upscale], to),
        (upscale, sharpen) => (vec![upscale, sharpen], to),
    }
}

/// The largest rectangle in the middle of `window` that has this shape.
fn letterbox(shape: [u32; 2], window: vk::Extent2D) -> Rect {
    let fit = |side: u32, window_other: u32, other: u32, most: u32| {
        let scaled =
            (u64::from(side) * u64::from(window_other) + u64::from(other / 2)) / u64::from(other);
        scaled.clamp(1, most.into()) as u32
    };
    let width = fit(shape[0], window.height, shape[1], window.width);
    let height = fit(shape[1], window.width, shape[0], window.height);
    Rect::new((window.width - width) / 2, (window.height - height) / 2, width, height)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_keeps_its_shape_in_the_middle() {
        let place = |picture, width, height| letterbox(picture, vk::Extent2D { width, height });
        assert_eq!(place([1280, 720], 1920, 1080), Rect::new(0, 0, 1920, 1080));
        assert_eq!(place([1280, 720], 640, 480), Rect::new(0, 60, 640, 360));
        assert_eq!(place([640, 480], 1280, 720), Rect::new(160, 0, 960, 720));
        assert_eq!(place([8192, 1], 3, 3), Rect::new(0, 1, 3, 1));
    }

    #[test]
    fn a_picture_is_upscaled_only_to_a_larger_size() {
        let (upscale, sharpen, from) = (Some('u'), Some('s'), [4, 4]);
        assert_eq!(passes(upscale, sharpen, from, [8, 4]), (vec![upscale, sharpen], [8, 4]));
        assert_eq!(passes(upscale, sharpen, from, from), (vec![sharpen], from));
        assert_eq!(passes(upscale, sharpen, from, [8, 2]), (vec![None, sharpen], [8, 2]));
        assert_eq!(passes(None, sharpen, from, [8, 8]), (vec![sharpen], from));
    }
}
