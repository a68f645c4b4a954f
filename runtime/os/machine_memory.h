#pragma once

#include <cstdint>

namespace rowflow {

/// The bytes that the machine, or the control group of this process, allows.
uint64_t allowedMemory();

/// Has the allocator give back what is free. It keeps that for each thread apart, where others cannot use it.
void returnFreeMemory();

}
