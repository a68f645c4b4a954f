#pragma once

#include "runtime/plan/bind_context.h"
#include "spark/travelling_rows.h"

namespace rowflow::spark {

/// What the exchange nodes of one task share. It outlives their plan.
struct TaskState {
    struct Inbox {
        /// By sender, and then by the blocks' own order.
        std::map<uint32_t, std::map<uint32_t, RowRange>> blocks;
        uint64_t digest = 0;
    };

    Json order;
    size_t task = 0;
    /// By exchange.
    std::map<size_t, Inbox> inboxes;
    /// Takes the bytes of the blocks.
    std::function<void(std::string_view)> write;
    /// For `write`, since each sender has a lane of its own.
    std::mutex writing;
    /// By exchange, what the driver needs to know of what was sent.
    Json sent = Json::object();
};

// Each binds a node by its entry in the stage's order.

BoundNode bindReceiver(BindContext& node, const Json& receiver, const TaskState& task);
BoundNode bindSender(BindContext& node, const Json& sender, TaskState& task);

/// Makes a file's writer, which is bound, send its text to the driver.
void sendTextOf(BoundNode& writer, const Json& sender, TaskState& task);

Json rangeJson(const RowRange& range);
RowRange rangeFrom(const Json& json);

}
