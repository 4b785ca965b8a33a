//! The backend's side of presentation. `tools/check-window.sh` tries a real window.

mod frames;
mod host_device;
mod reference;
mod scaling;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use xenos_recorder::raw_window_handle::{XlibDisplayHandle, XlibWindowHandle};
use xenos_recorder::{ErrorKind, Overlay, OverlayFrame};

use crate::common::*;

#[derive(Default)]
struct Presents(Mutex<Vec<bool>>);

impl Host for Presents {
    fn presented(&self, shown: bool) {
        self.0.lock().unwrap().push(shown);
    }
}

struct Unseen(#[expect(dead_code, reason = "only its count is read")] Arc<()>);

impl Overlay for Unseen {
    fn draw(&mut self, _: &OverlayFrame) {
        panic!("there is no window to draw in");
    }
}

#[test]
fn without_a_window_frames_are_limited_and_reported() {
    let mut guest = Guest::new(32, 32);
    (0..5).for_each(|_| guest.present());
    let (host, overlay) = (Arc::new(Presents::default()), Arc::new(()));
    let backend =
        Backend::headless(&settings(&["frame_limit=50"]), &options(), host.clone()).unwrap();
    backend.set_overlay(Some(Box::new(Unseen(overlay.clone()))));
    let start = Instant::now();
    backend.play(&trace(&guest), 0..5).unwrap();
    backend.finish().unwrap();
    assert!(start.elapsed() >= Duration::from_millis(80));
    assert_eq!(*host.0.lock().unwrap(), [false; 5]);
    drop(backend);
    assert_eq!(Arc::strong_count(&overlay), 1, "the overlay goes with the backend");
}

#[test]
fn a_window_needs_its_option() {
    let backend = Backend::headless(&settings(&[]), &options(), Arc::new(())).unwrap();
    let (display, window) = (XlibDisplayHandle::new(None, 0), XlibWindowHandle::new(1));
    // SAFETY: the call is refused before it looks at the handles.
    let refusal = unsafe { backend.attach_window(display.into(), window.into(), [8, 8]) };
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Input);
}
