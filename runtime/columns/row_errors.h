#pragma once

#include "runtime/columns/batch.h"

#include <string>

namespace rowflow {

enum class ErrorCode : uint8_t { NoMatch, MultipleMatches, Backend, BadValue, BadRow, FailedCheck };

/// As it appears in the column `error_code`.
std::string_view errorCodeName(ErrorCode code);

struct RowError {
    uint32_t row;
    ErrorCode code;
    std::string message;
};

/// The rows of one batch that could not be processed. Only a row's first error counts.
class RowErrors {
public:
    /// For a caller that asks only which rows fail. Their messages may then be empty.
    static RowErrors withoutMessages();
    /// No errors yet, and the same wish for messages.
    RowErrors alike() const { return wantsMessages_ ? RowErrors() : withoutMessages(); }
    bool wantsMessages() const { return wantsMessages_; }

    void add(size_t row, std::string message, ErrorCode code = ErrorCode::BadValue);

    /// Adds the errors found in `take(batch, rows)` as errors of `batch`.
    void addFromTaken(const RowErrors& errors, std::span<const uint32_t> rows);

    /// Adds the errors of the same batch, with `context` put before each message.
    void addWithContext(const RowErrors& errors, std::string_view context);

    bool empty() const { return errors_.empty(); }
    bool has(size_t row) const { return row < failed_.size() && failed_[row]; }

    std::vector<RowError> inRowOrder() const;
    /// Sorted.
    RowList rows() const;

private:
    std::vector<RowError> errors_;
    std::vector<bool> failed_;
    bool wantsMessages_ = true;
};

}
