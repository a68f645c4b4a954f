#pragma once

#include "runtime/columns/column_type.h"

#include <string_view>

namespace rowflow {

/// NA, N/A, #N/A, null or -, in any letter case: NULL in a column of numbers or dates.
bool isUsualNullWord(std::string_view cell);

/// What a sample of one column's cells shows about its type and spelling.
class ColumnEvidence {
public:
    explicit ColumnEvidence(const Spelling& given) : given_(given) {}

    /// A cell that is not NULL.
    void add(std::string_view cell);
    /// A cell in quotes. Whether those declare it as text depends on what else the file quotes.
    void addQuoted(std::string_view cell) { add(cell); }
    /// A cell that its file declares as text: a string of a workbook or of JSON.
    void addString(std::string_view cell) { add(cell); }
    /// A number that a workbook holds as one, so that its spelling is in no doubt and proves nothing.
    void addStoredNumber(std::string_view cell);
    /// Any other cell of a workbook, where the spelling of a date is only its format.
    void addFormatted(std::string_view cell) {
        ++formatted_;
        add(cell);
    }
    /// A cell such as #DIV/0!, which fits no type and speaks for none.
    void addFailure() { ++failures_; }
    ColumnEvidence& operator+=(const ColumnEvidence& other);

    Type likelyType() const;
    /// The decimal mark that the column's own numbers prove, or 0.
    char provenMark() const;
    DateOrder provenOrder() const;
    bool isBlank() const { return cells_ + failures_ == 0; }
    bool hasStoredNumbers() const { return storedNumbers_ > 0; }

    /// As a Guessed type, or Spelled for a workbook's own numbers and its times. `fileMark` is the mark that
    /// the other columns agree on, or 0.
    ColumnType typeFor(Type type, char fileMark, bool semicolons) const;

private:
    bool addNumber(std::string_view cell);
    void addTime(std::string_view cell);
    /// Whether it has a workbook's own numbers, and no text with a mark in it.
    bool hasOnlyStoredMarks() const;
    char markFor(char fileMark, bool semicolons) const;

    /// Its decimal mark is 0 where the settings leave it open.
    Spelling given_;
    size_t cells_ = 0;
    size_t bools_ = 0;
    size_t failures_ = 0;
    size_t formatted_ = 0;

    size_t numbers_ = 0;
    size_t storedNumbers_ = 0;
    size_t codes_ = 0;
    size_t notInts_ = 0;
    /// With spaces or apostrophes between the thousands.
    size_t grouped_ = 0;
    size_t spaced_ = 0;
    size_t onlyWithPoint_ = 0;
    size_t onlyWithComma_ = 0;
    /// Like 1.234 and like 1,234.
    size_t openPoints_ = 0;
    size_t openCommas_ = 0;

    size_t times_ = 0;
    size_t withClock_ = 0;
    size_t withZone_ = 0;
    size_t onlyDayFirst_ = 0;
    size_t onlyMonthFirst_ = 0;
};

}
