//! A whole host: guest memory under write watches, a guest thread, and a vertical blank.
//!
//! The guest draws one stripe a frame, always from the same texture. The last picture has every
//! stripe only if each rewrite of that texture reached the GPU, and none reached it too early.

#[cfg(unix)]
mod guest;
#[cfg(unix)]
mod machine;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[cfg(unix)]
fn main() -> Outcome {
    use std::sync::atomic::Ordering::Relaxed;
    use std::thread;
    use std::time::Duration;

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
    let (frames, faults) = (guest::FRAMES, machine::FAULTS.load(Relaxed));
    assert_eq!(machine.board.stream_interrupts.load(Relaxed), frames);
    assert!(faults >= frames - 1);
    println!("{frames} frames and {faults} write faults; the picture is right");
    Ok(())
}

#[cfg(not(unix))]
fn main() -> Outcome {
    Err("this example watches memory with mprotect, which only Unix has".into())
}
