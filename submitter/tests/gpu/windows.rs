//! Presentation, to a surface that no one sees. `tools/check-window.sh` looks at real pixels.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use crate::common::*;

const PATIENCE: Duration = Duration::from_secs(60);

struct Screen {
    picture: ImageView,
    outcomes: Receiver<Presentation>,
    overlays: Receiver<OverlayTarget>,
    display: Display,
    gpu: Gpu,
}

/// An overlay with a rendering and state of its own.
fn draw_corner(device: &Device, target: &OverlayTarget) {
    let colors = [vk::RenderingAttachmentInfo::default()
        .image_view(target.view)
        .image_layout(vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)
        .load_op(vk::AttachmentLoadOp::CLEAR)];
    let corner = Rect::new(0, 0, 2, 2).into();
    let info =
        vk::RenderingInfo::default().render_area(corner).layer_count(1).color_attachments(&colors);
    // SAFETY: the buffer is recording, and the image is in this layout.
    unsafe {
        device.raw().cmd_begin_rendering(target.commands, &info);
        device.raw().cmd_set_scissor(target.commands, 0, &[corner]);
        device.raw().cmd_end_rendering(target.commands);
    }
}

impl Screen {
    fn new(windows: bool, inline: bool) -> Result<Self> {
        let (sender, outcomes) = channel();
        let on_present: PresentHook = Arc::new(move |outcome| drop(sender.send(outcome.clone())));
        let options = EncoderOptions { inline, on_present: Some(on_present), ..Default::default() };
        let gpu = Gpu::new(&DeviceOptions { windows, ..device_options() }, &options)?;
        let (display, (sender, overlays)) = (gpu.encoder.display().clone(), channel());
        let device = gpu.device.clone();
        display.set_overlay(Some(Box::new(move |target| {
            draw_corner(&device, target);
            let _ = sender.send(*target);
        })));
        Ok(Self { picture: gpu.image(COLOR)?, outcomes, overlays, display, gpu })
    }

    fn frame(&mut self, options: PresentOptions) -> Result<Presentation> {
        self.gpu.encoder.clear(&self.picture, ALL, paint(RED));
        self.gpu.encoder.present(self.picture.image(), &options)?;
        Ok(self.outcomes.recv_timeout(PATIENCE).unwrap())
    }

    /// Waits until the window is drawn at this size, and tells where the picture is.
    fn drawn_at(&self, width: u32, height: u32) -> Rect {
        let mut drawn = std::iter::repeat_with(|| self.overlays.recv_timeout(PATIENCE).unwrap());
        drawn.find(|it| it.extent == vk::Extent2D { width, height }).unwrap().picture
    }
}

#[test]
fn the_frame_limit_holds_without_a_window() -> Result<()> {
    let mut screen = Screen::new(false, false)?;
    assert!(matches!(screen.display.attach_headless([8, 8]), Err(Error::Unsupported(_))));
    let (start, interval) = (Instant::now(), Duration::from_millis(20));
    for _ in 0..4 {
        assert_eq!(
            screen.frame(PresentOptions { interval, ..Default::default() })?,
            Presentation::Skipped
        );
    }
    assert!(start.elapsed() >= 3 * interval);
    Ok(())
}

#[test]
#[ignore = "needs a driver with headless surfaces"]
fn a_window_is_resized_minimized_and_lost_in_every_mode() -> Result<()> {
    use PresentMode::*;
    for (mode, inline) in [(Fifo, false), (Mailbox, false), (Immediate, false), (Fifo, true)] {
        let mut screen = Screen::new(true, inline)?;
        let options = PresentOptions { mode, filter: vk::Filter::LINEAR, ..Default::default() };
        screen.display.attach_headless([64, 32])?;
        for _ in 0..10 {
            assert_eq!(screen.frame(options)?, Presentation::Shown);
        }
        assert_eq!(screen.drawn_at(64, 32), Rect::new(16, 0, 32, 32));

        screen.display.resize([0, 0]);
        assert_eq!(screen.frame(options)?, Presentation::Skipped);
        screen.display.resize([20, 40]);
        assert_eq!(screen.frame(options)?, Presentation::Shown);
        assert_eq!(screen.drawn_at(20, 40), Rect::new(0, 10, 20, 20));

        screen.gpu.audit.0.inject(Fault::SurfaceLost, 0);
        assert!(matches!(screen.frame(options)?, Presentation::WindowLost(_)));
        assert!(!screen.display.is_attached());
        screen.display.attach_headless([16, 16])?;
        screen.frame(options)?;
        assert_eq!(screen.drawn_at(16, 16), Rect::new(0, 0, 16, 16));
    }
    Ok(())
}

#[test]
#[ignore = "needs a driver with headless surfaces"]
fn the_last_picture_is_drawn_again_without_a_new_frame() -> Result<()> {
    let mut screen = Screen::new(true, false)?;
    assert_eq!(screen.frame(PresentOptions::default())?, Presentation::Skipped);
    // Other work on the picture must leave it ready for the window.
    screen.gpu.encoder.fill_image(screen.picture.image(), paint(BLUE), BarrierReason::Swap);
    screen.gpu.encoder.finish()?;
    screen.display.attach_headless([8, 8])?;
    screen.drawn_at(8, 8);
    screen.display.resize([30, 10]);
    assert_eq!(screen.drawn_at(30, 10), Rect::new(10, 0, 10, 10));
    assert_eq!(screen.outcomes.try_iter().count(), 0);
    Ok(())
}
