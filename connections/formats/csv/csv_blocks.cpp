#include "connections/formats/csv/csv_blocks.h"

#include "runtime/columns/column.h"

#include <algorithm>

namespace rowflow {

CsvBlockReader::CsvBlockReader(std::unique_ptr<ByteReader> source, std::string name, CsvSyntax syntax,
                               Start start, size_t blockBytes, bool vectorised)
    : source_(std::move(source)), name_(std::move(name)), syntax_(syntax), line_(start.line),
      blockBytes_(blockBytes), vectorised_(vectorised) {
    std::string skipped(start.offset, '\0');
    source_->read(skipped.data(), skipped.size());
}

std::shared_ptr<CsvBlock> CsvBlockReader::next() {
    while (!ended_ || !rest_.empty()) {
        // Reading at least as much again as is left over keeps a very long row linear in time.
        const size_t wanted =
            ended_ ? 0 : std::min(std::max(blockBytes_, rest_.size()), mostRowBytes + 1 - rest_.size());
        auto block = std::make_shared<CsvBlock>();
        block->bytes = allocateText(rest_.size() + wanted + 1);
        size_t size = rest_.copy(block->bytes.get(), rest_.size());
        const size_t count = source_->read(block->bytes.get() + size, wanted);
        size += count;
        ended_ = ended_ || count < wanted;
        if (ended_ && size > 0 && block->bytes[size - 1] != syntax_.lineEnd)
            block->bytes[size++] = syntax_.lineEnd;

        const std::string_view text(block->bytes.get(), size);
        std::optional<CsvIndex> index = vectorised_ ? indexCsvQuickly(text, syntax_) : std::nullopt;
        block->index = index ? std::move(*index) : indexCsvPlainly(text, syntax_);
        rest_ = text.substr(block->index.size());
        if (block->rows() > 0) {
            block->firstLine = line_;
            line_ += block->index.lines;
            return block;
        }
        if (size > mostRowBytes || (ended_ && size > 0))
            failOnUnendedRow(text, block->index);
    }
    return nullptr;
}

void CsvBlockReader::failOnUnendedRow(std::string_view text, const CsvIndex& index) const {
    if (!index.openQuote)
        throw RunError("{}, line {}: the row is longer than {} MB. Is this a CSV file?", name_, line_,
                       mostRowBytes >> 20);
    throw RunError("{}, line {}: a quote opens a cell and {}. Close it, or remove it.", name_,
                   line_ + std::ranges::count(text.substr(0, *index.openQuote), syntax_.lineEnd),
                   ended_ ? "never closes" : fmt::format("does not close within {} MB", mostRowBytes >> 20));
}

}
