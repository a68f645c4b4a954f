#pragma once

#include <cstddef>
#include <cstdint>

namespace rowflow {

/// The address may be null, and the offset past its object.
[[gnu::always_inline]] inline void prefetchAt(const char* address, size_t offset) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const char*>(reinterpret_cast<uintptr_t>(address) + offset));
}

}
