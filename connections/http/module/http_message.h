#pragma once

#include "runtime/errors.h"

#include <QUrl>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace rowflow {

using HttpClock = std::chrono::steady_clock;
using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpReply {
    int status = 0;
    std::string body;
    /// Where it came from, after any redirects.
    QUrl url;
    std::string link;
    std::string location;
    std::string retryAfter;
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
    /// A POST that changes nothing, and so may be sent again where it is unknown whether it arrived.
    bool onlyAsks = false;
    /// Replaces a reply by the one that it wraps.
    std::function<void(HttpReply&)> unwrap;
};

}
