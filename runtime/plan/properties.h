#pragma once

#include <any>
#include <optional>
#include <string>
#include <vector>

namespace rowflow {

/// What a node offers to a later layer, such as the planner or Spark, in structs that are found by their
/// types.
class Traits {
public:
    template <class Trait>
    void add(Trait trait) {
        traits_.emplace_back(std::move(trait));
    }

    /// Null if the node does not have it.
    template <class Trait>
    const Trait* find() const {
        for (const std::any& trait : traits_) {
            if (const auto* found = std::any_cast<Trait>(&trait))
                return found;
        }
        return nullptr;
    }

private:
    std::vector<std::any> traits_;
};

/// A column of one of a node's inputs.
struct InputColumn {
    size_t input = 0;
    size_t column = 0;

    bool operator==(const InputColumn&) const = default;
};

/// For each column of a node's first output, the input column whose cells it repeats, if there is one.
using Lineage = std::vector<std::optional<InputColumn>>;

/// For an output that has the `count` columns of the first input.
Lineage sameColumns(size_t count);

/// What a bound node declares about its work. The defaults promise nothing.
struct Properties {
    /// What it sends for a row depends on that row alone, so its input may be divided anywhere.
    bool rowWise = false;
    /// For each input, expressions over it. Rows that differ in them never affect each other.
    std::optional<std::vector<std::vector<std::string>>> partitionedBy;
    /// The order of its output, as Sort's `orderBy`. Empty where it follows the input's.
    std::string orderedBy;
    /// It sends no row before its input has ended.
    bool needsAllInput = false;
    /// Its rows sum up or rank many, so a part of the input gives other values and not just fewer rows.
    bool givesTotals = false;
    bool raisesRowErrors = true;
    /// For a source: it gives only the rows that are new since its last run.
    bool resumesFromBookmark = false;
    /// Empty where it is not known.
    Lineage lineage;
    /// The only columns of its first input whose cells it looks at. The others may reach it deferred, and it
    /// hands them on with the functions for whole batches.
    std::optional<std::vector<size_t>> inspects;
    Traits traits;
};

}
