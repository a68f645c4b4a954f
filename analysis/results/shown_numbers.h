#pragma once

#include "runtime/columns/schema.h"

#include <QString>

#include <optional>

// How the grid shows numbers, which is how a user types them.

namespace rowflow {

/// Whether a column's numbers are amounts, and neither ids nor years.
bool holdsQuantities(const Field& column);

char shownDecimalMark(const Field& column);
bool isShownWithThousands(const Field& column);

/// "1,234.50" for "1234.50". Any other spelling stays.
QString withThousands(const QString& number);

/// A regular expression for the numbers that contain `part` once they have their thousands. Absent unless
/// `part` has a separator, and could be part of such a number.
std::optional<std::string> patternWithoutThousands(std::string_view part);

}
