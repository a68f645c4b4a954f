#pragma once

#include "analysis/diagnosis.h"
#include "analysis/key_index.h"
#include "runtime/columns/row_codec.h"
#include "runtime/scheduler/in_order.h"

namespace rowflow {

using Rows = std::span<const uint32_t>;

/// The values of one side's key expressions, with their types, so that an expression over them gives what
/// it would give around the key's own.
class StoredKeys {
public:
    /// A column for each of `expressions`, named by `columnName`.
    explicit StoredKeys(std::vector<ExpressionPtr> expressions);

    static std::string columnName(size_t part) { return fmt::format("k{}", part); }
    const Schema& schema() const { return schema_; }
    size_t size() const { return rows_.size(); }

    /// From any thread.
    PackedRows evaluate(const Batch& batch, RowErrors& errors) const;
    /// Keeps a copy of those rows, and gives the bytes that they take.
    size_t append(const PackedRows& packed, Rows rows);

    /// It does not outlive this object.
    Batch at(Rows rows) const;
    KeyCells cellsAt(uint32_t row) const;

    /// Runs `step` on the values at each stretch of `rows`, in parallel, and then what it gives, in order.
    /// `first` is where the stretch starts in `rows`. No more are started once `done` is set.
    void forEachStretch(Rows rows, const RunContext& run,
                        const std::function<Completion(size_t first, const Batch&)>& step,
                        const std::atomic<bool>* done = nullptr) const;

private:
    std::vector<ExpressionPtr> expressions_;
    Schema schema_;
    std::vector<ColumnType> types_;
    std::vector<const char*> rows_;
    std::vector<std::shared_ptr<char[]>> memory_;
};

/// The distinct keys of the incoming rows, in the order in which they came.
struct CountedKeys : StoredKeys {
    using StoredKeys::StoredKeys;

    /// How many rows have each.
    std::vector<uint64_t> counts;

    uint64_t rowsWith(Rows keys) const;
    /// The first `most` of the keys, by their counts.
    RowList mostFrequent(RowList keys, size_t most) const;
};

}
