#pragma once

#include "runtime/plan/bind_context.h"
#include "runtime/plan/plan.h"

namespace rowflow {

struct FlowOutput {
    const PlannedNode* node;
    std::string path;
};

/// On a sink that keeps what its file has, so that it may write there again within a run.
struct AddsToOutput {};

bool isSqliteDatabase(const std::string& path);

/// The files that the nodes of a flow write, those that have yet to bind too.
std::vector<FlowOutput> outputsOf(const Plan& plan);

/// Throws FlowError if the file that the node writes is the flow itself, a database, or the output of a node
/// with which it cannot be written together.
void checkReplaceable(const BindContext& node, const std::string& path);

/// The files that a reader's `path` stands for. Throws RunError if a pattern matches one that the flow
/// writes.
std::vector<std::string> filesToRead(const BindContext& node);

}
