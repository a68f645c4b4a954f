#pragma once

#include "nodes/traits/matches_keys.h"
#include "runtime/run/run.h"

namespace rowflow {

/// Why a row did not match, in the order in which they are shown.
enum class Cause : uint8_t {
    NullKey,
    Whitespace,
    Case,
    UnicodeForm,
    Accents,
    LeadingZeros,
    NumberForm,
    Punctuation,
    Combined,
    Similar,
    Absent,
};

/// The values of a key's expressions, as a text file would show them.
using KeyCells = std::vector<std::optional<std::string>>;

struct KeyExample {
    KeyCells key;
    uint64_t rows = 0;
    /// The key on the other side that a fix matches it with, or that is nearest to it. Empty if there is
    /// none.
    KeyCells match;
    /// For an absent key: how many characters part it from `match`, letter case aside.
    unsigned edits = 0;
    /// Its equal parts are on the other side, but no row there meets the other conditions.
    bool outOfRange = false;
    /// For an absent key, where each row chooses its table.
    std::string table;
    /// For a similar key: the chance that `match` is right, and why that is not enough, if it is not.
    double confidence = 0;
    std::string doubt;
};

/// What a run gives with some keys, beside what it gives today. All but `mergedKeys` count incoming rows.
struct Forecast {
    uint64_t matched = 0;
    uint64_t missed = 0;
    /// They miss today. Those of other causes count too, if the fix happens to recover them.
    uint64_t recovered = 0;
    /// They match today, and would match other rows, more rows or none.
    uint64_t changedMatches = 0;
    /// Those of them that would match none.
    uint64_t lostMatches = 0;
    /// Keys of the other side that would no longer be told from another.
    uint64_t mergedKeys = 0;
    /// They would be a Lookup's `multiple_matches` errors.
    uint64_t conflicts = 0;
    /// The pairs of an incoming row and a row that has its key.
    uint64_t pairs = 0;
    /// An API was not asked for their keys.
    uint64_t unchecked = 0;

    Forecast& operator+=(const Forecast& more);
    bool operator==(const Forecast&) const = default;
};

struct Fix {
    /// The node's setting `keys` with the fix applied.
    Json keys;
    /// For each key that changes: the row's expression, " = ", and the other side's.
    std::vector<std::string> conditions;
    Forecast forecast;
    /// The Lookup could then no longer ask its table by key.
    bool scansTable = false;
    /// A sentence for each column of a Join's output that would change.
    std::vector<std::string> remarks;
};

struct CauseCount {
    Cause cause;
    uint64_t rows = 0;
    /// The most frequent first.
    std::vector<KeyExample> examples;
    std::optional<Fix> fix;
    /// For `Combined`: the causes that come together.
    std::vector<Cause> parts;
};

/// Keys that several rows of the other side have.
struct Duplicates {
    struct Example {
        KeyCells key;
        uint64_t rows;
        bool disagrees;
    };

    uint64_t keys = 0;
    uint64_t rows = 0;
    /// The keys whose rows differ in what the node takes from them.
    uint64_t disagreeing = 0;
    /// The incoming rows that have one of the keys, and how many rows a Join makes of them.
    uint64_t incomingRows = 0;
    uint64_t joinedRows = 0;
    /// Those that disagree first, and then by their rows.
    std::vector<Example> examples;
};

struct KeySuggestion {
    /// An item for the node's setting `keys`.
    Json key;
    /// As in `Fix::conditions`.
    std::string condition;
    /// The share of the sampled rows whose value the other side has.
    double overlap = 0;
    /// The share of those values that only one row there has.
    double uniqueness = 0;
};

class AbsentKeys;

struct Diagnosis {
    /// Unless it succeeded, there is nothing but `problems` and `needsRequests`.
    RunStatus status = RunStatus::Succeeded;
    std::vector<Problem> problems;

    bool hasKeys = true;
    /// The other side is an input, and not a table.
    bool joinsInputs = false;
    /// For each cell of a key: its expression over the row, and that over the other side.
    std::vector<std::string> keyNames;
    std::vector<std::string> otherNames;
    /// The sum of `failed` and of today's `matched`, `missed` and `unchecked`.
    uint64_t rows = 0;
    /// The rows whose key is a row error.
    uint64_t failed = 0;
    Forecast today;
    /// Those that have rows, which add up to the misses.
    std::vector<CauseCount> causes;
    /// All fixes at once, where no single one does as much.
    std::optional<Fix> allFixes;
    /// Null for a node without keys.
    std::shared_ptr<const AbsentKeys> absent;
    /// Absent where the other side could not be listed.
    std::optional<Duplicates> duplicates;
    /// For a node that has no keys, or whose keys match nothing.
    std::vector<KeySuggestion> suggestions;

    /// False if some rows of either side were left out, or some keys not asked for.
    bool isComplete = true;
    /// Whole sentences: what could not be checked, and what else the user should know.
    std::vector<std::string> notes;
    uint64_t requests = 0;
    /// Allowing more requests would tell more.
    bool needsRequests = false;
};

/// Runs a plan, for a caller that may want to watch or stop it.
using ExecutePlan = std::function<RunReport(const Plan&, RunOptions)>;

struct DiagnosisOptions {
    Tuning tuning = RunOptions::defaultTuning();
    /// How many absent keys to give as examples.
    size_t absentKeys = 20;
    /// How many requests for keys may go to APIs. With none, no API is read at all.
    uint64_t requests = 0;
    /// Leaves the source of the incoming rows after about this many.
    std::optional<uint64_t> sampleRows;
    /// A larger table that can be asked by key is asked for the rows' keys, and only this much of it is read.
    uint64_t tableRows = 10'000'000;
    ExecutePlan execute = [](const Plan& plan, RunOptions options) {
        return Run(plan, std::move(options)).execute();
    };
};

/// Null unless the node's misses can be diagnosed, as those of a Lookup or a Join can.
const MatchesKeys* matchesKeys(const NodeEntry& node, const Registry& registry);
/// Whether it is such a node, and has no keys yet.
bool lacksKeys(const NodeEntry& node, const Registry& registry);

/// The node and all that feeds it. A diagnosis binds and runs nothing else.
FlowDocument flowUpTo(FlowDocument flow, const std::string& node);

/// Reads both sides of the Lookup or Join with this id, and writes nothing.
Diagnosis diagnose(const FlowDocument& flow, const std::string& node, const Registry& registry,
                   const Environment& environment, const DiagnosisOptions& options = {});

}
