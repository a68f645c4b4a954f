#pragma once

#include "algorithms/hashing/spilled_table.h"

namespace rowflow {

/// The input that a node reads first and keeps by its keys: in a RowTable while that fits the budget, and
/// from then on in a SpilledTable.
class BuildSide {
public:
    /// `probeColumns` are those of the other input that must wait if it spills. Where there is a
    /// `refusalToSpill`, that fails the run instead.
    BuildSide(const KeyMatcher& matcher, const RunContext& run, std::vector<ColumnType> probeTypes,
              ColumnSet probeColumns, std::string refusalToSpill = {});

    /// It packs the rows even once they spill.
    const std::shared_ptr<RowTable>& table() const { return table_; }
    /// From any thread.
    void add(const RowTable::Chunk& chunk, Output& output);
    /// Throws RunError if the rows spell one key in two ways.
    void end();

    /// After `end`. Null where the rows are in `table()`.
    SpilledTable* spilled() const { return spilled_.get(); }
    bool hasSpilled() const { return hasSpilled_; }
    std::optional<double> progress() const {
        return spilled_ ? std::optional(spilled_->progress()) : std::nullopt;
    }

    /// A flow with several such nodes needs only the tables that are still in use.
    void freeMemory();

private:
    void spill();

    const RunContext& run_;
    std::vector<ColumnType> probeTypes_;
    ColumnSet probeColumns_;
    std::string refusalToSpill_;
    MemoryShare share_;
    std::shared_ptr<RowTable> table_;
    std::unique_ptr<SpilledTable> spilled_;
    std::atomic<bool> hasSpilled_ = false;
};

}
