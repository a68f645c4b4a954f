#include "nodes/read/row_printer.h"

#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"

#include <xxhash.h>

#include <algorithm>
#include <numeric>

namespace rowflow {
namespace {

uint64_t hashOf(const std::vector<uint32_t>& cells) {
    return XXH3_64bits(cells.data(), cells.size() * sizeof(uint32_t));
}

std::optional<size_t> positionOf(const Schema& schema, std::string_view name) {
    auto found = std::ranges::find(schema, name, &Field::name);
    if (found == schema.end())
        found = std::ranges::find_if(
            schema, [&](const Field& field) { return equalIgnoringAsciiCase(field.name, name); });
    return found == schema.end() ? std::nullopt : std::optional<size_t>(found - schema.begin());
}

}

std::optional<std::string_view> CellTexts::at(size_t column, size_t row) {
    ColumnPtr& texts = texts_[column];
    if (!texts)
        texts = asText(rows_.columns[column]);
    return texts->isNull(row) ? std::nullopt : std::optional(texts->texts()[row]);
}

uint64_t CellTexts::hashAt(size_t column, size_t row) {
    const std::optional<std::string_view> text = at(column, row);
    return text ? XXH3_64bits(text->data(), text->size()) : 0;
}

uint64_t CellTexts::hashAt(const std::vector<size_t>& columns, size_t row) {
    uint64_t hash = 0;
    for (const size_t column : columns)
        hash = XXH3_64bits_withSeed(&hash, sizeof hash, hashAt(column, row));
    return hash;
}

RowPrinter::RowPrinter(const Schema& schema, size_t progressColumn, std::vector<size_t> declaredKey)
    : schema_(schema), progress_(progressColumn), key_(std::move(declaredKey)), columns_(schema.size()) {
    std::iota(columns_.begin(), columns_.end(), 0);
    if (key_.empty())
        key_ = {positionOf(schema, "id").value_or(0)};
}

RowPrinter RowPrinter::asAt(const Bookmark& before, std::optional<std::vector<RowPrint>>& given) const {
    RowPrinter printer = *this;
    if (before.columns.empty())
        return printer;
    printer.key_.clear();
    for (const std::string& name : before.keyColumns) {
        if (const std::optional<size_t> position = positionOf(schema_, name))
            printer.key_.push_back(*position);
    }
    if (printer.key_.size() < before.keyColumns.size())
        printer.key_.clear();
    printer.columns_.clear();
    std::vector<size_t> kept;
    for (size_t column = 0; column < before.columns.size(); ++column) {
        const auto found = std::ranges::find(schema_, before.columns[column], &Field::name);
        if (found == schema_.end())
            continue;
        printer.columns_.push_back(found - schema_.begin());
        kept.push_back(column);
    }
    printer.hasLostColumn_ = kept.size() < before.columns.size() && !before.given.empty();
    printer.byCells_ = printer.hasLostColumn_ && !before.cells.empty();
    if (!printer.byCells_)
        return printer;
    std::vector<RowPrint> prints;
    std::vector<uint32_t> cells(kept.size());
    for (size_t row = 0; row < before.given.size(); ++row) {
        std::ranges::transform(kept, cells.begin(), [&](size_t column) {
            return before.cells[row * before.columns.size() + column];
        });
        prints.push_back({printer.key_.empty() ? 0 : before.given[row].identity, hashOf(cells)});
    }
    std::ranges::sort(prints);
    given = std::move(prints);
    return printer;
}

bool RowPrinter::operator==(const RowPrinter& other) const {
    return key_ == other.key_ && columns_ == other.columns_ && byCells_ == other.byCells_;
}

/// A NULL adds nothing. Format 1 has the same hash of the content.
RowPrint RowPrinter::printOf(CellTexts& texts, size_t row) {
    uint64_t identity = 0;
    if (!key_.empty()) {
        const uint64_t key = keyOf(texts, row);
        identity = XXH3_64bits_withSeed(&key, sizeof key, texts.hashAt(progress_, row));
    }
    if (byCells_)
        return {identity, hashOf(cellsOf(texts, row))};
    buffer_.clear();
    for (const size_t column : columns_) {
        // The byte is never part of UTF-8.
        if (const std::optional<std::string_view> text = texts.at(column, row))
            buffer_.append(schema_[column].name).append("\xFF").append(*text).append("\xFF");
    }
    return {identity, XXH3_128bits(buffer_.data(), buffer_.size()).low64};
}

std::vector<uint32_t> RowPrinter::cellsOf(CellTexts& texts, size_t row) const {
    std::vector<uint32_t> cells(columns_.size());
    std::ranges::transform(columns_, cells.begin(),
                           [&](size_t column) { return static_cast<uint32_t>(texts.hashAt(column, row)); });
    return cells;
}

void RowPrinter::describeIn(Bookmark& bookmark) const {
    for (const size_t column : columns_)
        bookmark.columns.push_back(schema_[column].name);
    for (const size_t column : key_)
        bookmark.keyColumns.push_back(schema_[column].name);
}

}
