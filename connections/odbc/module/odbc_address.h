#pragma once

#include "runtime/values/json.h"

#include <map>

namespace rowflow {

/// A connection string, and what may be shown of it.
class OdbcAddress {
public:
    explicit OdbcAddress(const Json& settings);

    /// Such as "db:5432/crm", or the name of the data source. A mistyped string can put a secret into it.
    std::string place() const;
    /// For messages.
    std::string shownPlace() const;
    /// What else says where the database is, in the words of some drivers.
    std::string restOfPlace() const;
    std::string user() const { return valueOf({"uid", "user", "username", "user id"}); }
    std::string schema() const { return valueOf({"schema", "currentschema"}); }
    /// As in Account.
    std::string variables() const;

    const std::string& connectionString() const { return connectionString_; }
    int connectSeconds() const { return connectSeconds_; }

    /// A driver's message, which may quote the connection string, without the secrets in that.
    std::string withoutSecrets(std::string message) const;

private:
    /// That of the first name that has one.
    std::string valueOf(std::initializer_list<const char*> names) const;
    std::string placeOf(std::string (*shown)(const std::string&)) const;
    std::string listOf(std::initializer_list<const char*> names) const;

    std::string connectionString_;
    /// By name in lower case.
    std::map<std::string, std::string> values_;
    std::vector<std::string> secrets_;
    int connectSeconds_;
};

}
