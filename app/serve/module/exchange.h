#pragma once

#include "app/serve/module/reply_text.h"
#include "runtime/values/json.h"

#include <QByteArray>
#include <QUrl>

namespace rowflow {

/// A request that has been let in.
struct ApiRequest {
    enum class Method : uint8_t { Get, Post, Delete, Other };

    Method method;
    QUrl url;
    QByteArray body;
};

struct ApiReply {
    int status = 200;
    /// JSON, or empty.
    ReplyText body;
};

/// Ends a request with this status. Its message goes to the client.
class Refused : public Error {
public:
    template <class... Args>
    Refused(int status, fmt::format_string<Args...> format, Args&&... args)
        : Error(format, std::forward<Args>(args)...), status(status) {}

    std::string body() const { return Json::object({{"error", what()}}).compact(); }
    ApiReply reply() const { return {status, body()}; }

    int status;
};

}
