#pragma once

#include "analysis/key_fix.h"

namespace rowflow {

/// The keys of the incoming rows and of one table, and how they match with and without a fix.
/// Both sides are added, `match` is called once, and then the rest may be.
class KeySides {
public:
    /// When the matches of one row are an error.
    enum class Conflict : uint8_t { Never, WhenDifferent, WhenSeveral };

    /// The incoming keys that a fix recovers, and the table's rows that they then match.
    struct Hits {
        RowList probes;
        /// For each of `probes`, the first such row.
        RowList matches;
        RowList targets;
        /// No key has more than one.
        bool firstsAreAll = true;
    };

    /// `matcher` is the node's own. What is kept counts against `memory`.
    KeySides(KeyMatcher matcher, Conflict conflict, const ExpressionContext& context, const RunContext& run,
             MemoryShare& memory);

    // From any thread; what they give must run in row order. A row with an error is left out.

    Completion addProbes(const Batch& rows, RowErrors& errors);
    /// `fields` are the columns in which rows with one key should agree.
    Completion addTargets(const Batch& rows, std::span<const size_t> fields, RowErrors& errors);

    /// `isRepeat`: other rows use the same table with other fields, and its own keys are counted there.
    void match(bool isRepeat);

    const KeyMatcher& matcher() const { return own_; }
    Conflict conflict() const { return conflict_; }
    /// The same conditions over the stored values.
    KeyMatcher matcherWith(const KeyFix& fix) const;
    const std::shared_ptr<CountedKeys>& probes() const { return probes_; }
    const std::shared_ptr<StoredKeys>& targets() const { return targets_; }
    const RowList& allTargets() const { return allTargets_; }
    /// The first row of each key of the table.
    RowList distinctTargets() const;

    const Forecast& today() const { return today_; }
    const RowList& nullKeys() const { return nullKeys_; }
    /// The keys that miss, apart from the NULL ones.
    const RowList& misses() const { return misses_; }
    bool isOutOfRange(uint32_t probe) const { return outcomes_[probe] == OutOfRange; }
    /// The first row of the table with the equal parts of a key that matches; or `noRow`.
    uint32_t firstMatchOf(uint32_t probe) const {
        return outcomes_[probe] < Failed ? base_.groups[outcomes_[probe]].firstRow : noRow;
    }
    /// Equal for rows of the table that agree in their fields.
    uint64_t variantOf(uint32_t row) const { return variants_[row]; }
    /// The rows whose key could mean two things.
    uint64_t failedRows() const { return failedRows_; }
    /// Why a run with these keys would fail or set rows aside, if it would.
    const std::string& fault() const { return fault_; }
    void addDuplicates(Duplicates& duplicates) const;

    /// Among those keys and rows only.
    Hits recover(const KeyFix& fix, Rows probes, Rows targets) const;
    /// Also removes from `expected` the keys that do not match with the fix.
    Forecast forecast(const KeyFix& fix, RowList& expected) const;
    /// For each step, whether it changes any value of that side of the part, after the steps before it.
    std::vector<bool> stepsThatTell(size_t part, bool ofTarget, const FixSteps& steps) const;
    /// Whether the steps change that part of any of those incoming keys.
    bool changesAny(Rows probes, size_t part, const FixSteps& steps) const;
    bool takesShortCuts() const { return run_.tuning.rewrites; }

private:
    /// What becomes of an incoming key, unless it is the number of a group.
    enum Outcome : uint32_t { Failed = noRow - 3, NullKey, OutOfRange, Absent };

    /// The rows that share the equal parts of a key.
    struct Group {
        uint32_t firstRow;
        uint32_t rows;
        bool disagrees;
        /// Today its rows have different keys.
        bool merges;
    };

    struct Grouping {
        KeyIndex index;
        std::vector<Group> groups;
        RowList groupOfRow;
        bool hasRepeats = false;
    };

    void keep(size_t bytes);
    Grouping group(const KeyMatcher& matcher, NumberSpellings& spellings, std::string& fault) const;
    void checkSpellings(const KeyMatcher& matcher, NumberSpellings& spellings);
    /// The outcome of every incoming key, and their counts. Those that are not among `probes` keep today's.
    RowList find(const KeyMatcher& matcher, const Grouping& grouping, Rows probes, Forecast& counts,
                 std::string& fault) const;
    /// At least the incoming keys whose bytes the fix changes.
    RowList probesChangedBy(const KeyFix& fix, const KeyMatcher& fixed) const;
    /// Whether the table's keys are the same bytes with the fix as today.
    bool keepsTableKeys(const KeyFix& fix, const KeyMatcher& fixed) const;
    Hits recoverByTodaysKeys(const KeyMatcher& fixed, Rows probes) const;
    std::vector<bool> stepsThatTell(const StoredKeys& side, Rows rows, size_t part,
                                    const FixSteps& steps) const;
    uint64_t mergedKeys(const Grouping& grouping) const;

    const KeyMatcher own_;
    const Conflict conflict_;
    const ExpressionContext context_;
    const RunContext& run_;
    MemoryShare& memory_;

    std::shared_ptr<CountedKeys> probes_;
    KeyIndex probeIndex_;
    std::shared_ptr<StoredKeys> targets_;
    /// For each row of the table, a hash of its fields.
    std::vector<uint64_t> variants_;

    bool isRepeat_ = false;
    RowList allProbes_;
    RowList allTargets_;
    Grouping base_;
    RowList outcomes_;
    Forecast today_;
    RowList nullKeys_;
    RowList misses_;
    uint64_t failedRows_ = 0;
    std::string fault_;
};

/// How many examples a cause has.
inline constexpr size_t mostExamples = 5;

}
