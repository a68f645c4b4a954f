#include "runtime/scheduler/events.h"

#include "runtime/columns/convert.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

template <class T>
ColumnPtr constantColumn(Type type, T value, size_t rows) {
    auto column = makeColumn({type}, rows);
    std::fill_n(column->values<T>(), rows, value);
    return column;
}

bool wantsEvent(const PlannedNode& node, const char* event) {
    return std::ranges::count(node.settings["notify"]["on"].items(), Json(event)) > 0;
}

}

bool reportsCounts(const PlannedNode& node) {
    const Json& policy = node.settings["notify"];
    const std::vector<Json>& events = policy["on"].items();
    return !node.outputs[node.type->notifyPort()].wires.empty() &&
           (!policy["minMatchRate"].isNull() ||
            std::ranges::count(events, Json("failure")) < std::ssize(events));
}

Batch Events::due(size_t node, const NodeCounts& counts, const std::vector<std::string>& warnings) {
    List events;
    addWarnings(events, node, warnings);
    if (Clock::now() - covered_[node].until >=
        std::chrono::milliseconds(plan_.nodes[node].settings["notify"]["everyMs"].toInt()))
        addRowEvents(events, node, counts, true);
    return events.empty() ? Batch() : rowsOf(events, node, counts);
}

Batch Events::last(size_t node, const NodeCounts& counts, const std::vector<std::string>& warnings,
                   const Problem* failure) {
    const PlannedNode& planned = plan_.nodes[node];
    List events;
    if (failure && wantsEvent(planned, "failure"))
        events.emplace_back("failure", failure->text());
    if (!failure && wantsEvent(planned, "success"))
        events.emplace_back("success", planned.title() + " succeeded.");
    if (!failure)
        addWarnings(events, node, warnings);
    // After a failure the counts cover only some of the rows, so they give no rate.
    addRowEvents(events, node, counts, !failure);
    return rowsOf(events, node, counts);
}

void Events::addWarnings(List& events, size_t node, const std::vector<std::string>& warnings) {
    if (!wantsEvent(plan_.nodes[node], "warning"))
        return;
    for (const std::string& warning : warnings) {
        if (toldWarnings_.emplace(node, warning).second)
            events.emplace_back("warning", warning);
    }
}

void Events::addRowEvents(List& events, size_t index, const NodeCounts& counts, bool hasRate) {
    const PlannedNode& node = plan_.nodes[index];
    const size_t errorPort = node.type->errorPort();
    const Covered before =
        std::exchange(covered_[index], {counts.outputs[errorPort], counts.matched, counts.missed});
    if (const uint64_t errors = counts.outputs[errorPort] - before.errors;
        errors > 0 && !node.outputs[errorPort].wires.empty() && wantsEvent(node, "rowErrors"))
        events.emplace_back("rowErrors", fmt::format("{} sent {} row{} to \"error\".", node.title(), errors,
                                                     errors == 1 ? "" : "s"));
    const NodeCounts fresh{.matched = counts.matched - before.matched,
                           .missed = counts.missed - before.missed};
    const double lowest = node.settings["notify"]["minMatchRate"].toDouble();
    if (const auto rate = fresh.matchRate(); hasRate && rate && *rate < lowest) {
        events.emplace_back("lowMatchRate",
                            fmt::format("{} matched {} of its rows, less than the {} in \"minMatchRate\".",
                                        node.title(), percentText(*rate), percentText(lowest)));
    }
}

Batch Events::rowsOf(const List& events, size_t index, const NodeCounts& counts) const {
    const PlannedNode& node = plan_.nodes[index];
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
             count(rowsOut(node, counts)), count(counts.outputs[node.type->errorPort()]),
             constantColumn(Type::Instant, currentInstant(), rows)},
            rows};
}

}
