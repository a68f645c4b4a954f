#pragma once

#include "connections/sql/session.h"

namespace rowflow {

/// Sets the `textType` of the columns whose text mostly spells numbers or times. It reads the first rows of
/// the tables that they come from, and never runs a view or a query.
void findTextOrder(Session& session, std::vector<SqlColumn>& columns);

}
