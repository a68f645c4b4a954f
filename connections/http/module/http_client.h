#pragma once

#include "connections/http/module/login.h"
#include "connections/http/module/refusal.h"
#include "runtime/values/json.h"

#include <future>
#include <stop_token>

class QThread;

namespace rowflow {

/// Who a client talks to, and as whom.
struct ServiceProfile {
    /// Requests go only to its origin. A log-in that names an instance replaces it.
    QUrl baseUrl;
    HttpHeaders headers;
    /// Query parameters for every request.
    HttpHeaders parameters;
    std::optional<Login> login;
    std::function<Refusal(const HttpReply&)> refusal = usualRefusal;
};

/// Queues, sends and retries the requests of one connection, on a thread of its own. Any thread may use it.
class HttpClient {
public:
    /// Called on the client's thread, so it must neither wait nor own the client. The future is ready, and
    /// throws BackendError, or Stopped if the request was no longer wanted.
    using Done = std::function<void(std::future<HttpReply>)>;

    /// `settings` has those of `trafficSettings`.
    HttpClient(ServiceProfile profile, const Json& settings);
    /// Drops what is unfinished.
    ~HttpClient();

    void send(HttpRequest request, std::stop_token unwanted, Done done);

private:
    class Dispatcher;

    std::unique_ptr<QThread> thread_;
    /// Lives on the thread, which deletes it when it ends.
    Dispatcher* dispatcher_;
};

}
