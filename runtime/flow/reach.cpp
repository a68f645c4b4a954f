#include "runtime/flow/reach.h"

#include <map>

namespace rowflow {

std::set<std::string> reachedFrom(const FlowDocument& flow, const std::string& start, bool upstream) {
    std::multimap<std::string_view, std::string_view> feeds;
    for (const Edge& edge : flow.edges)
        feeds.emplace((upstream ? edge.to : edge.from).node, (upstream ? edge.from : edge.to).node);
    for (const NodeEntry& node : flow.nodes) {
        for (const Json& earlier : node.config["after"].items())
            feeds.emplace(upstream ? node.id : earlier.text(), upstream ? earlier.text() : node.id);
    }
    std::set<std::string> reached{start};
    for (std::vector<std::string_view> open{start}; !open.empty();) {
        auto [next, last] = feeds.equal_range(open.back());
        for (open.pop_back(); next != last; ++next) {
            if (reached.emplace(next->second).second)
                open.push_back(next->second);
        }
    }
    return reached;
}

}
