//! The flags with which a device is opened.

use xenos_recorder::Options;

use crate::status::{Failure, Outcome};

/// A flag of XenosCreateInfo and XenosDisplayInfo: a window can be attached.
pub const XENOS_CREATE_WINDOW: usize = 1;
/// A flag of both: run under the Vulkan validation layer, or pass on what a host's own reports.
pub const XENOS_CREATE_VALIDATE: usize = 2;

pub(crate) fn options_of_flags(flags: usize) -> Outcome<Options> {
    if flags & !(XENOS_CREATE_WINDOW | XENOS_CREATE_VALIDATE) != 0 {
        return Err(Failure::input("a flag is set that needs a newer xenos-vk"));
    }
    let mut options = Options::default();
    options.window = flags & XENOS_CREATE_WINDOW != 0;
    options.validate = flags & XENOS_CREATE_VALIDATE != 0;
    Ok(options)
}
