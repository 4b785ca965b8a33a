//! Presentation, to a surface that no one sees. `tools/check-window.sh` looks at real pixels.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use crate::common::*;

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, PartialEq)]
enum Event {
    Shown,
    Skipped,
    WindowLost,
}

struct Events(Sender<Event>);

impl PresenterHooks for Events {
    fn thread_started(&self, _: &str) {}

    fn window_lost(&self, _: &Error) {
        let _ = self.0.send(Event::WindowLost);
    }
}

/// The fields are dropped in this order.
struct Screen {
    events: Receiver<Event>,
    overlays: Receiver<OverlayTarget>,
    presenter: Presenter,
    paint: PipelineSlot,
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
        let options = DeviceOptions { windows, ..device_options() };
        let (device, (sender, events)) = (Device::new(&options)?, channel());
        let presenter = Presenter::new(device.clone(), Box::new(Events(sender.clone())));
        let on_present: PresentHook = Arc::new(move |shown| {
            drop(sender.send(if shown { Event::Shown } else { Event::Skipped }))
        });
        let encoder = EncoderOptions {
            inline,
            presenter: Some(presenter.clone()),
            on_present: Some(on_present),
            ..Default::default()
        };
        let sibling = device.sibling(&[])?;
        let (encoder, cache) = (Encoder::new(&sibling, &encoder)?, PipelineCache::new(&sibling)?);
        let gpu = Gpu { encoder, cache, device: sibling, audit: Audit(options.probe) };
        let (sender, overlays) = channel();
        presenter.set_overlay(Some(Box::new(move |target| {
            draw_corner(&device, target);
            let _ = sender.send(*target);
        })));
        let paint = gpu.compute("paint", &[BindingKind::StorageImage; 2])?;
        Ok(Self { events, overlays, presenter, paint, gpu })
    }

    fn frame(&mut self, options: &PresentOptions) -> Result<Event> {
        let picture = self.gpu.encoder.next_picture([SIDE; 2])?;
        self.gpu.encoder.dispatch(Dispatch {
            pipeline: &self.paint,
            bindings: &[Binding::StorageImage(&picture); 2],
            push: &[],
            groups: [1; 3],
            reason: BarrierReason::Swap,
        });
        self.gpu.encoder.present(&picture, options.clone())?;
        Ok(self.events.recv_timeout(PATIENCE).unwrap())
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
    assert!(matches!(screen.presenter.attach_headless([8, 8]), Err(Error::Unsupported(_))));
    let (start, interval) = (Instant::now(), Duration::from_millis(20));
    for _ in 0..4 {
        assert_eq!(
            screen.frame(&PresentOptions { interval, ..Default::default() })?,
            Event::Skipped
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
        let pass = (mode == Fifo).then(|| screen.paint.clone());
        let scaling = Scaling { upscale: pass.clone(), sharpen: pass, ..Default::default() };
        let options = PresentOptions { mode, scaling, ..Default::default() };
        screen.presenter.attach_headless([64, 32])?;
        for _ in 0..10 {
            assert_eq!(screen.frame(&options)?, Event::Shown);
        }
        assert_eq!(screen.drawn_at(64, 32), Rect::new(16, 0, 32, 32));

        screen.presenter.resize([0, 0]);
        assert_eq!(screen.frame(&options)?, Event::Skipped);
        screen.presenter.resize([20, 40]);
        assert_eq!(screen.frame(&options)?, Event::Shown);
        assert_eq!(screen.drawn_at(20, 40), Rect::new(0, 10, 20, 20));

        screen.gpu.audit.0.inject(Fault::SurfaceLost, 0);
        // A redraw may meet the fault first.
        let events = [screen.frame(&options)?, screen.events.recv_timeout(PATIENCE).unwrap()];
        assert!(events.contains(&Event::WindowLost) && events.contains(&Event::Skipped));
        assert!(!screen.presenter.is_attached());
        screen.presenter.attach_headless([16, 16])?;
        screen.frame(&options)?;
        assert_eq!(screen.drawn_at(16, 16), Rect::new(0, 0, 16, 16));
    }
    Ok(())
}

#[test]
#[ignore = "needs a driver with headless surfaces"]
fn the_last_picture_is_drawn_again_without_a_new_frame() -> Result<()> {
    for inline in [false, true] {
        let mut screen = Screen::new(true, inline)?;
        assert_eq!(screen.frame(&PresentOptions::default())?, Event::Skipped);
        screen.presenter.attach_headless([8, 8])?;
        screen.drawn_at(8, 8);
        screen.presenter.resize([30, 10]);
        assert_eq!(screen.drawn_at(30, 10), Rect::new(10, 0, 10, 10));
        assert_eq!(screen.events.try_iter().count(), 0);
    }
    Ok(())
}

#[test]
#[ignore = "needs a driver with headless surfaces"]
fn an_overlay_is_drawn_before_the_first_picture_and_after_the_encoder() -> Result<()> {
    let mut screen = Screen::new(true, false)?;
    screen.presenter.attach_headless([8, 8])?;
    screen.presenter.redraw();
    assert!(screen.drawn_at(8, 8).is_empty());
    assert_eq!(screen.frame(&PresentOptions::default())?, Event::Shown);

    let other = screen.gpu.device.sibling(&[])?;
    screen.gpu.encoder = Encoder::new(&other, &Default::default())?;
    screen.presenter.resize([9, 9]);
    screen.presenter.redraw();
    assert!(screen.drawn_at(9, 9).is_empty());
    Ok(())
}

#[test]
#[ignore = "needs a driver with headless surfaces"]
fn an_overlay_that_panics_in_a_redraw_costs_only_the_window() -> Result<()> {
    let mut screen = Screen::new(true, false)?;
    screen.presenter.set_overlay(Some(Box::new(|_| panic!("in the overlay"))));
    screen.presenter.attach_headless([8, 8])?;
    screen.presenter.redraw();
    assert_eq!(screen.events.recv_timeout(PATIENCE), Ok(Event::WindowLost));
    assert_eq!(screen.frame(&PresentOptions::default())?, Event::Skipped);
    Ok(())
}
