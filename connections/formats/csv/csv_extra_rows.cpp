#include "connections/formats/csv/csv_extra_rows.h"

#include "connections/formats/inference/extra_row_finder.h"
#include "connections/formats/inference/unusual_rows.h"
#include "runtime/columns/column.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

/// The cells of one row at a time, as an ExtraRowFinder takes them.
class RowCells {
public:
    /// Valid until the next call. Empty for a blank row.
    std::span<const std::string_view> of(const CsvBlock& block, size_t row, const CsvLayout& layout) {
        const size_t count = block.cellsIn(row);
        decoded_.resize(std::max(decoded_.size(), block.rowText(row).size()));
        char* out = decoded_.data();
        cells_.clear();
        for (size_t column = 0; column < count; ++column) {
            std::string_view cell = trimAscii(block.cellText(row, column));
            if (!cell.empty() && (layout.syntax.isQuote(cell[0]) || layout.syntax.escape != 0)) {
                const char* begin = out;
                out = decodeCsvCell(cell, layout.syntax, out);
                cell = trimAscii({begin, out});
            }
            cells_.push_back(cell);
        }
        if (std::ranges::all_of(cells_, &std::string_view::empty))
            return {};
        if (count == layout.cellsPerRow || (count < layout.cellsPerRow && layout.padsShortRows))
            cells_.resize(layout.names.size());
        return cells_;
    }

private:
    std::vector<std::string_view> cells_;
    std::string decoded_;
};

class TailShowingReader : public ByteReader {
public:
    TailShowingReader(std::unique_ptr<ByteReader> source, std::function<void(std::string_view)> atEnd)
        : source_(std::move(source)), atEnd_(std::move(atEnd)) {}

    size_t read(char* into, size_t size) override {
        size_t done = ahead_.copy(into, size);
        ahead_.erase(0, done);
        if (ended_)
            return done;
        done += source_->read(into + done, size - done);
        const size_t kept = ahead_.size();
        ahead_.resize(csvTailBytes);
        ahead_.resize(kept + (done < size ? 0 : source_->read(ahead_.data() + kept, csvTailBytes - kept)));
        ended_ = ahead_.size() < csvTailBytes;
        if (ended_) {
            const size_t given = std::min(done, csvTailBytes - ahead_.size());
            atEnd_(std::string(into + done - given, given) + ahead_);
        }
        return done;
    }

    std::optional<double> progress() const override { return source_->progress(); }

private:
    std::unique_ptr<ByteReader> source_;
    std::function<void(std::string_view)> atEnd_;
    std::string ahead_;
    bool ended_ = false;
};

}

CsvSurvey surveyCsv(std::unique_ptr<ByteReader> text, const CsvLayout& layout, const Json& skip,
                    uint64_t patience) {
    const size_t columns = layout.names.size();
    std::vector<std::string> header = layout.header;
    header.resize(std::min(header.size(), columns));
    ExtraRowFinder finder(std::move(header), columns, "line", skip);
    CsvBlockReader blocks(std::move(text), "", layout.syntax, layout.data, 64 << 10, true);
    RowCells cells;
    TableRow next{layout.data.line};
    uint64_t rows = 0;
    try {
        while (const std::shared_ptr<const CsvBlock> block = blocks.next()) {
            for (uint32_t row = 0; row < block->rows(); ++row) {
                if (rows++ == patience && !finder.hasLeads())
                    return {};
                next.cells = cells.of(*block, row, layout);
                next.isDamaged = std::ranges::binary_search(block->index.brokenRows, row);
                finder.add(next);
                next.afterBlank = next.cells.empty();
                next.number += block->index.lines == block->rows()
                                   ? 1
                                   : 1 + std::ranges::count(block->rowText(row), layout.syntax.lineEnd);
            }
        }
    } catch (const RunError&) {
        return {}; // The run meets the same fault, after any error in an earlier row.
    }
    return {finder.finish(), next.number};
}

bool endsUnusually(const CsvBlock& last, const CsvLayout& layout) {
    RowCells ofLast;
    RowCells ofOther;
    size_t rows = last.rows();
    while (rows > 0 && ofLast.of(last, rows - 1, layout).empty())
        --rows;
    return rows == 0 ||
           endsUnusually(std::min(rows, lastRowsCompared), layout.names.size(), [&](size_t back) {
               return (back == 0 ? ofLast : ofOther).of(last, rows - 1 - back, layout);
           });
}

bool startsUnusually(const CsvBlock& first, const CsvLayout& layout) {
    RowCells ofFirst;
    RowCells ofOther;
    return startsUnusually(std::min<size_t>(first.rows(), lastRowsCompared), layout.names.size(),
                           [&](size_t row) { return (row == 0 ? ofFirst : ofOther).of(first, row, layout); });
}

bool endsUnusually(std::string_view tail, const CsvLayout& layout) {
    // A line may start within a quoted cell. From the start of a row, the first row is even and no quote
    // stays open.
    constexpr size_t mostTries = 64;
    const char lineEnd = layout.syntax.lineEnd;
    size_t start = tail.size();
    for (size_t lines = 0; lines < lastRowsCompared + mostTries && start > 0; ++lines) {
        const size_t earlier = tail.rfind(lineEnd, start - 1);
        if (earlier == std::string_view::npos)
            break;
        start = earlier;
        if (lines < lastRowsCompared && start > 0 && tail.rfind(lineEnd, start - 1) != std::string_view::npos)
            continue;
        CsvBlock block{allocateText(tail.size() - start)};
        size_t size = tail.substr(start + 1).copy(block.bytes.get(), tail.size());
        if (!tail.ends_with(lineEnd))
            block.bytes[size++] = lineEnd;
        block.index = indexCsvPlainly({block.bytes.get(), size}, layout.syntax);
        if (block.rows() > 0 && block.index.size() == size && block.index.brokenRows.empty() &&
            block.cellsIn(0) >= layout.names.size() && block.cellsIn(0) <= layout.cellsPerRow)
            return endsUnusually(block, layout);
    }
    // A total or a footer is short, unlike a last row that fills the tail.
    return std::ranges::count(tail, lineEnd) > 1;
}

std::unique_ptr<ByteReader> withTailShown(std::unique_ptr<ByteReader> source,
                                          std::function<void(std::string_view)> atEnd) {
    return std::make_unique<TailShowingReader>(std::move(source), std::move(atEnd));
}

}
