#pragma once

#include "runtime/flow/settings.h"
#include "runtime/plan/properties.h"
#include "runtime/run/operator.h"

namespace rowflow {

class BindContext;

enum class PortKind : uint8_t {
    Rows,
    Error,
    Notify,
    /// Carries no rows: one node lends another an object, such as a cache store.
    Service,
};

struct Port {
    std::string name;
    std::string help;
    PortKind kind = PortKind::Rows;
    /// For an input: it may be left unwired.
    bool optional = false;
    /// For an output: its rows are known only once all input has been read, so a sample will not do.
    bool needsAllRows = false;
    /// The port exists only while the condition on the node's settings holds.
    std::optional<Setting::Condition> onlyWhen;
    /// For the last input: any number of wires may feed it.
    bool many = false;
};

enum class Role : uint8_t { Source, Transform, Sink };

/// Marks the columns of one input that a node needs in order to give the marked columns of its outputs.
using Needs = std::function<void(size_t input, const std::vector<ColumnSet>& outputs, ColumnSet& needed)>;

/// For a node that reads the columns `used`, and whose outputs all begin with the columns of its input.
Needs passesThrough(std::vector<size_t> used);

/// A node with its settings checked and its columns known. Immutable: each run starts its own operator.
struct BoundNode {
    std::function<std::unique_ptr<Operator>(RunContext&)> start;
    /// `process` must see the batches one at a time and in order.
    bool sequential = false;
    /// It is sequential, and may send the rows of one batch while it has a later one in hand.
    bool holdsRows = false;
    /// The input to read to its end before any other; the rest follow in the order of their declaration.
    size_t firstInput = 0;
    /// It calls `Output::inTurn`, and perhaps `Output::enough`.
    bool takesTurns = false;
    bool mayHaveEnough = false;
    /// No row of its input after this many can change what it sends.
    uint64_t mostRowsTaken = UINT64_MAX;
    /// It does something with each row, so it gets them all even if a Limit follows.
    bool wantsAllRows = false;
    /// If set, the columns that it does not need may reach it as null pointers.
    Needs needs;
    /// Its last input may be a stream: after `flush` it owes nothing for the rows so far, its memory does not
    /// grow with them, and its changes can be committed many times.
    bool streams = false;
    /// For a sink: it writes the LateKeys of its rows, or has no use for them. Others refuse such rows.
    bool takesLateKeys = false;
    /// Its rows have only the columns that it names.
    bool dropsLateKeys = false;
    Properties properties;
    /// For a sink that has outputs: what starts in a dry run, and changes nothing.
    std::function<std::unique_ptr<Operator>(RunContext&)> startPreview;
    /// What it does cannot be taken back, so it gets rows only once all has finished that need not follow it.
    bool runsLast = false;
    /// Only its rows tell what it writes to.
    bool mayWriteAnything = false;
    /// The nodes of whose error rows its operator is told, from when it has started.
    std::vector<size_t> watchesErrorsOf;
};

/// A node that treats each batch by itself. `transform` is called from many threads at once.
BoundNode batchWise(std::function<void(const Batch&, Output&)> transform, Needs needs = {});

/// Everything about one kind of node, declared once.
struct NodeType {
    std::string type;
    std::string title;
    /// The group in the palette: "Read", "Enrich", "Shape" or "Write".
    std::string category;
    std::string summary;
    Role role = Role::Transform;
    std::vector<Port> inputs;
    /// The registry adds `error` and `notify`.
    std::vector<Port> outputs;
    /// The registry adds `maxErrors` and `notify`.
    Settings settings;
    /// A complaint about the node's own config that must come before all others. Throws FlowError.
    std::function<void(const Json& config)> checkFirst;
    /// Throws an Error if the node cannot run.
    std::function<BoundNode(BindContext&)> bind;
    /// The endings of the files that it reads or writes, such as "csv".
    std::vector<std::string> fileExtensions;
    /// The settings that an editor sets when `error` is wired, so that rows do arrive there.
    Json whenErrorWired = Json::object();
    /// The text of an SVG picture, for a node that the editor has none for.
    std::string icon;
    /// A phrase for the summary of a run, from the `details` of its OperatorReport; or empty.
    std::function<std::string(const Json& details)> summaryOf;
    /// What holds for every node of this type, whether or not it binds.
    Traits traits;
    /// What people call its job in other tools, such as "vlookup", for the editor's search.
    std::vector<std::string> keywords;

    size_t errorPort() const { return outputs.size() - 2; }
    size_t notifyPort() const { return outputs.size() - 1; }
    bool hasPort(const Port& port, const Json& config) const;
};

std::optional<size_t> findPort(const std::vector<Port>& ports, std::string_view name);

/// Why the one port cannot feed the other, if it cannot.
std::optional<std::string> whyIncompatible(const Port& from, const Port& to);

}
