#include "nodes/flow_outputs.h"

#include "connections/storage/file_pattern.h"
#include "connections/storage/input_file.h"
#include "connections/storage/output_file.h"
#include "runtime/plan/inner_flows.h"

#include <algorithm>
#include <fstream>

namespace rowflow {

bool isSqliteDatabase(const std::string& path) {
    constexpr std::string_view magic = "SQLite format 3";
    std::string start(magic.size(), '\0');
    return std::ifstream(path).read(start.data(), std::ssize(start)) && start == magic;
}

std::vector<FlowOutput> outputsOf(const Plan& plan) {
    std::vector<FlowOutput> outputs;
    for (const PlannedNode& node : plan.nodes) {
        if (!node.type)
            continue;
        for (const Setting& setting : node.type->settings) {
            const std::string& path = node.settings[setting.key].text();
            if (setting.kind == SettingKind::OutputFile && !path.empty())
                outputs.push_back({&node, path});
        }
    }
    return outputs;
}

void checkReplaceable(const BindContext& node, const std::string& path) {
    if (OutputFile::isWrittenInPlace(path))
        return;
    std::vector<std::filesystem::path> flows = node.references().environment().flowFiles;
    std::ranges::copy(node.plan().flow->files, std::back_inserter(flows));
    for (const std::filesystem::path& own : flows) {
        if (isSameFile(own, path))
            throw FlowError("{} is a part of the flow, which the rows would replace. Write to another file.",
                            path);
    }
    if (isSqliteDatabase(path))
        throw FlowError("{} is a SQLite database, which the rows would replace. Use Write SQL, or write to "
                        "another file.",
                        path);
    const PlannedNode& self = node.planned();
    const std::string real = realPath(path);
    for (const FlowOutput& other : outputsOf(node.plan())) {
        // Nodes of one type that commit together may share a file, as those that write sheets do.
        if ((other.node->type != self.type || other.node->phase != self.phase) && other.path != "-" &&
            realPath(other.path) == real)
            throw FlowError("{} is also written by {}. Give each node its own file.", path,
                            other.node->title());
    }
}

std::vector<std::string> filesToRead(const BindContext& node) {
    const std::string& path = node["path"].text();
    const std::vector<FlowOutput> outputs = outputsOf(node.plan());
    // The shell may have pointed standard output at a file that matches.
    const bool prints = std::ranges::count(outputs, "-", &FlowOutput::path) > 0;
    std::vector<std::string> files =
        findFiles(path, prints ? std::vector<std::string>{"/dev/stdout"} : std::vector<std::string>());
    for (const FlowOutput& output : outputs) {
        if (files.front() != path && output.path.find("{{") != std::string::npos &&
            mayOverlap(path, output.path))
            throw RunError("{} matches the files that {} writes. Narrow the pattern, or write elsewhere.",
                           path, output.node->title());
        for (const std::string& file : files) {
            if (file != path && output.path != "-")
                refuseOwnOutput(path, file, output.path);
        }
    }
    return files;
}

}
