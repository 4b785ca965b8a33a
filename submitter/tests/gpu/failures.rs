//! Lost devices, exhausted memory, panics and shutdown.

use std::sync::Arc;
use std::sync::mpsc::channel;

use crate::common::*;

/// Makes every kind of object, and waits for the GPU twice.
fn work(gpu: &mut Gpu) -> Result<()> {
    let mut textured = Textured::new(gpu)?;
    let (target, texture) = (gpu.image(COLOR)?, gpu.image(COLOR)?);
    gpu.encoder.clear(&texture, ALL, paint(RED));
    for _ in 0..2 {
        gpu.begin(&target, None);
        gpu.encoder.begin_query(0);
        textured.column(gpu, &target, 0, [&texture; 2], 0)?;
        assert_eq!(gpu.row(&target)?[0], [255, 255, 0, 255]);
    }
    Ok(())
}

/// Fails each occasion for `fault` in turn, and returns the errors.
fn errors_of(fault: Fault, inline: bool) -> Vec<Error> {
    let attempt = |spared| {
        let device =
            DeviceOptions { fallbacks: vec![Fallback::PushDescriptors], ..device_options() };
        device.probe.inject(fault, spared);
        let (sender, reported) = channel();
        let on_failure: FailureHook = Arc::new(move |error| sender.send(error.clone()).unwrap());
        let encoder = EncoderOptions { inline, on_failure: Some(on_failure), ..Default::default() };
        let mut stopped = None;
        let outcome = Gpu::new(&device, &encoder).and_then(|mut gpu| {
            let outcome = work(&mut gpu);
            stopped = gpu.device.check().err();
            assert_eq!(gpu.encoder.finish().err().is_some(), gpu.device.check().is_err());
            if outcome.is_ok() {
                return gpu.device.check().inspect_err(|error| stopped = Some(error.clone()));
            }
            outcome
        });
        assert_eq!(outcome.is_ok(), device.probe.is_pending(fault), "{fault:?} after {spared}");
        assert_eq!(reported.try_iter().collect::<Vec<_>>(), Vec::from_iter(stopped));
        outcome.err()
    };
    // How many command pools there are depends on timing, so go on only to the first success.
    let errors: Vec<_> = (0..).map_while(attempt).collect();
    assert!(!errors.is_empty(), "{fault:?} never struck");
    errors
}

#[test]
fn running_out_of_memory_is_one_error_wherever_it_happens() {
    use Fault::*;
    for fault in [
        BufferMemory,
        ImageMemory,
        ObjectMemory,
        DescriptorMemory,
        PipelineMemory,
        CommandMemory,
        QueryMemory,
    ] {
        let errors = errors_of(fault, false);
        assert!(errors.iter().all(|it| matches!(it, Error::OutOfMemory(_))), "{errors:?}");
    }
}

#[test]
fn device_loss_is_one_error() {
    for (fault, inline) in
        [(Fault::LostAtSubmit, false), (Fault::LostAtSubmit, true), (Fault::LostAtWait, false)]
    {
        let errors = errors_of(fault, inline);
        assert!(errors.iter().all(|it| matches!(it, Error::DeviceLost(_))), "{errors:?}");
    }
}

#[test]
fn a_panic_is_one_error_that_names_its_thread() {
    for (fault, inline, thread) in [
        (Fault::SubmitterPanic, false, "submitter"),
        (Fault::SubmitterPanic, true, "submitter"),
        (Fault::CompletionPanic, false, "completion"),
    ] {
        let expected = Error::Thread { thread, message: "it panicked: injected fault".into() };
        assert!(errors_of(fault, inline).iter().all(|it| *it == expected));
    }
}

#[test]
fn work_goes_on_after_a_failed_allocation() {
    both_ways(|gpu| {
        gpu.audit.0.inject(Fault::ImageMemory, 1);
        assert_eq!(work(gpu), Err(Error::OutOfMemory("allocating an image")));
        work(gpu)
    });
}

#[test]
fn shutdown_ends_waits_behind_a_pipeline_that_never_comes() {
    both_ways(|gpu| {
        let (target, (slot, _promise)) = (gpu.image(COLOR)?, gpu.slot()?);
        let device = gpu.device.clone();
        let stopper = std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(100));
            device.shut_down();
        });
        gpu.begin(&target, None);
        gpu.column(&slot, 0, RED, 0.0);
        let queued = std::iter::from_fn(|| gpu.encoder.submit().ok()).count();
        assert!(queued < 32, "the queue is bounded, but took {queued} streams");
        assert_eq!(gpu.encoder.finish(), Err(Error::ShutDown));
        assert_eq!(slot.wait(), Err(Error::ShutDown));
        stopper.join().unwrap();
        Ok(())
    });
}
