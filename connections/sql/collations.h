#pragma once

#include "connections/sql/sql_column.h"

#include <functional>

namespace rowflow {

/// Whether the server takes two texts for equal in some column.
using Equates = std::function<bool(const std::string&, const std::string&)>;

/// How a column treats letter case.
struct CaseRule {
    enum class Letters : uint8_t { None, Ascii, Latin1, Common, All };

    /// The letters whose case is ignored.
    Letters letters = Letters::None;
    /// The server ignores the case of all of them. If not, it cannot be asked by key.
    bool isShared = true;
};

/// Asks the server, since collations differ in which letters they pair, and a key that Rowflow folds
/// further than the server would lose rows.
CaseRule findCaseRule(const Equates& equates);

/// Sets the column's `collation`, for the rule and for its padding or its being a uuid.
void setCollation(SqlColumn& column, CaseRule rule = {});

/// All that `setCollation` can set.
std::vector<const Collation*> serverCollations();

/// Whether the text is a uuid in lower case with its four hyphens.
bool isStandardUuid(std::string_view text);

std::string_view withoutPadding(std::string_view text);

}
