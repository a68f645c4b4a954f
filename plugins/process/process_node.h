#pragma once

#include "runtime/plan/node_type.h"
#include "runtime/values/type.h"

#include <filesystem>

namespace rowflow {

/// What a manifest says about a node, beyond its NodeType.
struct ProcessNode {
    struct ColumnSpec {
        /// One of these is set: the column's name, or the key of the setting that gives it.
        std::string name;
        std::string setting;
        Type type = Type::Text;
    };

    std::vector<std::string> command;
    std::filesystem::path folder;
    /// Several copies of the program may share the batches.
    bool parallel = false;
    /// What the program is sent of each row.
    std::vector<ColumnSpec> input;
    /// What it adds, for each output.
    std::vector<std::vector<ColumnSpec>> outputs;
};

/// Gives `type` its `bind`, and the setting `timeoutMs` with this default.
void runAsProcess(NodeType& type, ProcessNode process, int64_t timeoutMs);

}
