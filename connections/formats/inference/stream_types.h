#pragma once

#include "connections/formats/inference/cell_types.h"

namespace rowflow {

/// The types of a CSV stream's columns. The first rows, which may be just one, fix the types, but not how
/// numbers and dates are spelled: a later cell is read as in a file of all the rows up to it.
class StreamTypes {
public:
    /// How to read a stretch of rows. Any thread may use it.
    struct Reading {
        CellTypes cells;
        /// By column, with the spellings so far.
        std::vector<ColumnType> types;

        /// Gives them to the `columns` that `cells` has read.
        void respell(Batch& rows, const std::vector<size_t>& columns) const;
        /// What the cell would be as a number or a time in the column, in the standard spelling; or empty.
        std::string valueOf(std::string_view cell, size_t column) const;
    };

    /// In `first` and `review`, rows have all columns as text, and their lines as numbers. Throws
    /// SettingError.
    StreamTypes(Json settings, std::vector<std::string> names, bool semicolons, std::string owner,
                const Batch& first);

    const Schema& schema() const { return schema_; }
    /// Whether it has seen fewer rows than a file's guess rests on.
    bool isLearning() const { return rowsSeen_ < sampleRows || next_; }
    /// Takes in the next rows up to one that needs another `reading`, and gives that one's line.
    std::optional<uint64_t> review(const Batch& rows);
    /// For the rows that were last reviewed, and for all after the learning.
    const std::shared_ptr<const Reading>& reading() const { return reading_; }
    /// About earlier cells that later ones have put in doubt.
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    /// The kinds of cell that `row` is the first to have, by column.
    using News = std::map<size_t, uint8_t>;

    CellTypes settled(const CellTypes::Sample& sample) const;
    std::shared_ptr<const Reading> newReading() const;
    News newsIn(const Batch& rows, size_t row) const;
    void addToSamples(const Batch& rows, size_t row, const News& news);
    void learn(const Batch& rows, size_t row, const News& news);

    Json settings_;
    std::vector<std::string> names_;
    bool semicolons_;
    std::string owner_;
    Schema schema_;
    /// The first rows, and the first cell of each kind in a column of numbers or times.
    CellTypes::Sample sample_;
    /// The same, and such cells of the text columns too.
    CellTypes::Sample valueSample_;
    /// By column, the kinds of cell that would be news.
    std::vector<uint8_t> awaited_;
    /// By column, the first cells that have two readings.
    std::vector<std::vector<std::string>> openCells_;
    size_t rowsSeen_ = 0;
    uint64_t nextLine_ = 0;
    std::shared_ptr<const Reading> reading_;
    /// Takes the place of `reading_` at the next row.
    std::shared_ptr<const Reading> next_;
    std::vector<std::string> warnings_;
};

}
