#pragma once

#include "runtime/plan/node_type.h"
#include "runtime/plan/table_use.h"
#include "runtime/tables/connection.h"

namespace rowflow {

// Plugins get this header, but not those of the plan and of the flow's resources.
class ConnectionSet;
class FlowResources;
class Registry;
struct Plan;
struct PlannedNode;
struct PlannedPort;

/// What a node has drawn on while it bound, besides its settings and inputs.
struct NodeDependencies {
    std::vector<Json> facts;
    /// The facts cover the files that its settings name.
    bool hasFileStamps = false;
    bool areKnown = true;
    bool isRepeatable = true;
};

/// What a node sees, and says about itself, while it binds.
class BindContext {
public:
    BindContext(Plan& plan, PlannedNode& node, FlowResources& resources);

    FlowResources& resources;
    const Registry& registry;
    ConnectionSet& connections;
    /// The one value of NOW() in this plan.
    const Instant now;

    /// As `resolveSettings` gives them.
    const Json& settings() const;
    /// Null for a setting that is absent or does not apply. The node's type must declare it.
    const Json& operator[](std::string_view key) const;
    const References& references() const;
    /// The whole graph, of which the nodes before this one are bound.
    const Plan& plan() const { return plan_; }
    const PlannedNode& planned() const { return node_; }
    /// That of this node in the plan.
    size_t position() const;

    const Schema& input(const std::string& port = "in") const;
    /// For a port that takes many wires: the columns of each, in the order of the flow's edges.
    std::vector<Schema> inputs(std::string_view port = "in") const;
    /// What is lent to an input; empty if it is not wired.
    std::any service(std::string_view port) const;
    bool isWired(std::string_view outputPort) const;

    void setOutput(std::string_view port, Schema schema);
    void lend(std::string_view port, std::any service);
    /// The columns of the rows given to `Output::fail`. By default those of the first input.
    void setErrorColumns(const Schema& schema);

    /// Names a set of columns that settings can refer to by their `scope`.
    void offerColumns(const std::string& scope, Schema schema);
    void explain(std::string line);
    /// A phrase about something harmless, such as a skipped title. A quiet run leaves it out.
    void remark(std::string phrase);
    /// A sentence about a result that is right as specified, but probably not meant.
    void warn(std::string sentence);
    void overwrites(std::string column);

    /// A node that writes to a resource gets its rows only after the nodes that read it have finished.
    void reads(std::string resource);
    void writes(std::string resource);
    /// A flow is refused if one node reads a table and another changes it, and neither follows the other.
    void readsTable(TableUse table);
    void changesTable(TableUse table);
    /// Returns only if these nodes have finished. Otherwise the node is bound anew once they have.
    void awaitWriters(const std::vector<size_t>& writers);
    /// If the node fails to bind, the cause may be that the nodes before it have not really run.
    void awaitsRun();
    /// Leaves the node and what it feeds with nothing to do. `phrase` says why.
    [[noreturn]] void skip(std::string phrase);
    /// Refuses the flow if another node has claimed the same, such as one output file.
    void claim(const std::string& resource, std::string_view shownAs);

    bool onStream() const;
    /// For a source whose rows may never end. Refuses the flow if it has another.
    void givesStream();
    /// Refuses the flow if the node is on a stream. `reason` says why, and what to do.
    void needsEnd(std::string_view reason) const;

    /// For a node whose columns or parameters come from its rows. At first it gives null, and the node ends a
    /// stage: it sets no output, and its operator sends no row before `next`. Once that has had all its
    /// input, the node is bound again, and this gives what `Operator::learned` gave. In a real run the first
    /// operator then goes on; otherwise a new one starts, and must give the columns that were learned.
    const Json* learnsFromRows();
    /// For the nodes that follow this one, however remotely.
    void setParameter(const std::string& name, std::string value);

    /// The node reads the files that its settings name, of which this is the `fingerprintOfFiles`.
    void readsFiles(const std::optional<Fingerprint>& stamps);
    /// Its rows depend on something that has no fingerprint, such as a store.
    void isUnrepeatable() { dependencies_.isRepeatable = false; }
    /// It is a plugin's: unrepeatable, and a setting that it has not declared reads as null.
    void isForeign();
    const NodeDependencies& dependencies() const { return dependencies_; }

private:
    PlannedPort& outputNamed(std::string_view port) const;

    Plan& plan_;
    PlannedNode& node_;
    mutable NodeDependencies dependencies_;
    bool isForeign_ = false;
};

}
