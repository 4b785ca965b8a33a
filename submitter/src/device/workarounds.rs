//! The one table of driver problems. No other file looks at a vendor or a driver.
//!
//! Some known problems need no entry, because they cannot occur on any driver:
//!
//! | problem | why not |
//! | --- | --- |
//! | AMD loses the device in a wait for work not yet submitted | the driver is asked to wait only for values that the submitter has put on the queue |
//! | Adreno 830 returns at once from a wait without a time limit | every wait for a semaphore goes a second at a time, and there are no fences |
//! | a write is declared as a read | a `Binding` is both the descriptor and the hazard |
//! | a query outlives its rendering | the encoder ends it with the rendering |
//! | swapchain images share a present semaphore | each image owns one |

use ash::vk::DriverId;

/// What is avoided on a driver, although the driver offers it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Workarounds {
    /// Qualcomm's driver reads pushed descriptors as null in some draws.
    pub avoid_push_descriptors: bool,
    /// Lavapipe samples 24-bit depth up to one step too high, since it multiplies by a rounded
    /// reciprocal. A shader that wants the stored bits must take the excess off.
    pub depth24_reads_high: bool,
}

impl Workarounds {
    pub(super) fn of(driver: DriverId) -> Self {
        Self {
            avoid_push_descriptors: driver == DriverId::QUALCOMM_PROPRIETARY,
            depth24_reads_high: driver == DriverId::MESA_LLVMPIPE,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_qualcomms_own_driver_avoids_push_descriptors() {
        assert!(Workarounds::of(DriverId::QUALCOMM_PROPRIETARY).avoid_push_descriptors);
        assert_eq!(Workarounds::of(DriverId::MESA_TURNIP), Workarounds::default());
    }
}
