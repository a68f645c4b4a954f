#pragma once

#include "runtime/diagnostics/errors.h"

namespace rowflow {

/// What a FunctionRegistry throws for a second function of one name.
class FunctionNameTaken : public Error {
public:
    explicit FunctionNameTaken(std::string_view name)
        : Error("There is already a function named {}.", name) {}
};

}
