#pragma once

#include "nodes/read/row_printer.h"
#include "runtime/tables/predicate.h"

#include <deque>
#include <set>

namespace rowflow {

/// The column that an incremental load goes by. Its values have places on one scale: a number is itself, and
/// a time is its seconds in UTC.
struct ProgressColumn {
    size_t position;
    bool isTime;
    /// How far before the last value a run looks again.
    Decimal overlap;
    /// The flow sets no overlap. It then serves only to find late rows, and shrinks to `mostInOverlap` rows.
    bool hasDefaultOverlap = false;
    size_t mostInOverlap = 1'000'000;
    /// The least value that the flow wants.
    std::optional<Decimal> start;
    /// The columns that identify a row, if the database declares any.
    std::vector<size_t> key;
    /// The setting `changedRows`: whether to give a row that differs from the one given with its key and
    /// value.
    std::optional<bool> givesChanged;
    /// Giving a row again does no harm.
    bool mayRepeat = false;

    std::optional<Decimal> placeOf(std::string_view text) const;
    std::string textOf(const Decimal& place) const;
    /// What a table must give for a run that starts at `from`.
    Predicate since(const Decimal& from) const;
};

/// Picks the rows that no earlier run gave, and works out the next bookmark. For one thread at a time.
class NewRows {
public:
    /// The most rows that a bookmark tells apart by their cells.
    static constexpr size_t mostRemembered = 5'000'000;
    /// The most cells of which it has hashes of their own.
    static constexpr size_t mostCells = 10'000'000;

    /// The schema and the bookmark outlive this.
    NewRows(const Schema& schema, const ProgressColumn& column, const Bookmark& before, Instant now);

    /// The least value that the run has to read. None for all rows.
    const std::optional<Decimal>& readFrom() const { return readFrom_; }

    /// `rows` has all the columns. Throws RunError.
    RowList pick(const Batch& rows);
    /// Their progress values as decimals, NULL where one has none. Throws RunError.
    ColumnPtr placesOf(const Batch& rows) const;
    /// Of the rows that were not picked, those within the overlap.
    RowList knownRows(const Column& places, const RowList& picked) const;

    /// After the last row. Throws RunError.
    Bookmark finish();
    /// Whether the source still has a row with the last value of the run before, or a later one.
    bool hasReachedLast() const { return hasReachedLast_; }
    /// Whether it has read a row with that value or an earlier one, or there is none.
    bool hasMetEarlierRuns() const { return hasMetEarlierRuns_; }
    /// After `finish`: whether the default overlap held too many rows.
    bool hasShrunkOverlap() const { return overflow_.has_value(); }

    /// Whether rows are given again because the source has lost a column.
    bool repeatsForLostColumn() const { return oldPrinter_.isBlind(); }
    /// After `finish`: how many of the rows given may be edits of old ones, for all that it can tell.
    size_t doubtfulRows() const { return doubtfulRows_; }

    /// After `finish`: whether a row that was passed over as an edit of an old one may be new after all.
    /// `pickPassedOver` then finds them when the rows are read again.
    bool hasPassedOver() const { return !passedOver_.empty(); }
    RowList pickPassedOver(const Batch& rows);

private:
    /// A row that the next run may read again.
    struct Recent {
        /// Rounded, which at worst keeps a row too many.
        double place;
        RowPrint print;
        std::vector<uint32_t> cells;
    };

    /// Rows to be remembered, unless later ones leave them behind before they have to be hashed.
    struct Unhashed {
        Batch batch;
        ColumnPtr places;
        RowList rows;
    };

    struct Edit {
        /// In `given()`.
        size_t original;
        RowPrint print;
        Decimal place;
        /// Empty unless it may be a new row under an old id.
        std::vector<uint32_t> cells;
    };

    std::optional<Decimal> startOfOverlap(const Decimal& last) const;
    void advance(const Column& places);
    const std::vector<RowPrint>& given() const { return reprinted_ ? *reprinted_ : before_.given; }
    bool takeGiven(RowPrint print);
    bool goesById() const;
    bool takeAsEdit(const RowPrint& print, const Decimal& place, CellTexts& texts, size_t row);
    void refuseReusedIds() const;
    void settleEdits();
    bool isRecent(const Column& places, size_t row) const;
    void remember(const Column& places, CellTexts& texts, size_t row, const RowPrint& print);
    void hashOldestBatch();
    void forgetEarlier();
    void shrinkOverlap();
    [[noreturn]] void refuseTooMany() const;

    const Schema& schema_;
    ProgressColumn column_;
    const Bookmark& before_;
    /// Takes the place of `before_.given` once the source has lost a column.
    std::optional<std::vector<RowPrint>> reprinted_;
    RowPrinter printer_;
    /// Its prints compare with `given()`.
    RowPrinter oldPrinter_;
    Decimal now_;
    std::optional<Decimal> lastBefore_;
    std::optional<Decimal> fromBefore_;
    std::optional<Decimal> last_;
    std::optional<Decimal> from_;
    std::optional<Decimal> readFrom_;
    bool hasReachedLast_;
    bool hasMetEarlierRuns_;
    /// The latest place of a row that is as it was given.
    std::optional<Decimal> lastUnchanged_;
    /// At the first of each run of equal prints in `given()`, how many of them have been met.
    std::vector<uint32_t> met_;
    /// For each of `given()`. Empty where edits cannot be told from new rows, or are wanted.
    std::vector<bool> isEdited_;
    std::vector<Edit> edits_;
    /// Hashes of the key in the rows read, to see whether it is a key.
    std::vector<uint64_t> keys_;
    size_t doubtfulRows_ = 0;
    std::multiset<RowPrint> passedOver_;
    std::deque<Unhashed> unhashed_;
    std::vector<Recent> recent_;
    /// The rows that have no place, such as those with NULL.
    std::vector<Recent> unplaced_;
    bool keepsCells_ = true;
    size_t forgetAt_ = 1 << 16;
    /// The latest place of the rows that were too many to keep.
    std::optional<double> overflow_;
};

}
