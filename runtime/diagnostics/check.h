#pragma once

namespace rowflow {

/// Throws std::logic_error, so that the run fails and changes nothing.
[[noreturn]] void failCheck(const char* condition, const char* file, int line);

}

/// For a rule that only a bug in Rowflow or a plugin can break. It holds in release builds too.
#define ROWFLOW_CHECK(condition) ((condition) ? void() : rowflow::failCheck(#condition, __FILE__, __LINE__))
