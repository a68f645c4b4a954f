#pragma once

#include "connections/formats/inference/column_evidence.h"
#include "runtime/columns/schema.h"

/// What users are told about the guesses and the settings of `CellTypes`.
namespace rowflow {

/// What was decided about a column that `types` does not name, or about the spelling of one that it does.
std::vector<std::string> decisionsAbout(const Field& field, const ColumnEvidence& evidence);

// Each throws SettingError for a setting that fits no cell of the sample.

/// `field` has the type in which the cells are read.
void requireFittingType(const Field& field, const ColumnEvidence& evidence);
/// `columns` are all but those declared as text, and `written` is the setting.
void requireFittingDateFormat(const std::string& written, std::span<const ColumnEvidence> columns);
void requireFittingDecimalMark(char mark, std::span<const ColumnEvidence> columns);

}
