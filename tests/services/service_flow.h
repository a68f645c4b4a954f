#pragma once

#include "runtime/run/result_cache.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"
#include "tests/support/web_server.h"

namespace rowflow::test {

/// JSON from a text in which ' stands for ", ` for \" and ~ for '.
std::string json(const std::string& text);

/// A flow whose connection `api` is a server of the test's. All JSON is written as for `json`.
class ServiceFlow : public FlowFolder {
public:
    /// `members` are those of the connection.
    explicit ServiceFlow(const std::string& members);
    /// An `http` connection, perhaps with more members.
    explicit ServiceFlow(const WebServer& server, const std::string& members = "");

    /// `nodes` are as for `chainOf`, without the brackets.
    FlowDocument flowOf(const std::string& nodes) const;
    /// The output of the last node as CSV or JSON Lines, or else why the run failed.
    std::string csv(const std::string& nodes, const RunOptions& options = {}) const;
    std::string jsonLines(const std::string& nodes) const;
    /// The same for a Lookup in `api` with these members, on the CSV `input`.
    std::string lookUp(const std::string& input, const std::string& members,
                       const RunOptions& options = {}) const;
    /// A Lookup of the field `v` at /KEY, for the keys in the lines of `keys`.
    std::string lookUpKeys(const std::string& keys, const std::string& members = "") const;

    /// Binds as an editor does, and previews the node "n0". Gives how many rows it shows.
    size_t preview(const std::string& nodes) const;
    /// As F5 does in the editor.
    void refreshPreviews() { resultCache_ = std::make_shared<ResultCache>(); }
    /// Runs a command in the folder, with `flowrun` on the path and no variable inherited. Gives all that it
    /// prints and its exit status.
    std::string shell(const std::string& command) const;

private:
    std::string result(const std::string& nodes, const RunOptions& options) const;

    Json connection_;
    std::shared_ptr<ResultCache> resultCache_ = std::make_shared<ResultCache>();
};

/// Answers each target that it knows, and others with 404. The bodies are written as for `json`.
WebServer::Handler serving(const std::map<std::string, WebReply>& replies);

/// The lines 1, 2, … count.
std::string numberLines(int count);

}

#define VERIFY_SAYS(text, words)                                                                             \
    do {                                                                                                     \
        const auto said = std::string(text);                                                                 \
        QVERIFY2(said.find(words) != std::string::npos, said.c_str());                                       \
    } while (false)
