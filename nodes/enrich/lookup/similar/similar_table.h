#pragma once

#include "algorithms/similarity/name_index.h"
#include "nodes/enrich/lookup/match_table.h"

namespace rowflow {

/// The distinct keys of a Lookup's loaded table, indexed by their similar parts. Immutable.
///
/// To the MatchTable a similar part is an equal one. So a candidate's rows are what that table answers for
/// the row's key with the candidate's text in its place, under all the Lookup's other conditions and
/// policies.
class SimilarTable {
public:
    /// A key of the lookup's `matcher`, and one of the entries.
    struct Pair {
        std::string_view key;
        uint32_t entry;
    };

    SimilarTable(const LookupTable& lookup, std::shared_ptr<const MatchTable> rows, const RunContext& run);

    const LookupTable& lookup() const { return lookup_; }
    const std::shared_ptr<const MatchTable>& rows() const { return rows_; }
    const NameIndex& index() const { return *index_; }
    size_t size() const { return entries_.size(); }
    bool hasEqualKeys() const { return firstSimilar_ > 0; }
    bool fitsMemory() const { return fitsMemory_; }

    /// The similar parts that are not empty, with commas between them.
    std::string textOfKey(std::string_view key) const;
    std::string textOfEntry(uint32_t entry) const;
    /// The values of its equal keys, such as " [UK]", which follow its text in a review. Empty without such
    /// keys.
    std::string groupSuffixOf(std::string_view key) const;
    /// One of an entry's equal or similar parts.
    std::string_view partOfEntry(uint32_t entry, size_t part) const;
    /// Equal for keys that differ only in their ranges.
    uint64_t hashWithoutRanges(std::string_view key) const;
    bool isBlank(std::string_view key) const;

    NameList namesOf(std::span<const std::string_view> keys, const Workers& workers) const;
    /// The entries that meet the key's other conditions.
    SearchScope scopeOf(std::string_view key) const;
    /// The one in that scope whose text is the key's own. None if its first similar part is empty.
    std::optional<uint32_t> exactEntry(std::string_view key, const SearchScope& scope) const;
    Answers answersFor(std::span<const Pair> pairs) const;

private:
    struct Entry {
        /// Hashes of the parts before the similar ones, and of those.
        uint64_t group;
        uint64_t text;
        std::string_view key;

        auto operator<=>(const Entry&) const = default;
    };

    Entry entryOf(std::string_view key, size_t parts) const;
    void addSimilarParts(std::string_view key, size_t parts, std::vector<std::string_view>& texts) const;
    std::string textOf(std::string_view key, size_t parts) const;

    const LookupTable& lookup_;
    std::shared_ptr<const MatchTable> rows_;
    /// How many parts a row's key has, and an entry's.
    size_t keyParts_;
    size_t entryParts_;
    size_t firstSimilar_;
    /// Sorted, so that their numbers do not depend on the order of the table.
    std::vector<Entry> entries_;
    std::optional<NameIndex> index_;
    MemoryShare memory_;
    bool fitsMemory_;
};

/// Whether the entry is in the scope.
bool isInScope(uint32_t entry, const SearchScope& scope);

}
