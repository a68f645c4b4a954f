#pragma once

#include "connections/formats/inference/number_evidence.h"
#include "connections/formats/inference/time_evidence.h"
#include "runtime/values/number_text.h"

#include <optional>
#include <span>
#include <vector>

namespace rowflow {

/// What a sample of one column's cells shows about its type and spelling.
class ColumnEvidence {
public:
    explicit ColumnEvidence(const Spelling& given) : given_(given) {}

    /// A cell that is not NULL.
    void add(std::string_view cell);
    /// A cell in quotes. Whether those declare it as text depends on what else the file quotes.
    void addQuoted(std::string_view cell);
    /// A cell that its file declares as text: a string of a workbook or of JSON.
    void addString(std::string_view cell);
    /// A number that a workbook holds as one, so that its spelling is in no doubt and proves nothing.
    void addStoredNumber(std::string_view cell);
    /// Any other cell of a workbook, where the spelling of a date is only its format.
    void addFormatted(std::string_view cell);
    /// A cell such as #DIV/0!, which fits no type and speaks for none.
    void addFailure() { ++failures_; }
    ColumnEvidence& operator+=(const ColumnEvidence& other);

    /// Takes the quoted cells of one file's columns for strings, if it leaves values bare and never words.
    static void heedQuotes(std::span<ColumnEvidence> file);

    Type likelyType() const;
    /// The decimal mark that the column's own numbers prove, or 0.
    char provenMark() const { return numbers_.provenMark(); }
    DateOrder provenOrder() const { return times_.provenOrder(); }
    size_t cells() const { return cells_; }
    bool isBlank() const { return cells_ + failures_ == 0; }
    bool hasStoredNumbers() const { return numbers_.stored() > 0; }
    /// Whether its cells are text only because some are codes or lists.
    bool hasCodes() const { return numbers_.count() * 2 > cells_ && likelyType() == Type::Text; }
    bool hasDatesAsText() const { return times_.dates() > formatted_; }
    bool hasStoredDates() const { return formatted_ > 0 && times_.dates() > 0; }
    const NumberEvidence& numbers() const { return numbers_; }
    const TimeEvidence& times() const { return times_; }
    /// Its first few cells.
    const std::vector<std::string>& examples() const { return examples_; }

    /// As a Guessed type, or Spelled for a workbook's own numbers and its times, or as plain text.
    /// `fileMark` is the mark that the other columns agree on, or 0.
    ColumnType typeFor(Type type, char fileMark, bool semicolons) const;

private:
    /// False for a word.
    bool count(std::string_view cell);
    void addWord(std::string_view word);
    /// The cells that have a say in the type.
    size_t voters() const;
    ColumnType typeOfText(char fileMark, bool semicolons) const;

    /// Its decimal mark is 0 where the settings leave it open.
    Spelling given_;
    NumberEvidence numbers_;
    TimeEvidence times_;
    std::vector<std::string> examples_;
    size_t cells_ = 0;
    size_t bools_ = 0;
    size_t failures_ = 0;
    size_t formatted_ = 0;
    /// Cells that resemble a number or a date and are none, such as 5 kg.
    size_t lookalikes_ = 0;
    /// Cells such as .. that stand for a missing value.
    size_t missingMarks_ = 0;
    /// The first few different words, and how many later cells repeat one of them.
    std::vector<std::string> words_;
    size_t repeatedWords_ = 0;

    size_t bareValues_ = 0;
    size_t bareWords_ = 0;
    size_t quotedValues_ = 0;
    /// Those of them that no writer would have had to quote.
    size_t needlessQuotes_ = 0;
    /// Values that the file declares as text.
    size_t strings_ = 0;
};

}
