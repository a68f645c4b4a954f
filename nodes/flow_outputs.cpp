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
    for (const FlowOutput& output : outputs) {
        for (const std::string& file : files) {
            if (file != path && output.path != "-")
                refuseOwnOutput(path, file, output.path);
        }
    }
    return files;
}

}
