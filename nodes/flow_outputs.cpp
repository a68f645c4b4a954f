#include "nodes/flow_outputs.h"

#include "connections/files/file_pattern.h"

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

std::vector<std::string> filesToRead(BindContext& node) {
    std::vector<std::string> written;
    // The shell may have pointed standard output at a file that matches.
    for (const FlowOutput& output : outputsOf(node.plan()))
        written.push_back(output.path == "-" ? "/dev/stdout" : output.path);
    std::vector<std::string> leftOut;
    std::vector<std::string> files = findFiles(node["path"].text(), written, &leftOut);
    if (!leftOut.empty())
        node.remark(fmt::format("leaves out {}, which this flow writes", fmt::join(leftOut, " and ")));
    return files;
}

}
