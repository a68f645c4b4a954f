#pragma once

#include "runtime/diagnostics/errors.h"
#include "runtime/text/ascii.h"

#include <QUrl>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace rowflow {

class Credentials;

using HttpClock = std::chrono::steady_clock;
using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpReply {
    int status = 0;
    std::string body;
    /// Where it came from, after any redirects.
    QUrl url;
    /// Each name stands once.
    HttpHeaders headers;
    /// What the body may echo and no message may show.
    std::shared_ptr<const Credentials> credentials;

    /// Empty where there is none.
    std::string_view header(std::string_view name) const {
        for (const auto& [known, value] : headers) {
            if (equalIgnoringAsciiCase(known, name))
                return value;
        }
        return {};
    }
};

/// What it would do to send a request twice.
enum class Repetition : uint8_t {
    Harmless,
    /// As for a POST that is probably a query.
    Unknown,
    Harmful,
};

struct HttpRequest {
    std::string method = "GET";
    /// It may be relative to the service's address.
    QUrl url;
    std::string body;
    HttpHeaders headers;
    /// Status 404 is an answer, not a failure.
    bool acceptsNotFound = false;
    /// So is any status from 400 to 499 that will not pass.
    bool acceptsRefusal = false;
    /// So is status 500, once the retries are used up.
    bool acceptsServerError = false;
    Repetition repetition = Repetition::Harmless;
    /// Replaces a reply by the one that it wraps.
    std::function<void(HttpReply&)> unwrap;
};

/// Why a request that was sent once has no whole reply.
struct Breakdown {
    /// To follow the service's name.
    std::string problem;
    std::string remedy = "Check the service and the network.";
    bool mayPass = true;

    static Breakdown cutShort() { return {"closed the connection before its reply was complete"}; }
};

}
