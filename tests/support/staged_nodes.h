#pragma once

#include "runtime/columns/convert.h"
#include "runtime/plan/bind_context.h"

namespace rowflow::test {

/// How many rows all nodes of the type "tally" have been given.
inline std::atomic<size_t> talliedRows = 0;

/// Counts the values of the first column, and gives one row with a column for each.
class Tally : public Operator {
public:
    void process(size_t, const Batch& batch, Output&) override {
        talliedRows += batch.rows;
        for (size_t row = 0; row < batch.rows; ++row)
            ++counts_[spell(*batch.columns.front(), row)];
    }

    Json learned() const override {
        Json counts = Json::object();
        for (const auto& [value, count] : counts_)
            counts.set(value, count);
        return counts;
    }

    Task next() override {
        if (std::exchange(hasSent_, true))
            return {};
        return [this](Output& output) {
            Batch row{.rows = 1};
            for (const auto& entry : counts_)
                row.columns.push_back(textCell(std::to_string(entry.second)));
            output.send(0, row);
        };
    }

private:
    std::map<std::string, size_t> counts_;
    bool hasSent_ = false;
};

/// Its columns are also parameters of the nodes after it.
inline NodeType tallyNode() {
    return {.type = "tally",
            .title = "Tally",
            .category = "Shape",
            .inputs = {{"in"}},
            .outputs = {{.name = "out", .needsAllRows = true}},
            .bind = [](BindContext& node) {
                if (const Json* counts = node.learnsFromRows()) {
                    Schema columns;
                    for (const auto& [value, count] : counts->members()) {
                        columns.push_back({value, {Type::Text}});
                        node.setParameter(value, count.text());
                    }
                    node.setOutput("out", columns);
                }
                return BoundNode{.start = [](RunContext&) { return std::make_unique<Tally>(); },
                                 .sequential = true};
            }};
}

}
