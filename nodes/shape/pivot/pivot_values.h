#pragma once

#include "algorithms/matching/key_matcher.h"
#include "runtime/values/json.h"

namespace rowflow {

/// The values that become a Pivot's columns, told apart by the rule for groups, and numbered as they come.
class PivotValues {
public:
    /// `name` is that of their column, for messages.
    PivotValues(const ColumnType& type, std::string name) : type_(type), name_(std::move(name)) {}

    /// Each is a text or null. Throws FlowError for one that cannot be of the type, or that comes twice.
    void addListed(const Json& values);
    /// From any thread. The number of each cell, whose row has one of these `positions`.
    RowList add(const ColumnPtr& cells, const int64_t* positions);
    /// From any thread, while none is added. Makes each cell that is not among them a row error.
    void refuseOthers(const ColumnPtr& cells, RowErrors& errors) const;
    /// Throws RunError if a value was spelled in two ways that may be two codes.
    void checkSpellings() const;

    size_t size() const { return values_.size(); }
    /// Their numbers by ascending value, with NULL last.
    RowList ascending() const;
    /// Each as it was first spelled, or null.
    Json texts(const RowList& numbers) const;
    ColumnPtr cellsOf(const Json& texts, RowErrors& errors) const;

private:
    struct Value {
        Json text;
        int64_t position;
        /// As in Keys. Absent until a row has the value.
        std::optional<std::string> spellings;
    };
    struct TextHash : std::hash<std::string_view> {
        using is_transparent = void; // NOLINT(readability-identifier-naming)
    };

    ColumnType type_;
    std::string name_;
    std::mutex mutex_;
    std::vector<Value> values_;
    boost::unordered_flat_map<std::string, uint32_t, TextHash, std::equal_to<>> numbers_;
    NumberSpellings spellings_;
};

}
