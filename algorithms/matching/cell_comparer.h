#pragma once

#include "runtime/columns/row_errors.h"

#include <optional>

namespace rowflow {

/// Tells which cells of a column differ between two versions of a table, which may spell and type it
/// differently. Each cell is read as its own side reads it. Any thread may use it.
class CellComparer {
public:
    /// Numbers that are no further apart than `tolerance` are the same. `name` is for messages.
    CellComparer(std::string name, const ColumnType& before, const ColumnType& after, Decimal tolerance);

    struct Changes {
        RowList rows;
        /// The rows whose cells are one number, but would be two codes, as 1.1 and 1.10 are.
        RowList respelledCodes;
    };
    /// Among `rows`, which ascend. A cell is a row error if the answer hangs on how it is read.
    Changes compare(const ColumnPtr& before, const ColumnPtr& after, const RowList& rows,
                    RowErrors& errors) const;

    /// Such as "numbers".
    std::string_view comparison() const;

private:
    enum class Verdict : uint8_t { Same, SameNumber, Changed, BeforeIsOpen, AfterIsOpen };
    struct Value;

    struct Side {
        explicit Side(const ColumnType& type);
        /// `cell` as one of `type`, which is a `comparedType`.
        Value read(std::string_view cell, Type type) const;
        /// With what its file leaves open settled in one way, or in the other.
        Side settled(bool otherWay) const;

        Spelling spelling;
        /// The column's own currency, if it has just one.
        std::string unit;
        /// 007 is then not 7.
        bool zerosMakeCodes;
        bool mayHoldCodes;
    };

    bool areNull(const Column& before, const Column& after, uint32_t row) const;
    Verdict judge(std::string_view before, std::string_view after, Type type) const;
    bool areSame(const Value& before, const Value& after) const;

    std::string name_;
    Side before_;
    Side after_;
    Decimal tolerance_;
    /// What the cells are read as, in turn. None for text.
    std::vector<Type> types_;
    /// One spelling cannot have two values.
    bool trustsBytes_;
};

}
