#include "nodes/flow_outputs.h"

#include "connections/files/file_pattern.h"

#include <algorithm>

namespace rowflow {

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

std::vector<std::string> filesToRead(const BindContext& node) {
    const std::string& path = node["path"].text();
    const std::vector<FlowOutput> outputs = outputsOf(node.plan());
    // The shell may have pointed standard output at a file that matches.
    const bool prints = std::ranges::count(outputs, "-", &FlowOutput::path) > 0;
    std::vector<std::string> files =
        findFiles(path, prints ? std::vector<std::string>{"/dev/stdout"} : std::vector<std::string>());
    // Such a file may be an earlier result or a real input. Either guess would double rows or lose them.
    for (const FlowOutput& output : outputs) {
        for (const std::string& file : files) {
            std::error_code absent;
            if (file != path && std::filesystem::equivalent(file, output.path, absent)) {
                throw RunError(
                    "{} matches {}, which this flow writes. Narrow the pattern, or write elsewhere.", path,
                    file);
            }
        }
    }
    return files;
}

}
