#pragma once

#include "runtime/columns/schema.h"
#include "runtime/flow/settings.h"

namespace rowflow {

/// A number format that the setting `formats` gives a column.
struct ColumnFormat {
    /// Empty where it gives none.
    std::string code;
    /// It is for the cells of a text column, and not for numbers.
    bool isForText = false;
    /// About how many characters it shows, besides the digits before the point.
    size_t ownWidth = 0;

    /// With room for the separators of thousands.
    size_t widthFor(size_t wholeDigits) const { return ownWidth + wholeDigits + wholeDigits / 3; }
};

/// One for each column. Throws SettingError for a format that Excel would not take, or with which a value
/// would be read back as another.
std::vector<ColumnFormat> columnFormats(const Json& formats, const Schema& columns);

}
