#pragma once

#include "runtime/columns/schema.h"
#include "runtime/flow/document.h"
#include "runtime/flow/references.h"
#include "runtime/flow/remote_allowance.h"
#include "runtime/plan/registry.h"
#include "runtime/plan/table_use.h"
#include "runtime/run/fingerprint.h"

#include <any>

namespace rowflow {

class FlowResources;
class LiveLookup;
struct ExpandedFlow;

/// Why a flow cannot run.
struct Problem {
    /// The id of the node, or empty.
    std::string node;
    /// The node's, unless the message names the node itself.
    std::string title;
    Message message;
    /// The flow is wrong, rather than something that it reads.
    bool invalidFlow = true;
    /// The node was bound without what the run will have made by then, so the run may not have this problem.
    bool awaitsRun = false;

    /// As `flowrun` prints it.
    std::string text() const;
};

/// An edge, by positions in the plan and in the node types' ports.
struct Wire {
    size_t from;
    size_t fromPort;
    size_t to;
    size_t toPort;
    /// What the operator calls this input: `toPort`, plus the wires before it on a port that takes many.
    size_t input = 0;

    /// Null for a node that is not running.
    using OperatorOf = std::function<const Operator*(size_t node)>;
    /// The planner's. Each leaves out rows that a later node would drop, before they are delivered.
    std::vector<std::function<Batch(Batch, const OperatorOf&)>> prefilters;
};

struct PlannedPort {
    /// Known once the node has bound that far.
    std::optional<Schema> schema;
    std::any service;
    std::vector<size_t> wires;
};

struct PlannedNode {
    std::string id;
    std::string name;
    /// Null where the type is unknown.
    const NodeType* type = nullptr;
    /// As written, and resolved.
    Json config;
    Json settings;
    /// Those of the flow file that it is in. Null until it binds.
    std::shared_ptr<FlowResources> resources;
    /// Which of `ExpandedFlow::scopes` that is.
    size_t scope = 0;
    /// Absent where the node, or one that feeds it, has a problem.
    std::optional<BoundNode> bound;
    /// Of all that shapes its rows: its type, settings, connections and files, and the same of its inputs.
    /// Absent where that cannot be known, as with NOW() or a server's rows.
    std::optional<Fingerprint> fingerprint;

    /// It has yet to learn its columns or parameters from its rows.
    bool endsStage = false;
    /// It is not bound yet, since it follows such a node or has `awaitedWriters`.
    bool awaitsStage = false;
    /// It binds once these have finished, since it reads what they write.
    std::vector<size_t> awaitedWriters;
    /// For the nodes that are bound later.
    bool hasFinished = false;
    /// As `Problem::awaitsRun`.
    bool awaitsRun = false;
    /// It has nothing to do, since a source before it has found no file. Its ports have no columns.
    bool isSkipped = false;
    /// What `Operator::learned` gave.
    std::optional<Json> learned;
    /// The parameters that it and the nodes before it set, by `scope` and name.
    std::map<std::pair<size_t, std::string>, std::string> parameters;
    /// Null unless the nodes before it set any.
    std::shared_ptr<References> references;

    /// In the order in which the node reads them.
    std::vector<size_t> inputWires;
    /// The nodes that must finish before it gets or gives rows.
    std::vector<size_t> after;
    std::vector<PlannedPort> outputs;
    /// The columns that settings can name: those of each input, and any set that the node offers.
    /// A set named after one setting's place, such as "fields[1].expression", holds for that setting.
    std::map<std::string, Schema> scopes;
    /// How many `notify` ports lie between the sources and this node. Each phase commits by itself.
    size_t phase = 0;
    /// It gives or gets rows that may never end: a stream, or the events that one causes as it goes.
    bool onStream = false;
    /// The source whose LateKeys belong to the rows that it gets.
    std::optional<size_t> lateKeysFrom;
    bool usesNamedLookups = false;
    /// The named lookups that it uses and that can change, by name.
    std::map<std::string, std::shared_ptr<LiveLookup>> liveLookups;

    /// How the node will work, for `flowrun explain` and previews.
    std::vector<std::string> explanation;
    /// How the planner has changed that.
    std::vector<std::string> rewrites;
    /// What is worth knowing but harmless.
    std::vector<std::string> remarks;
    /// What can mean wrong data. Shown even in a quiet run.
    std::vector<std::string> warnings;
    /// The input columns whose values the node replaces.
    std::vector<std::string> overwritten;
    std::vector<std::string> reads;
    std::vector<std::string> writes;
    std::vector<std::string> claims;
    std::vector<TableUse> tablesRead;
    std::vector<TableUse> tablesWritten;

    Reach reach = Reach::Local;

    /// Such as `Lookup node "Find customer"`.
    std::string title() const;
    /// How many row errors it may have without failing the run; absent for any number.
    std::optional<uint64_t> allowedErrors() const;
};

/// A flow with every port's columns known, as far as its problems allow. Immutable.
struct Plan {
    /// Each after all that feed it.
    std::vector<PlannedNode> nodes;
    std::vector<Wire> wires;
    std::vector<Problem> problems;
    std::shared_ptr<const ExpandedFlow> flow;
    /// The run that is under way while later stages bind, unless that is dry.
    RunContext* run = nullptr;
    std::shared_ptr<FlowResources> resources;
    std::shared_ptr<const References> references;
    std::shared_ptr<const NamedLookups> lookups;
    /// The flow's values for `rewriteSettings()`, in full.
    Json rewrites;
    /// The names of the nodes that are disabled, or get their rows from such.
    std::vector<std::string> leftOut;
    /// The planner has been over it, and will not change it again.
    bool isRewritten = false;

    std::optional<size_t> findNode(std::string_view id) const;
    /// The source that runs until it is stopped. A flow has at most one.
    std::optional<size_t> streamSource() const;
    /// The first node that `endsStage` or has `awaitedWriters`.
    std::optional<size_t> stageEnd() const;
};

/// Checks the flow and reads the columns of its sources. What is wrong goes into the plan's `problems`,
/// and all nodes that do not depend on it still bind. Changes nothing. What feeds a node that learns from its
/// rows is run dry, and no node sees another's writes, so a real run needs `bindFirstStage`. Throws Stopped
/// if the thread's CancellationScope is cancelled, and FlowError only if the environment gives a parameter
/// that the flow does not declare.
Plan bindFlow(const FlowDocument& flow, const Registry& registry, const Environment& environment);

/// The part of that which follows `bindFirstStage`, for one stage. False if there is none left.
bool bindStageByDryRun(Plan& plan);

/// event, node, message, rows_in, rows_out, rows_error, time.
const Schema& notifySchema();

}
