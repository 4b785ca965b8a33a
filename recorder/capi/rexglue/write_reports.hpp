// Reports the writes that a memory system in Xenia's style has caught. It does not depend on the SDK.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "xenos.h"

namespace xenos_vk {

// Returns the start and length of what may be unprotected. The caller holds the lock under which it
// arms watches, and unprotects before it lets go. `is_exact` says that this is no fault, but a file
// read or a release of memory.
inline std::pair<uint32_t, uint32_t> report_write(const XenosBackend *gpu, uint32_t start, uint32_t length,
                                                  bool is_exact) {
    uint32_t window = 0, window_length = 0;
    if (!is_exact && xenos_writable_around(gpu, start, &window, &window_length) == XENOS_STATUS_OK) {
        const uint32_t end = std::max(start + length, window + window_length);
        start = std::min(start, window);
        length = end - start;
    }
    xenos_invalidate(gpu, start, length);
    return {start, length};
}

} // namespace xenos_vk
