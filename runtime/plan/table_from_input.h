#pragma once

#include <string>
#include <vector>

namespace rowflow {

/// On the type of a node whose table may be the rows of an input, in place of a connection's. While that is
/// wired, `NodeType::checkFirst` is not asked.
struct TableFromInput {
    std::string input;
    /// The settings that serve only a connection.
    std::vector<std::string> connectionSettings;
};

}
