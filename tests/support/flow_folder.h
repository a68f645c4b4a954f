#pragma once

#include "runtime/run/run.h"

#include <QTemporaryDir>

namespace rowflow::test {

const Registry& builtinRegistry();

/// A temporary folder in which flows run, with their files and databases.
class FlowFolder {
public:
    struct Outcome {
        RunReport report;
        /// As `--report` writes it.
        Json json;
        /// All problems, a line each, with the folder's path left out.
        std::string message;

        bool succeeded() const { return report.status == RunStatus::Succeeded; }
    };

    std::string path(const std::string& name) const { return folder_.filePath(name.c_str()).toStdString(); }
    void write(const std::string& name, std::string_view bytes) const;
    /// Empty where there is no such file.
    std::string read(const std::string& name) const;
    std::vector<std::string> names() const;

    /// Runs statements on a SQLite file, and gives their rows as lines of cells joined by '|'.
    std::string sql(const std::string& database, const std::string& script) const;

    /// With the state folder inside this one, and "hunter2" as every secret.
    Environment environment() const;
    Outcome run(const FlowDocument& flow, const RunOptions& options = {}) const;
    Outcome execute(const Plan& plan, const RunOptions& options) const;

private:
    QTemporaryDir folder_;
};

/// A flow from a JSON list of nodes, each its settings with "type" and perhaps "id". A node's `in` follows
/// the node before it, unless it is a source or has "from": an object from its inputs to "node.port".
/// The connection `ref` is the SQLite file ref.db.
FlowDocument chainOf(const std::string& nodes);

}
