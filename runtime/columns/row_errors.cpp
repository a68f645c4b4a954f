#include "runtime/columns/row_errors.h"

#include <algorithm>

namespace rowflow {

std::string_view errorCodeName(ErrorCode code) {
    static constexpr std::string_view names[] = {"no_match",  "multiple_matches", "backend",
                                                 "bad_value", "bad_row",          "failed_check"};
    return names[static_cast<size_t>(code)];
}

RowErrors RowErrors::withoutMessages() {
    RowErrors errors;
    errors.wantsMessages_ = false;
    return errors;
}

void RowErrors::add(size_t row, std::string message, ErrorCode code) {
    if (has(row))
        return;
    if (row >= failed_.size())
        failed_.resize(row * 2 + 1);
    failed_[row] = true;
    errors_.push_back(
        {static_cast<uint32_t>(row), code, wantsMessages_ ? std::move(message) : std::string()});
}

void RowErrors::addFromTaken(const RowErrors& errors, std::span<const uint32_t> rows) {
    for (const RowError& error : errors.errors_)
        add(rows[error.row], error.message, error.code);
}

void RowErrors::addWithContext(const RowErrors& errors, std::string_view context) {
    if (empty() && context.empty() && wantsMessages_ == errors.wantsMessages_) {
        *this = errors;
        return;
    }
    for (const RowError& error : errors.errors_)
        add(error.row, std::string(context) + error.message, error.code);
}

std::vector<RowError> RowErrors::inRowOrder() const {
    std::vector<RowError> sorted = errors_;
    if (!std::ranges::is_sorted(sorted, {}, &RowError::row))
        std::ranges::sort(sorted, {}, &RowError::row);
    return sorted;
}

RowList RowErrors::rows() const {
    RowList rows;
    rows.reserve(errors_.size());
    for (const RowError& error : errors_)
        rows.push_back(error.row);
    if (!std::ranges::is_sorted(rows))
        std::ranges::sort(rows);
    return rows;
}

}
