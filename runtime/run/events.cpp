#include "runtime/run/events.h"

#include "runtime/columns/convert.h"

#include <algorithm>

namespace rowflow {
namespace {

template <class T>
ColumnPtr constantColumn(Type type, T value, size_t rows) {
    auto column = makeColumn({type}, rows);
    std::fill_n(column->values<T>(), rows, value);
    return column;
}

}

bool reportsCounts(const PlannedNode& node) {
    const Json& policy = node.settings["notify"];
    const std::vector<Json>& events = policy["on"].items();
    return !node.outputs[node.type->notifyPort()].wires.empty() &&
           (!policy["minMatchRate"].isNull() ||
            std::ranges::count(events, Json("failure")) < std::ssize(events));
}

Batch eventsOf(const PlannedNode& node, const NodeCounts& counts, const Problem* failure) {
    const Json& policy = node.settings["notify"];
    const uint64_t errors = counts.outputs[node.type->errorPort()];
    const auto wants = [&](const char* event) {
        return std::ranges::count(policy["on"].items(), Json(event)) > 0;
    };
    const bool errorsAreWired = !node.outputs[node.type->errorPort()].wires.empty();

    std::vector<std::pair<const char*, std::string>> events;
    if (failure && wants("failure"))
        events.emplace_back("failure", failure->message);
    if (!failure && wants("success"))
        events.emplace_back("success", node.title() + " succeeded.");
    if (errors > 0 && errorsAreWired && wants("rowErrors"))
        events.emplace_back("rowErrors", fmt::format("{} sent {} row{} to \"error\".", node.title(), errors,
                                                     errors == 1 ? "" : "s"));
    // After a failure the counts cover only some of the rows, so they give no rate.
    if (const auto rate = counts.matchRate(); !failure && rate && *rate < policy["minMatchRate"].toDouble()) {
        events.emplace_back("lowMatchRate",
                            fmt::format("{} matched {} of its rows, less than the {} in \"minMatchRate\".",
                                        node.title(), percentText(*rate),
                                        percentText(policy["minMatchRate"].toDouble())));
    }

    const size_t rows = events.size();
    auto names = makeColumn({Type::Text}, rows);
    auto messages = makeColumn({Type::Text}, rows);
    for (size_t row = 0; row < rows; ++row) {
        names->setText(row, events[row].first);
        messages->setText(row, events[row].second);
    }
    const auto count = [&](uint64_t value) {
        return constantColumn(Type::Int, static_cast<int64_t>(value), rows);
    };
    return {{names, repeat(*textCell(node.id), rows), messages, count(counts.rowsIn()),
             count(rowsOut(node, counts)), count(errors),
             constantColumn(Type::Instant, currentInstant(), rows)},
            rows};
}

}
