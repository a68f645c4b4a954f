#pragma once

#include "app/editor/model/flow_edits.h"

namespace rowflow {

/// A file that a Lookup can look in.
struct LookupFile {
    /// The settings of its connection.
    Json connection;
    /// Without its folder and ending.
    std::string name;
    /// Its sheets or tables. None where it is itself the one table.
    std::vector<std::string> tables;
};

/// Blocks. Throws an Error if no connection opens such a file, or if it cannot be read.
LookupFile lookupFileAt(const std::filesystem::path& file, const Registry& registry,
                        const Environment& environment);

/// The files that the flow reads, which are the likeliest to be looked in too.
std::vector<std::filesystem::path> filesReadBy(FlowDocument flow, const Registry& registry,
                                               const std::filesystem::path& folder);

/// The id of the flow's connection with these settings, which is added if there is none.
std::string connectionFor(FlowEdit& edit, const Json& settings, const std::string& name);

/// The settings of a node of this type, with the file's table as theirs. `table` may be empty.
Json lookingIn(FlowEdit& edit, const NodeType& type, Json config, const LookupFile& file,
               const std::string& table);

}
