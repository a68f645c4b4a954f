#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// Sends one message and waits for its receipt. Throws BackendError.
using Webhook = std::function<void(std::string_view message, const RunContext& run)>;

/// A connection of the type `http`. Both methods take a node's settings, and throw SettingError.
class HttpApi : public Connection {
public:
    /// Fetches the first page, which gives the columns.
    virtual TablePtr openPages(const Json& settings) const = 0;
    virtual Webhook openWebhook(const Json& settings) const = 0;
};

ConnectionType httpConnectionType();

/// The connection that the node's setting names. Throws SettingError if it has another type.
std::shared_ptr<const HttpApi> resolveHttpApi(BindContext& node, const std::string& configKey);

}
