#pragma once

#include "runtime/columns/schema.h"

#include <unordered_map>

namespace rowflow {

/// While it lives, `findColumn` takes constant time for this schema on this thread, also within an
/// expression that is being compiled. The schema may get more columns, but no column may change its name.
class ColumnIndex {
public:
    explicit ColumnIndex(const Schema& schema);
    ColumnIndex(const ColumnIndex&) = delete;
    ColumnIndex& operator=(const ColumnIndex&) = delete;
    ~ColumnIndex();

    /// Null if this thread has none for the schema.
    static ColumnIndex* of(const Schema& schema);

    std::optional<size_t> findExactly(std::string_view name);
    /// As `findColumn`.
    std::optional<size_t> find(std::string_view name);

private:
    const Schema& schema_;
    // Each covers the first so many columns, and catches up when it is asked.
    std::unordered_map<std::string, size_t> exact_;
    size_t exactCount_ = 0;
    /// No position for a name that several columns share.
    std::unordered_map<std::string, std::optional<size_t>> folded_;
    size_t foldedCount_ = 0;
};

}
