#include "runtime/plan/bind_context.h"

#include <algorithm>

namespace rowflow {
namespace {

class LimitOperator : public Operator {
public:
    LimitOperator(uint64_t skip, uint64_t count) : toSkip_(skip), toSend_(count) {}

    bool wantsRows() const override { return toSend_ > 0; }

    void process(size_t, const Batch& batch, Output& output) override {
        output.inTurn([this, batch](Output& inTurn) -> Task {
            const size_t first = std::min<uint64_t>(toSkip_, batch.rows);
            const size_t count = std::min<uint64_t>(toSend_, batch.rows - first);
            toSkip_ -= first;
            toSend_ -= count;
            inTurn.countDropped(batch.rows - count);
            if (count == 0)
                return {};
            if (toSend_ == 0)
                inTurn.enough(batch.numbers[first + count - 1] + 1);
            return [batch, first, count](Output& later) { later.send(0, slice(batch, first, count)); };
        });
    }

private:
    uint64_t toSkip_;
    uint64_t toSend_;
};

BoundNode bindLimit(BindContext& node) {
    node.setOutput("out", node.input());
    const auto skip = static_cast<uint64_t>(node["skip"].toInt());
    const auto count = static_cast<uint64_t>(node["count"].toInt());
    return {.start = [=](RunContext&) { return std::make_unique<LimitOperator>(skip, count); },
            .takesTurns = true,
            .mayHaveEnough = true,
            .mostRowsTaken = skip + count,
            .needs = passesThrough({}),
            .streams = true,
            .properties = {.raisesRowErrors = false,
                           .lineage = sameColumns(node.input().size()),
                           .inspects = std::vector<size_t>()}};
}

}

NodeType limitNode() {
    return {.type = "limit",
            .title = "Limit",
            .category = "Shape",
            .summary = "Keeps the first rows. What feeds only this node then stops.",
            .inputs = {{"in", "The rows."}},
            .outputs = {{"out", "The first rows."}},
            .settings = {{.key = "count",
                          .kind = SettingKind::Integer,
                          .label = "Rows",
                          .help = "How many rows to keep.",
                          .required = true,
                          .minimum = 0},
                         {.key = "skip",
                          .kind = SettingKind::Integer,
                          .label = "After skipping",
                          .help = "How many rows to drop before those.",
                          .defaultValue = 0,
                          .minimum = 0}},
            .bind = bindLimit,
            .keywords = {"top", "head", "first rows", "sample", "skip"}};
}

}
