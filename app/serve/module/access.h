#pragma once

#include <string>

class QHttpServerRequest;

namespace rowflow {

/// Throws Refused unless the request carries the token, if there is one, and cannot have come from a web
/// page. Without a token, only the server's own user may change anything. `connection` is the descriptor.
void checkAccess(const QHttpServerRequest& request, int connection, const std::string& token);

}
