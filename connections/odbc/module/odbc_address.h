#pragma once

#include "runtime/values/json.h"

namespace rowflow {

/// A connection string, and what may be shown of it.
class OdbcAddress {
public:
    explicit OdbcAddress(const Json& settings);

    /// Such as "db:5432/crm", or the name of the data source.
    const std::string& place() const { return place_; }
    const std::string& connectionString() const { return connectionString_; }
    int connectSeconds() const { return connectSeconds_; }

    /// A driver's message, which may quote the connection string, without the secrets in that.
    std::string withoutSecrets(std::string message) const;

private:
    std::string connectionString_;
    std::string place_;
    std::vector<std::string> secrets_;
    int connectSeconds_;
};

}
