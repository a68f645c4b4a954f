#pragma once

#include "runtime/columns/row_errors.h"
#include "runtime/columns/schema.h"
#include "runtime/flow/settings.h"

namespace rowflow {

/// How many rows a guess at the types rests on.
inline constexpr size_t sampleRows = 10'000;

/// `types`: column names to the types that they are converted to on reading.
Setting typesSetting();
/// For each of `schema`'s columns, the type that the setting gives it. Throws SettingError.
std::vector<std::optional<Type>> declaredTypes(const Json& types, const Schema& schema,
                                               std::string_view owner);

/// `types`, `dateFormat`, `decimalMark` and `nulls`.
Settings cellSettings();

/// What the columns of a table of plain text hold, by its settings and a sample.
class CellTypes {
public:
    /// `sample` has text columns, with NULL for an empty cell. Semicolons between cells hint that the
    /// decimal mark may be a comma.
    CellTypes(const std::vector<std::string>& names, const std::vector<Batch>& sample, const Json& settings,
              bool semicolons, std::string_view owner);

    const Schema& schema() const { return schema_; }

    /// A column for a reader to fill with the text of the cells, NULL where empty.
    std::shared_ptr<Column> startColumn(size_t column, size_t rows) const;
    /// Marks the words that mean NULL, and converts the column if `types` names it.
    ColumnPtr finishColumn(size_t column, const std::shared_ptr<Column>& cells, RowErrors& errors) const;

private:
    Schema schema_;
    std::vector<ColumnType> asRead_;
    std::optional<std::vector<std::string>> nullWords_;
};

}
