#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// Sends one message and waits for its receipt. Throws BackendError.
using Webhook = std::function<void(std::string_view message, const RunContext& run)>;

/// What came of one GET.
struct Download {
    int status = 0;
    std::string body;
    /// Why there is no reply even after the retries, starting with the service's address; else empty.
    std::string failure;
};

/// What came of one request for some rows.
struct Delivery {
    int status = 0;
    std::string body;
    /// Why the service has not taken them, even after any retries; else empty.
    std::string failure;
};

/// Sends requests whose paths have values between fixed pieces. Any thread may use it.
class RowSender {
public:
    virtual ~RowSender() = default;

    virtual size_t concurrency() const = 0;
    /// False for values that would change the shape of the path.
    virtual bool canSend(const std::vector<std::string>& values) const = 0;
    /// Does not wait. `done` is called on another thread, and must not either.
    virtual void send(const std::vector<std::string>& values, std::string body,
                      const std::string& idempotencyKey, std::stop_token unwanted,
                      std::function<void(Delivery)> done) const = 0;
};

/// A connection of the type `http`.
class HttpApi : public Connection {
public:
    /// Fetches the paths side by side. With `acceptsRefusal`, a status that no retry would change is a reply.
    virtual std::vector<Download> download(const std::vector<std::string>& paths,
                                           bool acceptsRefusal) const = 0;

    /// With `mayRepeat`, a request is sent again even if it may have had its effect. Throws SettingError.
    virtual std::shared_ptr<const RowSender> openSender(const std::string& method,
                                                        const std::vector<std::string>& pathPieces,
                                                        bool mayRepeat) const = 0;

    // These take a node's settings, and throw SettingError.

    /// The body at `path`, in any format. Throws BackendError if it is an error, or only a first page.
    virtual std::string downloadWhole(const Json& settings) const = 0;
    /// Fetches the first page, which gives the columns.
    virtual TablePtr openPages(const Json& settings) const = 0;
    virtual Webhook openWebhook(const Json& settings) const = 0;
};

/// From the resolved settings of an `http` connection. Equal ones share their client and its limits.
std::shared_ptr<const HttpApi> httpApiOf(const Json& settings, const Environment& environment);

/// The connection that the node's setting names. Throws SettingError if it has another type.
std::shared_ptr<const HttpApi> resolveHttpApi(BindContext& node, const std::string& configKey);

}
