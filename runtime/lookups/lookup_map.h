#pragma once

#include "runtime/lookups/text_index.h"
#include "runtime/values/json.h"

namespace rowflow {

/// The content of a named lookup: texts by texts. Immutable, so any thread may use it.
class LookupMap {
public:
    class Builder;

    /// Text columns with a cell for each key that has a value, in the order of the source. No key repeats
    /// and no cell is NULL: to LOOKUP, a key whose value is NULL is the same as one that is absent.
    const ColumnPtr& keys() const { return keys_; }
    const ColumnPtr& values() const { return values_; }
    size_t size() const { return keys_->size(); }

    /// The same two columns, with the keys whose value is NULL too.
    const Batch& entries() const { return entries_; }

    /// It was declared so, and no two keys have the same value.
    bool isInjective() const { return isInjective_; }

    /// The value for each cell of a text column, NULL where there is none.
    ColumnPtr lookUp(const Column& keys) const { return take(*entries_.columns[1], index_.find(keys)); }

    /// The entries as a compact JSON object.
    std::string toJson() const;

private:
    LookupMap(Batch entries, TextIndex index, bool injective);

    Batch entries_;
    TextIndex index_;
    ColumnPtr keys_;
    ColumnPtr values_;
    bool isInjective_;
};

using LookupMapPtr = std::shared_ptr<const LookupMap>;

/// Copies entries, so that the map pins none of its source's buffers.
class LookupMap::Builder {
public:
    static constexpr size_t mostEntries = 100'000'000;

    /// Throws RunError past `mostEntries`.
    void add(std::string_view key, std::optional<std::string_view> value);

    /// An entry that is repeated exactly counts once. Throws RunError if a key has two different values, or
    /// if `injective` does not hold.
    LookupMapPtr finish(bool injective) &&;

private:
    struct Cells {
        std::string bytes;
        std::vector<size_t> ends;
        std::vector<bool> nulls;

        void add(std::optional<std::string_view> text);
        ColumnPtr finish() &&;
    };

    Cells keys_;
    Cells values_;
};

/// From an object of single values. Numbers keep their spelling. Throws FlowError.
LookupMapPtr lookupMapOf(const Json& object, bool injective);

}
