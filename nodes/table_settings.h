#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// The setting `key`, which names a connection.
Setting connectionSetting(const std::string& key, std::string help);

/// `table` and `schema`, of the connection in the setting `connectionKey`.
Settings tableSettings(const std::string& connectionKey, std::string help, bool required);

/// `query` and `parameters`.
Settings querySettings();

/// Opens what `table`, `schema`, `query` and `parameters` name, and records that the node reads it.
TablePtr openTable(BindContext& node, const std::string& connectionKey);

}
