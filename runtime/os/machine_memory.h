#pragma once

#include <cstdint>

namespace rowflow {

/// The bytes that the machine, or the control group of this process, allows.
uint64_t allowedMemory();

}
