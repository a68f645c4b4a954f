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

/// A connection of the type `http`.
class HttpApi : public Connection {
public:
    /// Fetches the paths side by side. With `acceptsRefusal`, a status that no retry would change is a reply.
    virtual std::vector<Download> download(const std::vector<std::string>& paths,
                                           bool acceptsRefusal) const = 0;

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
