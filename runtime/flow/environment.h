#pragma once

#include "runtime/values/json.h"

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>

namespace rowflow {

class Connection;
struct ExpandedFlow;
struct FlowDocument;
class NamedLookups;
class RemoteAllowance;
class ResultCache;

/// What a flow is run with, apart from its file.
struct Environment {
    /// The folder of the flow file.
    std::filesystem::path folder;
    /// The flow file and any file of connections, which no output may replace.
    std::vector<std::filesystem::path> flowFiles;
    /// Values that replace the flow's defaults, as from `-p`.
    std::map<std::string, std::string> parameters;
    /// Connections that add to or replace the flow's, and the folder that their paths start from.
    Json connections = Json::object();
    std::filesystem::path connectionsFolder;
    /// Gives the value of `${secret:NAME}`, or throws an Error that says how to provide it.
    std::function<std::string(const std::string& name)> readSecret;
    /// Where cache stores live unless they name a file.
    std::filesystem::path stateFolder;
    /// Readers take their columns from the start of a file, even where they would search all of it.
    bool sampleOnly = false;
    /// Whether the path "-" may stand for standard input and output.
    bool hasStandardStreams = true;
    /// Off, the flow may read no secret, variable or `${file:…}`, and use only local connections.
    bool trusted = true;
    /// If set, gives what to use in place of a connection that is not local. `settings` are resolved.
    std::function<std::shared_ptr<const Connection>(std::shared_ptr<const Connection>, const Json& settings)>
        wrapRemote;
    /// If set, what sources learn and servers answer is kept in it for later plans.
    std::shared_ptr<ResultCache> resultCache;
    /// Told the name of a stream as it binds, and then whether it is waiting for the first rows, which give
    /// its columns. Without it a stream waits only for a moment.
    std::function<void(const std::string& name, bool isWaiting)> onStream;
    /// The value of NOW(), if it is not to be the time of binding.
    std::optional<int64_t> nowMicros;
    /// Set by the binder, for connections to be made with.
    const NamedLookups* lookups = nullptr;
    /// If set, gives the `OperatorReport::remembered` of a node in the flow's last successful run, or null.
    std::function<Json(const std::string& node)> lastRun;
    /// If set, it may change the flow once the nodes of the flows that it uses are in it.
    std::function<void(ExpandedFlow&)> adaptFlow;
    /// If set, a flow may use only those other flows for which it holds.
    std::function<bool(const std::filesystem::path&, const FlowDocument&)> trustsFlow;
    /// The ports of a node that uses a flow have that flow's rows, so that they can be shown and counted.
    bool showsInnerOutputs = false;

    // For an editor.

    /// Files are searched as for a run, in spite of `sampleOnly`.
    bool surveysFiles = false;
    /// If set, it has KeptRows, and dry runs start from those.
    std::shared_ptr<ResultCache> keptRows;
    /// If set, what has no stamp of its own, such as a store or a plugin, counts as unchanged while this is.
    std::optional<uint64_t> epoch;
    /// If set, it bounds what dry runs take from servers.
    std::shared_ptr<RemoteAllowance> allowance;

    bool samplesFiles() const { return sampleOnly && !surveysFiles; }
};

}
