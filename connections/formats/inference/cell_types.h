#pragma once

#include "connections/formats/inference/column_evidence.h"
#include "connections/formats/inference/renamed_columns.h"
#include "runtime/columns/row_errors.h"
#include "runtime/columns/schema.h"
#include "runtime/flow/settings.h"

#include <array>
#include <unordered_map>

namespace rowflow {

/// How many rows a guess at the types rests on.
inline constexpr size_t sampleRows = 10'000;
inline constexpr size_t mostColumns = 100'000;

/// `types`: column names to the types that they are converted to on reading.
Setting typesSetting();
/// For each of `schema`'s columns, the type that the setting gives it. Throws SettingError.
std::vector<std::optional<Type>> declaredTypes(const Json& types, const Schema& schema,
                                               std::string_view owner);

/// `dateFormat` and `decimalMark`.
Settings spellingSettings();
/// Those, `types` and `nulls`.
Settings valueSettings();
/// Those and `renamedColumns`.
Settings cellSettings();

/// What the columns of one or more files of plain text hold, by the settings and a sample of each file.
/// Add the files in order, settle, and then read.
class CellTypes {
public:
    using Sample = std::vector<ColumnEvidence>;
    /// Whether the cell in this row, of the file's column at `position`, was in quotes or is a workbook's
    /// string. Without one, no cell was.
    using IsQuoted = std::function<bool(size_t position, size_t row)>;

    explicit CellTypes(const Json& settings);

    // Any thread may take a sample.
    Sample startSample(size_t columns) const { return Sample(columns, ColumnEvidence(given_)); }
    /// False for what may mean NULL, which says nothing about a type.
    bool isEvidence(std::string_view cell) const;
    /// `rows` has text columns.
    void addToSample(Sample& sample, const Batch& rows, const IsQuoted& isQuoted = {}) const;

    /// Its columns join those of the same name, in any letter case. Semicolons between cells hint that the
    /// decimal mark may be a comma. `fileName` is for messages.
    void addFile(const std::vector<std::string>& names, const Sample& sample, bool semicolons,
                 std::string fileName = {});
    /// `owner` is for messages. Throws SettingError, also for a setting that fits no cell of the sample,
    /// unless that is only the first rows of a stream.
    void settle(std::string_view owner, bool isStream = false);

    const Schema& schema() const { return schema_; }
    std::vector<std::string> decisions() const { return decisions_; }
    /// The first of the table's columns that the file does not have, unless it has none at all.
    std::optional<std::string> firstLacking(size_t file) const;

    /// Why a column may not be used: it looks renamed in a file. Empty if it may.
    std::string refusalOf(size_t column) const;
    /// The type of a file's cells before `types` or other files change it.
    ColumnType typeIn(size_t file, size_t column) const { return typeIn(files_[file], column); }

    /// `fill` sets the text of the cells, NULL where empty, from the file's column at `position`. Then the
    /// words that mean NULL are marked, and the column is converted if `types` names it.
    ColumnPtr read(size_t file, size_t column, size_t rows, RowErrors& errors,
                   const std::function<void(Column& cells, size_t position)>& fill,
                   const IsQuoted& isQuoted = {}) const;

private:
    /// Where one file has a column, and what its own cells prove.
    struct Source {
        uint32_t position = noRow;
        char decimalMark = 0;
        DateOrder dateOrder = DateOrder::Unknown;
    };

    struct File {
        bool semicolons;
        std::string name;
        /// By the table's columns, which may have grown since.
        std::vector<Source> sources;

        bool has(size_t column) const { return column < sources.size() && sources[column].position != noRow; }
    };

    size_t addColumn(const std::string& name);
    ColumnType typeIn(const File& file, size_t column) const;
    ColumnType typeInAllFiles(size_t column) const;
    Spelling spellingOfBlank(const std::array<char, 2>& fileMarks) const;

    void settleColumn(size_t column, std::optional<Type> declared, const ColumnEvidence& all,
                      const std::array<char, 2>& fileMarks);
    void listFileColumns();
    void respellStrings(Column& cells, size_t column, const std::function<bool(size_t)>& isString) const;

    Json types_;
    std::string writtenFormat_;
    bool refusesRenamed_;
    Spelling given_;
    std::optional<std::vector<std::string>> nullWords_;
    Schema schema_;
    std::unordered_map<std::string, size_t> byName_;
    std::unordered_map<std::string, size_t> byFoldedName_;
    std::vector<File> files_;
    /// For the files without semicolons and those with: all their evidence, and the types that it gives.
    std::array<Sample, 2> evidence_;
    std::array<std::vector<ColumnType>, 2> usualTypes_;
    /// For a column with a workbook's own numbers: how its strings spell theirs.
    std::unordered_map<size_t, Spelling> stringSpellings_;
    std::vector<std::string> decisions_;
    /// Empty unless a file lacks a column and renamed ones are refused.
    std::vector<FileColumns> fileColumns_;
};

}
