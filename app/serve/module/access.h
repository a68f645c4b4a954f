#pragma once

#include <string>

class QHttpServerRequest;

namespace rowflow {

/// Throws Refused unless the request carries the token, if there is one, and cannot have come from a web
/// page.
void checkAccess(const QHttpServerRequest& request, const std::string& token);

}
