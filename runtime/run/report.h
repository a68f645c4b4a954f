#pragma once

#include "runtime/columns/batch.h"
#include "runtime/flow/document.h"
#include "runtime/plan/plan.h"

namespace rowflow {

struct NodeCounts {
    /// By position in the node type's ports.
    std::vector<uint64_t> inputs;
    std::vector<uint64_t> outputs;
    uint64_t dropped = 0;
    uint64_t skipped = 0;
    uint64_t matched = 0;
    uint64_t missed = 0;
    /// Summed over the threads.
    double seconds = 0;
    /// The part of that in the node's own lane, where one thread works at a time.
    double serialSeconds = 0;

    NodeCounts& operator+=(const NodeCounts& more);
    uint64_t rowsIn() const;
    /// Absent until the node has matched or missed a row.
    std::optional<double> matchRate() const;
};

/// Zero for each port of the node.
NodeCounts emptyCounts(const PlannedNode& node);

/// The rows that left by the node's `out`, or that a sink wrote.
uint64_t rowsOut(const PlannedNode& node, const NodeCounts& counts);

/// A share as "75%" or "99.9%", never rounded to none or all.
std::string percentText(double share);

struct NodeReport {
    NodeCounts counts;
    OperatorReport extras;
    /// In a dry run, where row errors fail nothing: the first that would have failed a real one.
    std::optional<Message> firstError;
    /// Its rows come from only the start of a source.
    bool sampled = false;
    /// And it sums up or orders its input, so a whole run would give other rows.
    bool usesSample = false;
    /// It had more rows to give, which a Limit did not want.
    bool stoppedEarly = false;
    /// A Limit had enough before it finished, so its counts may be those of a part.
    bool wasCutShort = false;
};

/// For a node that `usesSample`.
std::string sampleWarning(const PlannedNode& node, const NodeReport& report);

/// One node giving its rows, with all that they cause downstream.
struct StageReport {
    size_t node;
    double seconds = 0;
    /// Those of its longest lane, below which no number of cores can bring it.
    double serialSeconds = 0;
};

enum class RunStatus : uint8_t { Succeeded, Failed, Invalid, PartlyCommitted, Cancelled };

struct RunReport {
    RunStatus status = RunStatus::Succeeded;
    /// Why it did not succeed.
    std::vector<Problem> problems;
    double seconds = 0;
    /// In the order of the plan's nodes.
    std::vector<NodeReport> nodes;
    /// In the order in which they began.
    std::vector<StageReport> stages;
    /// The files and databases that were changed.
    std::vector<std::string> committed;
    /// The one whose commit got no answer, or empty.
    std::string perhapsCommitted;
    /// The first rows of each tapped port.
    std::map<PortName, std::vector<Batch>> tapped;
    /// Where the run has bound later stages: the plan as far as it came, to which this report belongs.
    std::shared_ptr<const Plan> plan;
    /// From a dry run of a plan that has a `stageEnd`, which goes no further.
    std::optional<Json> learned;
};

/// Those of all nodes, each after its node's title.
std::vector<std::string> warningsOf(const Plan& plan, const RunReport& report);

/// What a run that has failed has done nonetheless, each after its node's title.
std::vector<std::string> irreversibleOf(const Plan& plan, const RunReport& report);

/// As `flowrun --report` writes it.
Json reportJson(const Plan& plan, const RunReport& report);

}
