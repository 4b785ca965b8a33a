//! A whole host: guest memory under the write watch, a guest thread, and a vertical blank.
//!
//! The guest draws one stripe a frame, always from the same texture. The last picture has every
//! stripe only if each rewrite of that texture reached the GPU, and none reached it too early.

mod guest;
mod machine;

use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Outcome {
    let machine = machine::Machine::power_on()?;
    thread::scope(|scope| {
        let guest = scope.spawn(|| guest::run(&machine));
        while !guest.is_finished() {
            machine.gpu.vblank();
            thread::sleep(Duration::from_secs(1) / 60);
        }
        guest.join().expect("the guest does not panic")
    })?;

    let picture = machine.gpu.screenshot()?;
    assert_eq!([picture.width, picture.height], [guest::SIDE; 2]);
    for (at, pixel) in (0..).zip(picture.rgba.chunks(4)) {
        assert_eq!(pixel[..3], guest::color(at % guest::SIDE / guest::STRIPE)[..3]);
    }
    machine.gpu.finish()?;
    let (frames, faults) = (guest::FRAMES, machine.board.faults.load(Relaxed));
    assert_eq!(machine.board.stream_interrupts.load(Relaxed), frames);
    assert!(faults >= (frames - 1).into());
    println!("{frames} frames and {faults} write faults; the picture is right");
    Ok(())
}
