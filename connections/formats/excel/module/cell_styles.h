#pragma once

#include "connections/formats/excel/module/xml_element.h"

#include <array>
#include <cstdint>

namespace rowflow {

/// The styles of cells whose column has no format of its own.
enum CellStyle : uint8_t {
    GeneralStyle,
    HeaderStyle,
    /// Stays text even after the cell is edited.
    QuotedStyle,
    DateStyle,
    TimestampStyle,
    FineTimestampStyle,
    InstantStyle,
    FineInstantStyle,
    TimeStyle,
    FineTimeStyle,
    DurationStyle,
    FineDurationStyle,
    /// With no decimals. Each of the next `mostStyledDecimals` shows one more.
    FixedStyle,
};

inline constexpr size_t mostStyledDecimals = 30;

/// For each CellStyle, the number that it has in one workbook.
using StyleNumbers = std::array<uint32_t, FixedStyle + mostStyledDecimals + 1>;

/// Finds styles in a workbook's list, and appends those that it lacks, so that no old one changes its number
/// and a second run adds none.
class CellStyles {
public:
    /// `list` is the root of the styles' part, and outlives it. The methods throw RunError.
    CellStyles(XmlElement& list, std::string workbook);

    const StyleNumbers& usual() const { return usual_; }
    uint32_t withFormat(const std::string& code);

private:
    uint32_t formatNumber(const std::string& code);
    uint32_t boldFont();
    uint32_t styleNumber(uint32_t format, uint32_t font, bool isQuoted);

    XmlElement& list_;
    std::string workbook_;
    /// That of cells without a style.
    uint32_t font_ = 0;
    StyleNumbers usual_{};
};

}
