#pragma once

#include "connections/http/http_type.h"
#include "connections/http/module/service.h"

namespace rowflow {

/// As `HttpApi::openSender`.
std::shared_ptr<const RowSender> openRowSender(const Service& service, const QUrl& baseUrl,
                                               const std::string& method,
                                               const std::vector<std::string>& pathPieces, bool mayRepeat);

}
