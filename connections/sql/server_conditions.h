#pragma once

#include "connections/sql/session.h"
#include "runtime/tables/predicate.h"

namespace rowflow {

/// A condition that holds for at least the rows of `wanted`, and can raise no error. It has no SQL if it
/// would hold for all. `expressions` select the `columns`.
Statement serverCondition(const Predicate& wanted, const std::vector<SqlColumn>& columns,
                          const std::vector<std::string>& expressions, const Session& session);

}
