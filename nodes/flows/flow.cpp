#include "nodes/flows/each_row.h"
#include "nodes/traits/find_trait.h"
#include "runtime/plan/flow_traits.h"
#include "runtime/text/count_of.h"

namespace rowflow {

NodeType flowNode() {
    return {.type = "flow",
            .title = "Flow",
            .category = "Shape",
            .summary = "Another flow as one node. Its ports are the ids of that flow's Flow Input and Flow "
                       "Output nodes.",
            .settings = {{.key = "path",
                          .kind = SettingKind::InputFile,
                          .label = "Flow file",
                          .help = "The flow to use. It takes no references.",
                          .required = true,
                          .isVerbatim = true},
                         {.key = "parameters",
                          .kind = SettingKind::Map,
                          .label = "Parameters",
                          .help = "Values for that flow's parameters.",
                          .parts = {{.kind = SettingKind::Scalar}}},
                         {.key = "forEach",
                          .kind = SettingKind::Bool,
                          .label = "For each row",
                          .help = "Runs the flow for each row of `in`, whose columns set its parameters, and "
                                  "stacks the outputs in order.",
                          .defaultValue = false}},
            // Without `forEach`, the nodes of its flow have taken its place.
            .bind =
                [](BindContext& node) {
                    if (!node.planned().config["forEach"].isTrue())
                        throw SettingError(
                            "forEach", "it decides the node's ports, so it must be a plain true or false.");
                    return bindEachRow(node);
                },
            .summaryOf =
                [](const Json& details) {
                    return details.has("runs") ? countOf(details["runs"].toInt(), "run") : "";
                },
            .traits = traitsOf(UsesFlow{}),
            .keywords = {"sub-flow", "subflow", "mapping", "loop", "for each", "reuse", "execute workflow"}};
}

}
