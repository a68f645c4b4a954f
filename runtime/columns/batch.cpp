#include "runtime/columns/batch.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rowflow {

namespace {

/// Rows that follow one another.
struct Stretch {
    uint32_t first;
    uint32_t count;
};

/// None unless they are long enough to be worth copying whole, as after a Filter that drops little.
std::vector<Stretch> longStretchesOf(std::span<const uint32_t> rows) {
    constexpr size_t leastMeanLength = 24;
    std::vector<Stretch> stretches;
    for (size_t start = 0, end = 0; start < rows.size(); start = end) {
        if (stretches.size() > rows.size() / leastMeanLength || rows[start] == noRow)
            return {};
        for (end = start + 1; end < rows.size() && rows[end] == rows[end - 1] + 1;)
            ++end;
        stretches.push_back({rows[start], static_cast<uint32_t>(end - start)});
    }
    return stretches;
}

ColumnPtr takeStretches(const Column& column, std::span<const Stretch> stretches, size_t rows) {
    auto taken = makeColumn(column.type(), rows);
    taken->holdTextOf(column);
    const bool hasNulls = column.hasNulls();
    visitStorage(column.type().storage(), [&]<class T>(std::type_identity<T>) {
        size_t at = 0;
        for (const auto [first, count] : stretches) {
            std::copy_n(column.values<T>() + first, count, taken->values<T>() + at);
            if (hasNulls)
                std::copy_n(column.nulls() + first, count, taken->nulls() + at);
            at += count;
        }
    });
    return taken;
}

}

std::shared_ptr<Column> take(const Column& column, std::span<const uint32_t> rows) {
    auto taken = makeColumn(column.type(), rows.size());
    taken->holdTextOf(column);
    visitStorage(column.type().storage(), [&]<class T>(std::type_identity<T>) {
        const T* from = column.values<T>();
        const bool* fromNulls = column.nulls();
        T* to = taken->values<T>();
        bool* toNulls = taken->nulls();
        for (size_t i = 0; i < rows.size(); ++i) {
            if (const uint32_t row = rows[i]; row == noRow) {
                to[i] = T{};
                toNulls[i] = true;
            } else {
                to[i] = from[row];
                toNulls[i] = fromNulls[row];
            }
        }
    });
    return taken;
}

Batch take(const Batch& batch, std::span<const uint32_t> rows) {
    Batch taken = selectRows(batch, rows);
    std::vector<size_t> whole;
    for (size_t column = 0; column < batch.columns.size(); ++column) {
        if (batch.columns[column] && !batch.columns[column]->selection())
            whole.push_back(column);
    }
    materialise(taken, whole);
    return taken;
}

Batch selectRows(const Batch& batch, std::span<const uint32_t> rows) {
    // Most columns share their list of earlier rows, so each list is followed once.
    std::vector<std::pair<const RowList*, std::shared_ptr<const RowList>>> lists;
    const auto among = [&](const RowList* earlier) {
        const auto known = std::ranges::find(lists, earlier, [](const auto& list) { return list.first; });
        if (known != lists.end())
            return known->second;
        auto list = std::make_shared<RowList>(rows.begin(), rows.end());
        for (uint32_t& row : std::span(*list).first(earlier ? rows.size() : 0))
            row = (*earlier)[row];
        return lists.emplace_back(earlier, std::move(list)).second;
    };
    Batch selected{{}, rows.size(), {batch.numbers.first, among(batch.numbers.offsets.get())}};
    selected.columns.reserve(batch.columns.size());
    for (const ColumnPtr& column : batch.columns) {
        const Column::Selection* earlier = column ? column->selection() : nullptr;
        selected.columns.push_back(!column ? nullptr
                                           : std::make_shared<Column>(Column::Selection{
                                                 earlier ? earlier->source : column,
                                                 among(earlier ? earlier->rows.get() : nullptr)}));
    }
    return selected;
}

void materialise(Batch& batch, std::span<const size_t> columns, bool withValues) {
    std::shared_ptr<const RowList> rows;
    std::vector<Stretch> stretches;
    const auto copyOf = [&](const Column& source) -> ColumnPtr {
        return stretches.empty() ? take(source, *rows) : takeStretches(source, stretches, rows->size());
    };
    for (const size_t position : columns) {
        ColumnPtr& column = batch.columns[position];
        const Column::Selection* selection = column ? column->selection() : nullptr;
        if (!selection)
            continue;
        if (std::exchange(rows, selection->rows) != selection->rows)
            stretches = longStretchesOf(*rows);
        const ColumnPtr values = withValues ? selection->source->parsed() : nullptr;
        column = copyOf(*selection->source);
        if (values)
            column->rememberParsed(copyOf(*values));
    }
}

Batch without(const Batch& batch, std::span<const uint32_t> sortedRows) {
    return sortedRows.empty() ? batch : take(batch, otherRows(sortedRows, batch.rows));
}

Batch withColumns(const Batch& batch, std::span<const size_t> columns) {
    Batch chosen{{}, batch.rows, batch.numbers};
    chosen.columns.reserve(columns.size());
    for (const size_t column : columns)
        chosen.columns.push_back(batch.columns[column]);
    return chosen;
}

Batch spreadColumns(Batch batch, std::span<const size_t> positions, size_t width) {
    std::vector<ColumnPtr> columns(width);
    for (size_t i = 0; i < positions.size(); ++i)
        columns[positions[i]] = std::move(batch.columns[i]);
    batch.columns = std::move(columns);
    return batch;
}

std::vector<size_t> markedIn(const ColumnSet& columns) {
    std::vector<size_t> positions;
    for (size_t column = 0; column < columns.size(); ++column) {
        if (columns[column])
            positions.push_back(column);
    }
    return positions;
}

Batch slice(const Batch& batch, size_t first, size_t count) {
    if (first == 0 && count >= batch.rows)
        return batch;
    RowList rows(std::min(count, batch.rows - first));
    std::iota(rows.begin(), rows.end(), static_cast<uint32_t>(first));
    return take(batch, rows);
}

void scatter(Column& target, const Column& source, std::span<const uint32_t> rows) {
    target.holdTextOf(source);
    visitStorage(target.type().storage(), [&]<class T>(std::type_identity<T>) {
        for (size_t i = 0; i < rows.size(); ++i) {
            target.values<T>()[rows[i]] = source.values<T>()[i];
            target.nulls()[rows[i]] = source.isNull(i);
        }
    });
}

ColumnPtr repeat(const Column& column, size_t count) {
    return take(column, RowList(count, 0));
}

std::shared_ptr<Column> relabel(const Column& column, const ColumnType& type) {
    auto copy = makeColumn(type, column.size());
    copy->holdTextOf(column);
    std::copy_n(column.nulls(), column.size(), copy->nulls());
    visitStorage(type.storage(), [&]<class T>(std::type_identity<T>) {
        std::copy_n(column.values<T>(), column.size(), copy->values<T>());
    });
    return copy;
}

RowList allRows(size_t count) {
    RowList rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
}

RowList otherRows(std::span<const uint32_t> sortedRows, size_t count) {
    RowList others;
    others.reserve(count - sortedRows.size());
    auto excluded = sortedRows.begin();
    for (uint32_t row = 0; row < count; ++row) {
        if (excluded != sortedRows.end() && *excluded == row)
            ++excluded;
        else
            others.push_back(row);
    }
    return others;
}

}
