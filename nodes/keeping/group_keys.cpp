#include "nodes/keeping/group_keys.h"

#include "runtime/columns/convert.h"
#include "runtime/columns/row_codec.h"
#include "runtime/flow/settings.h"

#include <algorithm>
#include <cmath>

namespace rowflow {
namespace {

/// A hash and a length come before the group's key.
constexpr size_t clusteringHeadSize = sizeof(uint64_t) + sizeof(uint32_t);

/// A column whose cells pack to the same bytes exactly where they are one group.
ColumnPtr canonicalCells(const ColumnPtr& column) {
    const ColumnType& type = column->type();
    if (type.form == Form::Spelled && !isStoredAsView(type.type)) {
        RowErrors strays = RowErrors::withoutMessages();
        auto text = relabel(*asText(canonicalCells(convert(column, type.type, strays))), {Type::Text});
        const RowList rows = strays.rows();
        scatter(*text, *take(*column, rows), rows);
        return text;
    }
    if (type.form != Form::Value)
        return column->hasNulls() ? asText(column) : column;
    if (type.type != Type::Decimal && type.type != Type::Float)
        return column;
    auto cells = relabel(*column, type);
    for (size_t row = 0; row < cells->size(); ++row) {
        if (type.type == Type::Decimal)
            cells->values<Decimal>()[row] = withoutTrailingZeros(cells->values<Decimal>()[row]);
        else if (double& value = cells->values<double>()[row]; value == 0 || std::isnan(value))
            value = value == 0 ? 0.0 : std::nan("");
    }
    return cells;
}

}

Keys groupKeys(std::span<const ColumnPtr> columns, size_t rows) {
    std::vector<ColumnPtr> parts;
    std::ranges::transform(columns, std::back_inserter(parts), canonicalCells);
    auto keys = makeColumn({Type::Bytes}, rows);
    if (parts.size() == 1 && parts.front()->type().storage() == Type::Text) {
        const std::string_view null = keys->keepText({&strayMark, 1});
        keys->holdTextOf(*parts.front());
        for (size_t row = 0; row < rows; ++row)
            keys->texts()[row] = parts.front()->isNull(row) ? null : parts.front()->texts()[row];
    } else {
        const PackedRows packed = packRows(parts, rows);
        keys->hold(packed.bytes);
        for (size_t row = 0; row < rows; ++row)
            keys->texts()[row] = packed.row(row);
    }
    return hashedKeys(keys);
}

void requireColumnIn(const Expression& key, const std::string& place, std::string_view text) {
    if (key.columnsUsed().empty())
        throw SettingError(
            place,
            fmt::format("{} is the same for every row. Name a column, in double quotes if need be.", text));
}

ColumnPtr clusteringKeys(const Keys& keys, const ColumnPtr& ranks) {
    auto clustering = makeColumn({Type::Bytes}, keys.hashes.size());
    for (size_t row = 0; row < clustering->size(); ++row) {
        const std::string_view key = keys.bytes->texts()[row];
        const std::string_view rank = ranks ? ranks->texts()[row] : std::string_view();
        const auto size = static_cast<uint32_t>(key.size());
        char* out = clustering->startText(clusteringHeadSize + key.size() + rank.size());
        std::memcpy(out, &keys.hashes[row], sizeof(uint64_t));
        std::memcpy(out + sizeof(uint64_t), &size, sizeof size);
        clustering->texts()[row] = clustering->finishText(
            std::ranges::copy(rank, std::ranges::copy(key, out + clusteringHeadSize).out).out);
    }
    return clustering;
}

std::string_view groupIn(std::string_view clusteringKey) {
    uint32_t size = 0;
    std::memcpy(&size, clusteringKey.data() + sizeof(uint64_t), sizeof size);
    return clusteringKey.substr(0, clusteringHeadSize + size);
}

}
