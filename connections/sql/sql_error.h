#pragma once

#include "runtime/diagnostics/errors.h"

namespace rowflow {

/// A failure that a server or its client library reported.
class SqlError : public BackendError {
public:
    enum class Kind : uint8_t {
        /// The connection broke or could not be made. A new one may work.
        Lost,
        /// The SQL is wrong, or asks for what the user may not do.
        BadStatement,
        /// A value or a row was refused.
        BadData,
        /// The wait ended before the server said whether the statement took effect.
        Unanswered,
        Other
    };

    /// By the SQLSTATE.
    static Kind kindOf(std::string_view state);

    /// `server` is like "PostgreSQL at db:5432".
    SqlError(Kind kind, std::string_view server, std::string_view reason);

    Kind kind;
    /// In the server's words, on one line and with no full stop.
    std::string reason;
};

}
