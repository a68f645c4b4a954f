#pragma once

#include "runtime/functions/function.h"

namespace rowflow {

/// The cast between two types where it does more than `convert`; else null.
const Overload* castOverload(Type from, Type to);

/// Times, or text that spells them, as instants. One without a zone is taken as UTC.
/// `target` is the type that the user asked for, which errors name.
ColumnPtr instantsOf(const ColumnPtr& column, Type target, RowErrors& errors, std::string_view columnName);

/// The last step of a cast to varchar(length).
Overload cutToLength(int64_t length);

/// The last step of a cast to numeric(precision, scale).
Overload roundToPrecision(int64_t precision, int64_t scale);

}
