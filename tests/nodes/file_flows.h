#pragma once

#include "tests/support/flow_folder.h"

namespace rowflow::test {

/// Runs nodes as for `chainOf`, without the square brackets and with ' for ".
FlowFolder::Outcome runNodes(const FlowFolder& folder, std::string nodes, const RunOptions& options = {});

/// What the last of the nodes gives, as CSV, or else why the run failed. Throws unless the plain paths with
/// tiny batches give the same.
std::string rowsFrom(const FlowFolder& folder, const std::string& nodes);

/// What a shell command prints in the folder. Throws if it fails.
std::string printedBy(const FlowFolder& folder, const std::string& command);

}

#define VERIFY_SAYS(text, part)                                                                              \
    do {                                                                                                     \
        const std::string said = text;                                                                       \
        QVERIFY2(said.find(part) != std::string::npos, said.substr(0, 1000).c_str());                        \
    } while (false)
