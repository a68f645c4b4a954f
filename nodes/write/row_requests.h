#pragma once

#include "connections/http/http_type.h"
#include "nodes/write/text_template.h"
#include "runtime/flow/references.h"

namespace rowflow {

/// What a Write HTTP decided while binding.
struct RequestPlan {
    std::shared_ptr<const RowSender> sender;
    TextTemplate path;
    Schema columns;
    /// Null for the whole row.
    ExpressionPtr body;
    bool hasBody = true;
    ExpressionPtr idempotencyKey;
    /// 0 where a body is one row's, and no array.
    size_t batchSize = 0;
    bool keepsOrder = true;
    uint64_t allowedErrors = 0;
    /// No database is written after it.
    bool verifiesChanges = false;
    /// They take secrets out of replies.
    References references;
};

/// It must be bound as sequential. Off a stream, it sends nothing before its input has ended.
std::unique_ptr<Operator> startRowRequests(std::shared_ptr<const RequestPlan> plan, RunContext& run);

}
