#pragma once

#include "runtime/columns/schema.h"
#include "runtime/functions/function_registry.h"

/// Sentences to end a message about a name that means nothing here.
namespace rowflow {

/// Where a name stands. `expression` may be empty.
struct NamePlace {
    std::string_view expression;
    size_t offset;
    const Schema& columns;
};

std::string adviceOnFunction(std::string_view name, const FunctionRegistry& functions);
std::string adviceOnFunction(std::string_view name, const FunctionRegistry& functions,
                             const NamePlace& place);

/// For a built-in function with a count of arguments that only another tool takes, as in MAX(a, b). Else
/// empty.
std::string adviceOnCount(std::string_view name, size_t count, const NamePlace& place);

/// Empty where it is only a name that the columns lack.
std::string adviceOnColumn(std::string_view name, const NamePlace& place);

}
