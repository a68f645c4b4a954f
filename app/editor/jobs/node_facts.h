#pragma once

#include "app/editor/jobs/port_rows.h"
#include "app/editor/jobs/workspace.h"

namespace rowflow {

/// A set of columns that a setting can name, with a few real rows.
struct ScopeSample {
    Schema schema;
    Batch rows;
    /// The settings that the rows came from. While these stay, the rows are not read again.
    std::optional<std::string> origin;
};

/// What a form needs to know about a node's surroundings.
struct NodeFacts {
    /// By the names in `PlannedNode::scopes`.
    std::map<std::string, ScopeSample> scopes;
    /// Of the node's connection.
    std::vector<std::string> tables;
    std::map<std::string, std::string> parameters;
    std::shared_ptr<const NamedLookups> lookups;
    std::optional<Finding> problem;
};

struct NodeQuestion {
    FlowDocument flow;
    std::string node;
    const Registry* registry;
    Environment environment;
};

/// Blocks. What the plan no longer offers, because a setting is half typed, is kept from `known`.
NodeFacts learnAbout(const NodeQuestion& question, const Plan& plan, NodeFacts known,
                     const LatestJob::Ticket& ticket);

/// Blocks. Says what the connection holds, or throws an Error without its secrets.
QString testConnection(const FlowDocument& flow, const std::string& id, const Registry& registry,
                       const Environment& environment);

}
