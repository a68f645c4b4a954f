#pragma once

namespace rowflow {

/// The message for what `catch (...)` has caught, which only a plugin throws.
inline constexpr const char* foreignException = "a plugin threw something that is not a std::exception.";

}
