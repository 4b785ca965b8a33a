//! Which memory is the device's own, and how much of that the system lets this process have.

use ash::vk;

/// Where there is no budget to read, the share of a heap that is taken to be free.
const UNKNOWN_BUDGET_PERCENT: u64 = 80;

/// The heap that images and the GPU's own buffers go to first.
fn device_heap(memory: &vk::PhysicalDeviceMemoryProperties) -> u32 {
    let is_local = |kind: &&vk::MemoryType| {
        kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
    };
    memory.memory_types_as_slice().iter().find(is_local).map_or(0, |kind| kind.heap_index)
}

/// The types of system memory, a bit for each. A device that shares the CPU's memory may have none.
pub(super) fn system_types(memory: &vk::PhysicalDeviceMemoryProperties) -> u32 {
    use vk::MemoryPropertyFlags as Flags;
    let plain = Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    let is_system = |(_, kind): &(usize, &vk::MemoryType)| {
        plain.contains(kind.property_flags) && kind.heap_index != device_heap(memory)
    };
    let types = memory.memory_types_as_slice().iter().enumerate();
    types.filter(is_system).fold(0, |bits, (index, _)| bits | 1 << index)
}

/// How many bytes an allocator that has `reserved` so many could have in all.
pub(super) fn allowance(
    memory: &vk::PhysicalDeviceMemoryProperties,
    budgets: Option<&vk::PhysicalDeviceMemoryBudgetPropertiesEXT<'_>>,
    reserved: u64,
) -> u64 {
    let heap = device_heap(memory) as usize;
    match budgets {
        Some(it) => {
            (it.heap_budget[heap].saturating_add(reserved)).saturating_sub(it.heap_usage[heap])
        }
        None => memory.memory_heaps[heap].size / 100 * UNKNOWN_BUDGET_PERCENT,
    }
}

#[cfg(test)]
mod tests {
    use vk::MemoryPropertyFlags as Flags;

    use super::*;

    fn with_types(types: &[(u32, Flags)]) -> vk::PhysicalDeviceMemoryProperties {
        let types =
            Vec::from_iter(types.iter().map(|&(heap_index, property_flags)| vk::MemoryType {
                property_flags,
                heap_index,
            }));
        let heaps = [4000, 1000].map(|size| vk::MemoryHeap::default().size(size));
        vk::PhysicalDeviceMemoryProperties::default().memory_types(&types).memory_heaps(&heaps)
    }

    fn discrete() -> vk::PhysicalDeviceMemoryProperties {
        let mapped = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        with_types(&[
            (0, Flags::empty()),
            (1, Flags::DEVICE_LOCAL),
            (0, mapped),
            (1, Flags::DEVICE_LOCAL | mapped),
            (0, mapped | Flags::DEVICE_COHERENT_AMD),
        ])
    }

    #[test]
    fn system_memory_is_the_plain_memory_of_another_heap() {
        assert_eq!(system_types(&discrete()), 0b101);
        let unified = with_types(&[(0, Flags::DEVICE_LOCAL), (0, Flags::HOST_VISIBLE)]);
        assert_eq!(system_types(&unified), 0);
    }

    #[test]
    fn the_allowance_is_the_budget_less_what_others_use() {
        let mut budgets = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        (budgets.heap_budget[1], budgets.heap_usage[1]) = (900, 500);
        assert_eq!(allowance(&discrete(), Some(&budgets), 300), 700);
        budgets.heap_usage[1] = 1500;
        assert_eq!(allowance(&discrete(), Some(&budgets), 300), 0);
        assert_eq!(allowance(&discrete(), None, 300), 800);
    }
}
