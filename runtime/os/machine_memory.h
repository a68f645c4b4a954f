#pragma once

#include <cstdint>

namespace rowflow {

/// The bytes that the machine, or the control group of this process, allows.
uint64_t allowedMemory();

/// Every batch frees and allocates the same large buffers. By default glibc hands them back to the
/// kernel each time, and faulting them in again costs more than parsing them.
void keepLargeBuffers();

/// Has the allocator give back what is free. It keeps that for each thread apart, where others cannot use it.
void returnFreeMemory();

}
