#pragma once

#include "connections/http/module/http_message.h"
#include "runtime/values/json.h"

namespace rowflow {

/// The confidential texts that a client sends, so that a server's words can be shown without them.
class Credentials {
public:
    /// From the settings of a connection.
    explicit Credentials(const Json& settings);

    void add(std::string_view secret);
    void addValuesOf(const HttpHeaders& headers);
    /// Of a query, or of a form.
    void addValuesOf(const QByteArray& parameters);

    std::string blotOut(std::string text) const;

private:
    void addPartsOf(const std::string& address);

    /// The longest first, since one may hold another.
    std::vector<std::string> secrets_;
};

}
