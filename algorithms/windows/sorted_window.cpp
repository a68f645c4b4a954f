#include "algorithms/windows/sorted_window.h"

#include "algorithms/hashing/same_key.h"
#include "algorithms/matching/group_keys.h"
#include "algorithms/windows/window_evaluator.h"
#include "runtime/columns/error_column.h"
#include "runtime/scheduler/in_order.h"

#include <algorithm>
#include <numeric>

namespace rowflow {

SortedWindow::SortedWindow(const Window& window, const RunContext& run)
    : window_(window), run_(run),
      keepsSpellings_(std::ranges::any_of(
          window.partition,
          [](const ExpressionPtr& key) { return key->type().encoding != Encoding::Value; })),
      types_(window.cellTypes()), sorter_(std::make_unique<RowSorter>(run)) {
    types_.insert(types_.end(), {{Type::Bool}, {Type::Int}});
}

RowSorter::Block SortedWindow::pack(const Window::Input& input, uint64_t first) {
    const size_t rows = input.cells.rows;
    std::vector<ColumnPtr> cells = input.cells.columns;
    const std::shared_ptr<Column> numbers = makeColumn({Type::Int}, rows);
    std::iota(numbers->values<int64_t>(), numbers->values<int64_t>() + rows, first);
    cells.push_back(numbers);
    if (keepsSpellings_)
        cells.push_back(input.partitions.spellings ? input.partitions.spellings
                                                   : makeNullColumn({Type::Text}, rows));
    return sorter_->pack(window_.partition.empty() ? input.ranks
                                                   : clusteringKeys(input.partitions, input.ranks),
                         std::move(cells));
}

std::string_view SortedWindow::partitionIn(std::string_view key) const {
    return window_.partition.empty() ? std::string_view() : groupIn(key);
}

void SortedWindow::evaluate(uint64_t end) {
    sorter_->sort();
    hasSpilled_ = sorter_->hasSpilled();
    std::vector<ColumnType> resultTypes;
    for (const Window::Call& call : window_.calls)
        resultTypes.push_back(call.type);
    resultTypes.push_back({Type::Text});
    results_ = std::make_unique<RowsByNumber>(resultTypes, end, run_);
    pieces_ = std::make_unique<Spool>(types_, ColumnSet(), &run_.memory, run_.memory.size() / 4);

    runInOrder(run_.tuning.threads, [&]() -> Work {
        run_.throwIfStopping();
        uint64_t before = 0;
        RowSorter::Task read = sorter_->next(before);
        if (!read)
            return {};
        return [this, read = std::move(read)](const auto&) -> Completion {
            return [this, pieces = evaluateInside(read())]() mutable {
                for (Piece& piece : pieces)
                    keep(std::move(piece));
            };
        };
    });
    sorter_.reset();
    if (const std::optional<SpellingClash>& clash = spellings_.clash())
        throw RunError("{}", clash->message(window_.partitionTexts[clash->part]));

    firstPieces_.push_back(pieces_->batches());
    parallelFor(run_.tuning.threads, firstPieces_.size() - 1, [&](size_t partition) {
        WindowRows rows(*pieces_, firstPieces_[partition], firstPieces_[partition + 1]);
        evaluate(rows, {rows.size()});
    });
    pieces_.reset();
    results_->finish();
    hasSpilled_ = hasSpilled_ || results_->hasSpilled();
}

/// Gives the pieces at the two ends.
std::vector<SortedWindow::Piece> SortedWindow::evaluateInside(const KeyedRows& sorted) {
    const size_t count = sorted.rows.size();
    std::vector<std::string_view> keys(count);
    std::ranges::transform(sorted.rows, keys.begin(), &KeyedRow::key);
    std::vector<ColumnType> packedTypes = window_.cellTypes();
    packedTypes.push_back({Type::Int});
    if (keepsSpellings_)
        packedTypes.push_back({Type::Text});
    Batch cells = sorted.unpack(packedTypes);
    const ColumnPtr spellings = keepsSpellings_ ? cells.columns.back() : nullptr;
    const auto spellingsAt = [&](size_t row) {
        return spellings ? spellings->texts()[row] : std::string_view();
    };

    const std::shared_ptr<Column> marks = makeColumn({Type::Bool}, count);
    std::vector<uint64_t> starts{0};
    marks->values<bool>()[0] = true;
    for (size_t row = 1; row < count; ++row) {
        const bool continues = isSameKey(partitionIn(keys[row - 1]), partitionIn(keys[row]));
        marks->values<bool>()[row] = !continues || !isSameKey(keys[row - 1], keys[row]);
        if (continues)
            compareSpellings(spellingsAt(row - 1), spellingsAt(row));
        else
            starts.push_back(row);
    }
    cells.columns.resize(window_.cells.size() + 1);
    cells.columns.insert(cells.columns.end() - 1, marks);

    const auto pieceOf = [&](size_t first, size_t end) {
        return Piece{slice(cells, first, end - first), std::string(keys[first]), std::string(keys[end - 1]),
                     std::string(spellingsAt(first)), std::string(spellingsAt(end - 1))};
    };
    if (starts.size() == 1)
        return {pieceOf(0, count)};
    if (starts.size() > 2) {
        WindowRows inside;
        inside.append(slice(cells, starts[1], starts.back() - starts[1]));
        std::vector<uint64_t> ends(starts.size() - 2);
        std::transform(starts.begin() + 2, starts.end(), ends.begin(),
                       [&](uint64_t end) { return end - starts[1]; });
        evaluate(inside, std::move(ends));
    }
    return {pieceOf(0, starts[1]), pieceOf(starts.back(), count)};
}

void SortedWindow::compareSpellings(std::string_view first, std::string_view second) {
    if (!first.empty() || !second.empty()) [[unlikely]]
        spellings_.compare(first, second);
}

void SortedWindow::keep(Piece piece) {
    if (firstPieces_.empty() || partitionIn(latest_.lastKey) != partitionIn(piece.firstKey)) {
        firstPieces_.push_back(pieces_->batches());
    } else {
        compareSpellings(latest_.lastSpellings, piece.firstSpellings);
        if (latest_.lastKey == piece.firstKey) {
            ColumnPtr& marks = piece.cells.columns[window_.cells.size()];
            const std::shared_ptr<Column> joined = relabel(*marks, marks->type());
            joined->values<bool>()[0] = false;
            marks = joined;
        }
    }
    pieces_->append(pieces_->pack(std::exchange(piece.cells, {})));
    latest_ = std::move(piece);
}

void SortedWindow::evaluate(WindowRows& rows, std::vector<uint64_t> partitionEnds) {
    WindowEvaluator evaluator(window_, rows, std::move(partitionEnds), run_);
    for (uint64_t row = 0; row < rows.size();) {
        const WindowRows::ChunkPtr chunk = rows.chunkAt(row);
        RowErrors errors;
        std::vector<ColumnPtr> results = evaluator.next(chunk->cells.rows, errors);
        results.push_back(errorColumn(errors, chunk->cells.rows));
        results_->add(*chunk->cells.columns.back(), results);
        row += chunk->cells.rows;
    }
}

std::function<std::vector<ColumnPtr>(RowErrors&)> SortedWindow::results(uint64_t first, size_t count) {
    return [read = results_->take(first, count)](RowErrors& errors) {
        std::vector<ColumnPtr> columns = read();
        addErrorsIn(*columns.back(), errors);
        columns.pop_back();
        return columns;
    };
}

}
