//! Labels around each piece of work, for a graphics debugger's list of events.

use std::ffi::CString;

use ash::ext::debug_utils;
use ash::vk;

use crate::Device;
use crate::pipeline::SlotRef;
use crate::stream::{Command, Rendering, Stream, Work};

/// An open label, which ends when it is dropped.
pub(super) struct Label<'a> {
    functions: &'a debug_utils::Device,
    commands: vk::CommandBuffer,
}

impl<'a> Label<'a> {
    /// Does nothing unless a debugger or the validation layer is attached. `commands` is recording.
    #[inline]
    pub fn begin(
        device: &'a Device,
        commands: vk::CommandBuffer,
        work: &Work,
        stream: &Stream,
    ) -> Option<Self> {
        let functions = device.debug_utils.as_ref()?;
        let text = CString::new(text(work, stream)?).ok()?;
        let label = vk::DebugUtilsLabelEXT::default().label_name(&text);
        // SAFETY: the command buffer is recording, and belongs to this thread.
        unsafe { functions.cmd_begin_debug_utils_label(commands, &label) };
        Some(Self { functions, commands })
    }
}

impl Drop for Label<'_> {
    fn drop(&mut self) {
        // SAFETY: as in `begin`, which opened the label.
        unsafe { self.functions.cmd_end_debug_utils_label(self.commands) };
    }
}

/// Copies and barriers name their resources, which say enough.
#[cold]
fn text(work: &Work, stream: &Stream) -> Option<String> {
    match work {
        Work::Render(rendering) => Some(rendering_text(rendering, stream)),
        Work::Dispatch { pipeline, .. } => Some(name(*pipeline)),
        _ => None,
    }
}

fn rendering_text(rendering: &Rendering, stream: &Stream) -> String {
    let body = rendering.body.of(&stream.commands).iter();
    let count =
        |it: &Command| if let Command::Draws { draws, .. } = it { draws.count() } else { 0 };
    let draws: usize = body.clone().map(count).sum();
    let mut pipelines = body.filter_map(|command| match command {
        Command::BindPipeline(slot) => Some(*slot),
        _ => None,
    });
    let work =
        pipelines.next().map_or("a clear".into(), |it| format!("{draws} draws from {}", name(it)));
    let (area, end) = (rendering.area, rendering.end.name());
    format!("{}x{}: {work}, ended by {end}", area.right - area.left, area.bottom - area.top)
}

fn name(slot: SlotRef) -> String {
    // SAFETY: the stream has not even been submitted.
    unsafe { slot.get() }.name.get().map_or("a new pipeline", |name| name).into()
}
