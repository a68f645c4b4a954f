#pragma once

#include "connections/http/module/login.h"
#include "runtime/values/json.h"

namespace rowflow {

/// The flow that the connection's `auth` names. Throws SettingError.
Login salesforceLogin(const QUrl& loginUrl, const Json& auth);

}
