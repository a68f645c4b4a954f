#pragma once

#include "runtime/columns/comparison.h"
#include "runtime/columns/row_errors.h"

// The one rule for when two cells are the same. Keys and groups are both made of the texts that it gives.

namespace rowflow {

/// Starts the canonical text of a cell that is not of the compared type. No UTF-8 text holds this byte.
inline constexpr char strayMark = '\xFF';

/// Whether the column is only guessed to hold numbers, so that 1.1 and 1.10 may be two codes.
bool mayHoldCodes(const ColumnType& type);

struct CanonicalCells {
    /// Equal exactly where the cells have one value. The input itself if all its cells are written so.
    ColumnPtr texts;
    /// The rows whose spelling, such as 1.10 or 12E3, could be a code other than the number's standard one.
    RowList codeRows;
};

/// For keys, which meet the cells of another column: a cell that could be read in two ways is a row error,
/// which mentions `name`. `type` is a `comparedType` other than Text. With `zerosMakeCodes`, 007 is not 7.
CanonicalCells canonicalForKeys(const ColumnPtr& cells, Type type, bool zerosMakeCodes, std::string_view name,
                                RowErrors& errors);

/// For groups, where a cell meets only those of its own column, which is stored as text. So 1/2/2026 is
/// 01/02/2026 whichever day that is.
CanonicalCells canonicalForGroups(const ColumnPtr& cells);

/// Whether the text is what a spreadsheet leaves of a long id, such as 4.00638E+12.
bool isCutId(std::string_view text);
/// The rows that have one. There are none in a column that is known to hold numbers.
RowList rowsWithCutIds(const Column& cells);
/// What to say of one in the column `name`.
std::string whyNoKey(std::string_view cutId, std::string_view name);
/// Makes each a row error.
void refuseCutIds(const Column& cells, std::string_view name, RowErrors& errors);

}
