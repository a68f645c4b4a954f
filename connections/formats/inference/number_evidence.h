#pragma once

#include "connections/formats/inference/version_evidence.h"
#include "runtime/values/spelling.h"

#include <array>
#include <string_view>

namespace rowflow {

/// What the cells of a column's sample that are numbers show about their spelling.
class NumberEvidence {
public:
    /// False if the cell is no number. `givenMark` is that of the settings, or 0.
    bool add(std::string_view cell, char givenMark);
    /// A number that a workbook holds as one, so that its spelling is in no doubt and proves nothing.
    void addStored(std::string_view cell);
    NumberEvidence& operator+=(const NumberEvidence& other);

    size_t count() const { return counts_[Numbers]; }
    size_t stored() const { return counts_[Stored]; }
    /// Cells such as 1,2,3.
    size_t lists() const;
    bool hasMarks() const;
    bool hasEnclosed() const { return counts_[Enclosed] > 0; }
    /// The decimal mark that the numbers prove, or 0.
    char provenMark() const;
    /// A cell that would be a number but for the given mark, or empty.
    const std::string& misfit() const { return misfit_; }

    /// Whether some are codes, or all are telephone numbers. `isDeclaredText`: by their file.
    bool areCodes(bool isDeclaredText) const;
    /// Whether all are like 11.2025.
    bool areMonths() const;
    bool areVersions() const { return stored() == 0 && versions_.showsVersions(); }
    /// Whether they have their right order as text: all of one length, or telephone numbers.
    bool sortAsText() const;
    bool areQuantities() const;
    /// All like (1) or 12-, which may be no negative numbers at all.
    bool areAllEnclosed() const;
    bool areWhole(char mark) const;

    /// `fileMark` is the mark that the other columns agree on, or 0.
    Spelling spelling(char givenMark, char fileMark, bool semicolons) const;

private:
    enum Count : uint8_t {
        Numbers,
        Stored,
        NotInts,
        ZeroCodes,
        /// Like +950, and like +4930123456.
        Pluses,
        LongPluses,
        LongCodes,
        BareExponents,
        Negatives,
        LongNegatives,
        SignedFractions,
        /// Negative by brackets or a trailing minus.
        Enclosed,
        /// With a dash or Unicode's minus.
        WideMinuses,
        Quantities,
        /// Fractions such as .05.
        ZeroFractions,
        /// With spaces or apostrophes between the thousands.
        Grouped,
        Spaced,
        OnlyWithPoint,
        OnlyWithComma,
        /// Like 1.234 and like 1,234.
        OpenPoints,
        OpenCommas,
        /// Like 1,2,3; like 101,102,103; and like 1,2.
        Lists,
        SeveralCommas,
        LoneCommas,
        /// Those open points that end in a zero.
        PaddedOpenPoints,
        /// Like 11.2025 or 1.2026, and only those with two digits first.
        Months,
        WideMonths,
        Counts
    };

    /// The least and the greatest of some sizes.
    struct Range {
        size_t least = SIZE_MAX;
        size_t most = 0;
        void add(const Range& other);
    };

    void tally(Count what, bool holds) { counts_[what] += holds ? 1 : 0; }
    void addDigits(std::string_view cell);
    void addMarks(std::string_view digits, bool withPoint, bool withComma);
    void addMonth(std::string_view cell);
    bool plusIsSign() const;
    bool pointsMayGroup() const;
    char markFor(char fileMark, bool semicolons) const;

    std::array<uint32_t, Counts> counts_{};
    Range widths_;
    Range fractions_;
    /// The digits in the numbers other than 0 that have no mark.
    Range wholeDigits_;
    Range months_;
    VersionEvidence versions_;
    std::string units_;
    std::string misfit_;
};

}
