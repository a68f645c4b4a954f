#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// The setting `key`, which names a connection.
Setting connectionSetting(const std::string& key, std::string help);

/// `table` and `schema`, of the connection in the setting `connectionKey`.
Settings tableSettings(const std::string& connectionKey, std::string help, bool required);

/// `query` and `parameters`.
Settings querySettings();

/// `file`, which stands in place of the setting `key`.
Setting sqlFileSetting(std::string_view key);
/// The SQL of that setting or of that file. Throws an Error.
std::string sqlOf(const BindContext& node, const std::string& key);

/// Opens the request's table or query. Throws a SettingError about whichever is wrong.
TablePtr openTable(const Connection& connection, const TableRequest& request);

/// From `table`, `schema`, `query` and `parameters`.
TableRequest tableRequestOf(const Json& settings);

}
