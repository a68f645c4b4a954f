#pragma once

#include "connections/sqlite/sqlite_database.h"
#include "runtime/columns/row_errors.h"

namespace rowflow {

struct TargetColumn {
    std::string name;
    std::string declaration;
    /// NOT NULL, and no part of the primary key, for which SQLite may choose a value.
    bool needsValue = false;
};

/// One column of a batch, converted to what its target stores.
class StoredCells {
public:
    /// `name` is for messages, and outlives this.
    StoredCells(const ColumnPtr& source, const std::string& name, const TargetColumn& target,
                RowErrors& errors);

    /// The cells, of which those are NULL that will be stored so.
    const ColumnPtr& cells() const { return passesStrays_ ? source_ : values_; }

    /// Gives false if SQLite would store another value.
    bool bind(SqliteStatement& statement, size_t parameter, size_t row) const;
    /// For a row that `bind` refused.
    std::string whyAltered(size_t row) const;

    /// Whether its values have many spellings, of which it writes one.
    bool respells() const { return isTime(type_) || isClock(type_) || type_ == Type::Bool; }
    /// If so: each of the `stored` texts that it would write otherwise, after the `writtenText` of its value.
    std::vector<std::pair<std::string, std::string>> otherSpellingsIn(const ColumnPtr& stored) const;
    /// Empty for a cell that has no value.
    std::string writtenText(size_t row) const;
    /// Has `bind` give this text for any row, until it is set to an empty one.
    void bindAs(std::string_view spelling) { boundAs_ = spelling; }

private:
    bool bindDecimal(SqliteStatement& statement, size_t parameter, Decimal value) const;
    bool bindText(SqliteStatement& statement, size_t parameter, std::string_view text) const;

    ColumnPtr source_;
    ColumnPtr values_;
    /// That of the values before they are spelled.
    Type type_ = Type::Text;
    std::string_view boundAs_;
    /// For a column of floats, if some cells are beyond the range of a decimal.
    ColumnPtr floats_;
    const std::string* name_;
    /// SQLite turns text that looks like a number into one.
    bool readsNumbers_;
    /// It also turns whole numbers into floats.
    bool isReal_;
    /// A cell that is no value of its type is stored as text.
    bool passesStrays_;
};

}
