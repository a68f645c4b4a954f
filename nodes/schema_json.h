#pragma once

#include "runtime/columns/schema.h"
#include "runtime/values/json.h"

namespace rowflow {

/// Columns with all that was guessed about them, for a program of the same build.
Json schemaJson(const Schema& schema);
Schema schemaFrom(const Json& json);

/// False where the type has a key form of a plugin's own.
bool canDescribe(const ColumnType& type);

}
