#pragma once

#include "connections/http/module/http_message.h"

#include <optional>

namespace rowflow {

/// What a failing status means. No part of it comes from a reply unchecked, since replies echo secrets.
struct Refusal {
    /// To follow the status, such as "invalid_client". May be empty.
    std::string reason;
    std::string remedy;
    bool mayPass = false;
};

Refusal usualRefusal(const HttpReply& reply);
Refusal loginRefusal(const HttpReply& reply);

/// How long a Retry-After header asks to wait, in seconds or until a date.
std::optional<std::chrono::seconds> requestedWait(const std::string& retryAfter);

}
