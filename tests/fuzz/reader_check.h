#pragma once

#include "runtime/tables/table.h"
#include "runtime/values/json.h"

namespace rowflow::test {

/// Expat refuses some faults of XML that do not change what the fast path reads.
enum class PlainPath : uint8_t { AgreesOnErrors, MayBeStricter };

/// Opens a file of these bytes and reads it twice: on the fast paths, and in tiny blocks on the plain ones.
/// Both must give the same rows and errors, in valid UTF-8. `open` gets the file's path.
void checkReader(std::string_view bytes, const std::function<TablePtr(const std::string& path)>& open,
                 PlainPath plainPath = PlainPath::AgreesOnErrors);

}
