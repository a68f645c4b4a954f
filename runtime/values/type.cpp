#include "runtime/values/type.h"

#include "runtime/text/ascii.h"

#include <array>

namespace rowflow {
namespace {

constexpr auto names =
    std::to_array<std::string_view>({"text", "bool", "int", "decimal", "float", "date", "timestamp",
                                     "instant", "json", "bytes", "duration", "time"});
static_assert(names.size() == typeCount);

}

std::string_view typeName(Type type) {
    return names[static_cast<size_t>(type)];
}

std::optional<Type> typeNamed(std::string_view name) {
    for (size_t i = 0; i < names.size(); ++i) {
        if (equalIgnoringAsciiCase(names[i], name))
            return static_cast<Type>(i);
    }
    return std::nullopt;
}

std::vector<std::string> columnTypeNames() {
    return {names.begin(), names.end()};
}

}
