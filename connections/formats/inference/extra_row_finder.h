#pragma once

#include "connections/formats/inference/column_sums.h"
#include "connections/formats/inference/extra_rows.h"
#include "connections/formats/inference/table_words.h"

#include <deque>
#include <map>

namespace rowflow {

/// A row below the header that is not blank.
struct TableRow {
    /// Its line, or its row on the sheet.
    uint64_t number = 0;
    /// Without quotes or padding. An even row has one for each column.
    std::span<const std::string_view> cells;
    bool afterBlank = false;
    /// A formula in it sums the cells above.
    bool isDeclaredTotal = false;
    /// A formula in it makes something else of them alone, such as their mean or a difference.
    bool isDerived = false;
    /// It must stay an error, whatever it looks like.
    bool isDamaged = false;
};

/// Takes the rows of a table in order. It parses every number, so readers use it only where a cheaper test,
/// such as `labelOf` or `endsUnusually`, gives them cause.
class ExtraRowFinder {
public:
    /// `names` is the header as written, or empty. `rowWord` is "line" or "row". `skip` is the setting.
    ExtraRowFinder(std::vector<std::string> names, size_t columns, std::string rowWord, const Json& skip);

    void add(const TableRow& row);
    /// Whether the rows so far give cause to look at all the others.
    bool hasLeads() const;
    ExtraRows finish();

private:
    using Comparison = ColumnSums::Comparison;

    // Of `ExtraRows::Note`.
    static constexpr const char* totalsKind = "totals";
    static constexpr const char* balanceKind = "a balance";
    static constexpr const char* footerKind = "a footer";
    static constexpr const char* ruleKind = "a ruled line";
    static constexpr const char* headerKind = "a repeated header";

    /// What the rows of data have shown of a column.
    struct ColumnProfile {
        size_t filled = 0;
        size_t numbers = 0;
        /// These three are of the first rows only.
        size_t texts = 0;
        size_t times = 0;
        size_t mostWords = 0;
        /// While its numbers rise by one step, as ids do.
        bool counts = true;
        long double last = 0;
        long double step = 0;
        long double largest = 0;

        bool holdsOnlyValues() const { return texts == 0 && numbers + times > 0; }
    };

    struct Shown {
        uint64_t number = 0;
        std::string text;
    };

    /// A row that matches the sums of others.
    struct Total {
        Shown row;
        std::string label;
        SumMatch match;
        /// It has all the cells that data has, or no label.
        bool mayBeData = true;
        bool hasNoOtherText = false;
        /// How many rows of data stand above it.
        size_t rowsAbove = 0;
        bool hasDate = false;
    };

    /// A row that may sum the rows below it: the first, or one with a label.
    struct Opening {
        Shown row;
        std::vector<CellNumber> numbers;
        ColumnSums sumsAfter;
        bool isPlainlyTotal;
        bool isLabelled = true;
        /// It has only numbers, and none in its first cell.
        bool isBare = false;
    };

    /// Rows without a label that each equal the sum of the rows since the one before, as quarters do.
    struct Breaks {
        std::vector<Shown> rows;
        ColumnSums ownSums;
        ColumnSums sumsAfter;
        unsigned digits = 0;
        bool namesPeriod = false;

        bool areBeyondChance() const { return namesPeriod || digits > (rows.size() > 1 ? rows.size() : 3); }
    };

    /// The sums at a place from which a later total may count.
    struct Mark {
        ColumnSums sums;
        /// It follows a total of subtotals, so the next such total needs it however far away that is.
        bool isMajor = false;
    };

    enum class NoteEvidence : uint8_t {
        None,
        Weak,
        /// It starts like a note, but may as well be an entry that has only its name.
        Split,
        Strong,
    };

    /// One of the latest rows, which are a footer if no data follows them.
    struct Note {
        Shown row;
        NoteEvidence evidence;
        bool isApart;
        bool isEven;
        bool startsTable;
        std::vector<CellNumber> numbers;
        std::vector<size_t> filledColumns;
    };

    /// The latest row of data.
    struct Latest {
        Shown row;
        SumMatch match;
        bool isLabelled = false;
        bool hasGap = false;
        bool followsMatch = false;
        /// It may be a total even if it matches no sum.
        bool isSuspect = false;
        /// Its first cell has digits, like that of the row above.
        bool hasCode = false;
        bool outweighsOthers = false;
        bool isTally = false;
    };

    bool addRepeatedHeader(const TableRow& row);
    bool startsAnotherTable(const TableRow& row) const;
    void readNumbers(const TableRow& row);
    bool hasGap(const TableRow& row) const;
    bool holdsOnlyNumbers(const TableRow& row) const;
    bool continuesCount(const CellNumber& number, bool anyStep) const;
    bool hasDate(const TableRow& row) const;
    bool isEntry(const TableRow& row) const;
    bool hasOwnKey(const TableRow& row, const SumMatch& match) const;
    std::vector<CellNumber> numbersToCompare(bool isLabelled, bool lacksKey = false) const;
    bool outweighsOthers() const;
    bool isDerivedTotal(const TableRow& row, RowLabel label) const;
    bool isDifferenceOfTotals() const;
    bool isTally(const TableRow& row, RowLabel label) const;
    void noteBalance(const TableRow& row);
    bool isBalance(const Shown& row) const;
    void doubtSummary(const TableRow& row);
    void settleBalances();
    bool addTotal(const TableRow& row, RowLabel label, size_t labelColumn);
    NoteEvidence judgeNote(const TableRow& row, RowLabel label, bool isApart) const;
    void addMark(bool isMajor);
    void takeNotesAsData();
    void addData(const TableRow& row, RowLabel label, size_t labelColumn);
    bool addBreak(const TableRow& row);
    void closeOpening();
    void settleFirst();
    void settleBreaks();
    void settleTotals();
    void settleLatest();
    void settleNotes();
    void skip(const Shown& row, const std::string& kind);
    /// `Split` where a sum would be wrong if the row were no data, and it has no date or id of its own.
    enum class Doubt : uint8_t { Slight, Split };
    void doubt(const Shown& row, const std::string& kind, Doubt degree = Doubt::Split);
    void doubtAsHeader(const Shown& row);

    std::vector<std::string> names_;
    std::string rowWord_;
    bool skipsDoubtful_;
    std::vector<ColumnProfile> columns_;
    /// Those of the row at hand.
    std::vector<CellNumber> numbers_;
    size_t dataRows_ = 0;
    size_t rowsAfterBlank_ = 0;

    ColumnSums sums_;
    /// The sums at the start, and after each total that no later one includes.
    std::deque<Mark> marks_;
    /// The first cell of the latest rows, and the sums before them.
    std::string group_;
    ColumnSums beforeGroup_;
    size_t groups_ = 0;
    bool followsTotal_ = false;

    std::vector<Total> totals_;
    /// The numbers of the last two.
    std::array<std::vector<CellNumber>, 2> lastTotals_;
    /// How often each label stood on a row that matched no sum.
    std::map<std::string, size_t> labelsOfData_;
    std::optional<Opening> firstOpening_;
    std::optional<Opening> opening_;
    /// Of all the openings that matched their groups.
    unsigned openingDigits_ = 0;
    /// Rows that are labelled as a balance and have no date.
    std::vector<Shown> balances_;
    Breaks breaks_;
    std::vector<Note> notes_;
    Latest latest_;

    /// For each kind, its first row and a count.
    std::map<std::string, std::pair<Shown, size_t>> kinds_;
    ExtraRows found_;
};

}
