#pragma once

#include "analysis/stored_keys.h"

namespace rowflow {

/// The keys that no fix recovers. It keeps the keys of both sides, and needs no plan. Immutable.
class AbsentKeys {
public:
    struct Table {
        /// Empty unless each row chooses its table.
        std::string name;
        std::shared_ptr<const CountedKeys> probes;
        std::shared_ptr<const StoredKeys> targets;
        size_t equalParts;
        RowList keys;
        /// Sorted.
        RowList outOfRange;
        /// The rows of the table that can be the nearest.
        RowList candidates;
    };

    /// `names` are the key's expressions over the row.
    AbsentKeys(std::vector<std::string> names, std::vector<Table> tables)
        : names_(std::move(names)), tables_(std::move(tables)) {}

    size_t size() const;
    /// Visits the `most` most frequent in turn, each with its nearest candidate.
    void forEach(size_t most, const RunContext& run,
                 const std::function<void(const KeyExample&)>& visit) const;

    /// Writes all of them: as JSON where the path ends in .json, and else as CSV. Throws RunError, or Stopped
    /// once `cancelled` is set, and then leaves no file.
    void write(const std::string& path, const Tuning& tuning, const std::atomic<bool>& cancelled) const;

private:
    size_t equalParts() const { return tables_.empty() ? 0 : tables_.front().equalParts; }
    std::vector<std::string> csvHeader() const;
    KeyCells csvRow(const KeyExample& key) const;

    std::vector<std::string> names_;
    std::vector<Table> tables_;
};

}
