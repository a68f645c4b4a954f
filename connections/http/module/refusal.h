#pragma once

#include "connections/http/module/http_message.h"

#include <optional>

namespace rowflow {

/// What a failing status means.
struct Refusal {
    /// The server's words, to follow the status. Empty for those of `reasonIn`.
    std::string reason;
    std::string remedy;
    bool mayPass = false;
};

Refusal usualRefusal(const HttpReply& reply);
Refusal loginRefusal(const HttpReply& reply);

/// How long the reply asks to wait: by Retry-After, or until a rate limit that is used up starts anew.
std::optional<std::chrono::milliseconds> requestedWait(const HttpReply& reply);

/// Whether the request may have been carried out, although this reply is a failure.
bool mayHaveActed(const HttpReply& reply, Repetition repetition);

}
