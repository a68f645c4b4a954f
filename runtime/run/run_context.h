#pragma once

#include "runtime/run/cancellation.h"
#include "runtime/run/memory_budget.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace rowflow {

class LateKeys;
class ResultCache;
struct Plan;
struct RunReport;

/// How the work is done. None of it changes a result.
struct Tuning {
    static constexpr size_t defaultBatchRows = 4096;

    unsigned threads = 1;
    size_t batchRows = defaultBatchRows;
    /// Off, the flow runs as written and on the plain code paths.
    bool rewrites = true;
    /// In bytes, for the whole process. Nodes that keep rows move them to temporary files past it.
    uint64_t memoryLimit = defaultMemoryLimit();

    /// With no more threads than the limit has room for.
    Tuning withinMemory() const {
        return {workersWithin(memoryLimit, threads), batchRows, rewrites, memoryLimit};
    }
};

/// For each input and output of a node, a mark on the columns that anything uses.
struct NeededColumns {
    std::vector<std::vector<bool>> inputs;
    std::vector<std::vector<bool>> outputs;
};

/// Something that a run does to the world once it has succeeded. Destroyed uncommitted, it leaves no trace.
/// That of a node on a stream is prepared and committed again at each checkpoint.
class Change {
public:
    /// Changes commit in this order, since a rename hardly ever fails and a transaction may. A note of how
    /// far a source was read is last, so that it is never ahead of what was written.
    enum class Kind : uint8_t { Database, File, Bookmark };

    virtual ~Change() = default;
    virtual Kind kind() const = 0;
    /// What is changed, for the list after a partial commit. Empty for a pipe or a device.
    virtual std::string target() const = 0;
    /// While no node writes: throws what `prepare` would for the rows so far, as far as that can be known.
    virtual void verify() {}
    /// Does everything that can fail short of making the change visible.
    virtual void prepare() = 0;
    virtual void commit() = 0;
};

/// What the operators of one run share.
class RunContext {
public:
    struct Pending {
        std::string key;
        size_t node;
        std::shared_ptr<Change> change;
        /// A node on a stream uses it.
        bool repeats = false;
    };

    /// Without a `budget` it has one of its own.
    RunContext(const Tuning& tuning, bool dryRun, const std::atomic<bool>& cancelled,
               MemoryBudget* budget = nullptr);

    const Tuning tuning;
    /// A preview: nothing may be written or sent.
    const bool dryRun;
    /// A preview in which writers count the rows that they would change.
    bool countsChanges = false;
    MemoryBudget& memory;
    /// Those of the node that is starting.
    NeededColumns needed;
    /// The node that is starting gives or gets the rows of a stream.
    bool onStream = false;
    const std::shared_ptr<LateKeys> lateKeys;
    /// The run as a whole. Its taps are known from the start, and its counts once changes are prepared.
    const Plan* plan = nullptr;
    RunReport* report = nullptr;
    /// Null unless the previews of an editor are running.
    std::shared_ptr<ResultCache> resultCache;

    /// Anything that loops or waits for long asks this several times a second.
    bool isStopping() const {
        return cancelled_.load(std::memory_order_relaxed) || failed.load(std::memory_order_relaxed);
    }
    void throwIfStopping() const {
        if (isStopping())
            throw Stopped();
    }

    /// A stream should give the rows that it has already taken, and then end.
    bool isDraining() const { return draining && *draining; }

    /// The run's change under `key`, or null.
    template <class T>
    std::shared_ptr<T> findChange(const std::string& key) const {
        const auto found = std::ranges::find(pending, key, &Pending::key);
        return found == pending.end() ? nullptr : std::static_pointer_cast<T>(found->change);
    }

    /// The run's change under `key`, which `create` makes if no node has yet. Only while operators start.
    template <class T, class Create>
    std::shared_ptr<T> change(const std::string& key, Create create) {
        ++changesAskedFor;
        for (Pending& other : pending) {
            if (other.key != key)
                continue;
            other.repeats = other.repeats || onStream;
            return std::static_pointer_cast<T>(other.change);
        }
        std::shared_ptr<T> created = create();
        pending.push_back({key, startingNode, created, onStream});
        return created;
    }

    /// False if the run has claimed the same already, unless both claims are `sharedAs` one name. Only while
    /// operators start or finish.
    bool claim(const std::string& resource, const std::string& sharedAs = {}) {
        const auto [entry, isNew] = claims_.try_emplace(resource, sharedAs);
        return isNew || (!sharedAs.empty() && entry->second == sharedAs);
    }

    // The scheduler's own.
    std::vector<Pending> pending;
    /// How many of them were there before the inner flow began that is running.
    size_t changesOfOuterFlows = 0;
    size_t changesAskedFor = 0;
    /// The operators of inner flows that have ended, to which a change may refer.
    std::vector<std::shared_ptr<void>> retired;
    size_t startingNode = 0;
    std::atomic<bool> failed = false;
    const std::atomic<bool>* draining = nullptr;

private:
    const std::atomic<bool>& cancelled_;
    std::map<std::string, std::string> claims_;
    MemoryBudget ownBudget_{tuning.memoryLimit, tuning.threads};
};

}
