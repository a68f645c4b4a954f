#pragma once

#include "nodes/read/bookmark.h"
#include "runtime/columns/batch.h"
#include "runtime/tables/predicate.h"

namespace rowflow {

/// The column that an incremental load goes by. Its values have places on one scale: a number is itself, and
/// a time is its seconds in UTC.
struct ProgressColumn {
    size_t position;
    bool isTime;
    /// How far before the last value a run looks again.
    Decimal overlap;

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

    /// The schema and the bookmark outlive this.
    NewRows(const Schema& schema, const ProgressColumn& column, const Bookmark& before, Instant now);

    /// `rows` has all the columns. Throws RunError.
    RowList pick(const Batch& rows);

    /// After the last row. Throws RunError.
    Bookmark finish();
    /// Whether the source still has a row with the last value of the run before, or a later one.
    bool hasReachedLast() const { return hasReachedLast_; }

private:
    /// A row that the next run may read again.
    struct Recent {
        /// Rounded, which at worst keeps a row too many.
        double place;
        RowPrint print;
    };

    ColumnPtr placesOf(const ColumnPtr& cells) const;
    void advance(const Column& places);
    RowPrint printOf(const std::vector<ColumnPtr>& texts, size_t row);
    bool takeGiven(const RowPrint& print);
    void forgetEarlier();
    [[noreturn]] void refuseTooMany() const;

    const Schema& schema_;
    ProgressColumn column_;
    const Bookmark& before_;
    Decimal now_;
    std::optional<Decimal> lastBefore_;
    std::optional<Decimal> fromBefore_;
    std::optional<Decimal> last_;
    std::optional<Decimal> from_;
    bool hasReachedLast_;
    /// At the first of each run of equal prints in `before_.given`, how many of them have been met.
    std::vector<uint32_t> met_;
    std::vector<Recent> recent_;
    /// The rows that have no place, such as those with NULL.
    std::vector<RowPrint> unplaced_;
    size_t forgetAt_ = 1 << 16;
    /// The latest place of the rows that were too many to keep.
    std::optional<double> overflow_;
    std::string buffer_;
};

}
