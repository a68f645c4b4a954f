#pragma once

/// How `rowflow-keychain get|set NAME` answers. The secret travels on standard output or input.
namespace rowflow::keychain {

inline constexpr const char* programName = "rowflow-keychain";

/// Its exit status. With `Unavailable`, standard error ends with the reason.
enum Status { Done, NoEntry, Unavailable };

}
