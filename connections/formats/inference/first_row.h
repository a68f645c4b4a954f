#pragma once

#include "connections/formats/inference/leading_rows.h"

namespace rowflow {

enum class FirstRow : uint8_t {
    Header,
    /// It is taken as one, though it resembles the rows below it.
    DoubtfulHeader,
    Data,
    /// The evidence is split, so only the setting can say.
    Undecided,
};

/// Whether the first of the rows is a header, by how it compares with the others.
FirstRow judgeFirstRow(LeadingRows table);

/// Whether the first row has only words that are unlike the cells below them.
bool looksLikeNames(LeadingRows rows);

/// How many rows of units follow the header, with which `table` starts.
size_t countUnitRows(LeadingRows table);
/// Header where the first row needs it to tell its columns apart, or it starts as a header does.
FirstRow judgeSecondRow(LeadingRows table);

/// 2026, or a month as 202603.
bool isYearOrMonth(std::string_view cell);

}
