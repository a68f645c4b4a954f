#pragma once

#include "algorithms/similarity/gather_evidence.h"

#include <optional>

namespace rowflow {

/// One of the different texts of a column.
struct CountedText {
    /// Only texts that are equal in this can be in one group.
    uint64_t scope;
    uint64_t rows;
    /// Breaks ties, so that the order of the rows does not. No two are equal.
    std::string_view text;
};

/// Finds the texts of one list that mean the same. The commonest of a group leads it, and each of the others
/// must itself be near to that one, so a chain of near matches cannot join unrelated names.
class NameGroups {
public:
    NameGroups(NameList names, std::span<const CountedText> texts, const Workers& workers);

    /// For each text, the commonest text of its group, and among equals the least.
    std::vector<uint32_t> commonestTexts(float minConfidence) const;

    // Texts with the same words make one entry. Within a scope the commonest entries come first.

    size_t entries() const { return textOfEntry_.size(); }
    uint32_t textOf(uint32_t entry) const { return textOfEntry_[entry]; }
    /// Its neighbours among the earlier entries.
    std::pair<Neighbours, EvidenceList> compare(uint32_t entry) const;

private:
    const Workers& workers_;
    std::span<const CountedText> texts_;
    std::vector<uint32_t> textOfEntry_;
    std::vector<uint32_t> entryOfText_;
    std::optional<NameIndex> index_;
};

}
