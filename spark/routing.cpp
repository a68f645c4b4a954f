#include "spark/routing.h"

#include "algorithms/matching/group_keys.h"
#include "algorithms/sorting/row_order.h"
#include "nodes/schema_json.h"
#include "spark/job_plan.h"
#include "spark/json_lists.h"
#include "spark/travelling_rows.h"

#include <QByteArray>
#include <xxhash.h>

#include <algorithm>
#include <utility>

namespace rowflow::spark {
namespace {

using KeysOf = std::function<ColumnPtr(const Batch&, RowErrors&)>;

std::vector<ExpressionPtr> keysOfSide(const BindContext& node, const Json& side) {
    const Schema columns = schemaFrom(side["columns"]);
    std::vector<ExpressionPtr> keys;
    for (const Json& text : side["keys"].items())
        keys.push_back(compileSetting(node, "keys", text.text(), columns));
    return keys;
}

KeysOf matchingKeys(const BindContext& node, const Json& sender) {
    const std::vector<ExpressionPtr> left = keysOfSide(node, sender["sides"].items().front());
    const std::vector<ExpressionPtr> right = keysOfSide(node, sender["sides"].items().back());
    std::vector<KeyPart> parts;
    parts.reserve(left.size());
    for (size_t part = 0; part < left.size(); ++part)
        parts.push_back(
            {.probe = left[part], .target = right[part], .nullsMatch = sender["nullKeysMatch"].isTrue()});
    return [matcher = KeyMatcher(parts), isLeft = sender["side"].toInt() == 0](const Batch& rows,
                                                                               RowErrors& errors) {
        // All spellings of a key meet in one task, whose node compares them.
        NumberSpellings unused;
        const Keys keys = isLeft ? matcher.probeKeys(rows, errors) : matcher.targetKeys(rows, errors, unused);
        if (!keys.spellings)
            return keys.bytes;
        auto values = relabel(*keys.bytes, {Type::Text});
        std::transform(values->texts(), values->texts() + rows.rows, values->texts(), withoutSpellings);
        return ColumnPtr(values);
    };
}

KeysOf groupingKeys(const BindContext& node, const Json& sender) {
    return [expressions = keysOfSide(node, sender["sides"].items().front())](const Batch& rows,
                                                                             RowErrors& errors) {
        std::vector<ColumnPtr> parts;
        parts.reserve(expressions.size());
        for (const ExpressionPtr& expression : expressions)
            parts.push_back(expression->evaluate(rows, errors));
        return groupKeys(parts, rows.rows).bytes;
    };
}

KeysOf sortingKeys(const BindContext& node, const Json& sender) {
    return [order = RowOrder(expressionContextOf(node), sender["orderBy"].text(), node.input())](
               const Batch& rows, RowErrors& errors) {
        RowOrder::Mixtures unused = order.startMixtures();
        return order.keys(rows, errors, unused);
    };
}

template <class PartOf>
Router byKey(KeysOf keysOf, uint32_t partWithoutKey, PartOf partOf) {
    return [keysOf = std::move(keysOf), partWithoutKey, partOf](const Batch& rows) {
        RowErrors errors;
        const ColumnPtr keys = keysOf(rows, errors);
        Destinations destinations{RowList(rows.rows)};
        for (size_t row = 0; row < rows.rows; ++row)
            destinations.parts[row] = keys->isNull(row) || errors.has(row)
                                          ? partWithoutKey
                                          : static_cast<uint32_t>(partOf(keys->texts()[row]));
        return destinations;
    };
}

/// Ascends with `rank`, so the parts stay in order.
uint32_t partOfRank(uint64_t rank, uint64_t ranks, uint64_t parts) {
    return static_cast<uint32_t>(std::min(rank, ranks - 1) * parts / ranks);
}

/// A row's position is in the first of these columns that it has a value in, and comes after all those of the
/// columns before. A row with none is last.
Router byPosition(const BindContext& node, const Json& sender, uint64_t parts) {
    std::vector<std::pair<size_t, uint64_t>> columns;
    uint64_t ranks = 0;
    for (const Json& position : sender["positions"].items()) {
        columns.emplace_back(requireColumn(node.input(), position["column"].text()), ranks << positionBits);
        ranks += position["tasks"].toInt();
    }
    return [columns, ranks, parts](const Batch& rows) {
        Destinations destinations{RowList(rows.rows), std::vector(rows.rows, UINT64_MAX)};
        for (size_t row = 0; row < rows.rows; ++row) {
            uint64_t& position = destinations.positions[row];
            for (const auto& [column, start] : columns) {
                if (position == UINT64_MAX && !rows.columns[column]->isNull(row))
                    position = start + rows.columns[column]->values<int64_t>()[row];
            }
            destinations.parts[row] = partOfRank(position >> positionBits, ranks, parts);
        }
        return destinations;
    };
}

}

Router routerFor(const BindContext& node, const Json& sender, size_t task) {
    const uint64_t parts = sender["parts"].toInt();
    switch (static_cast<Route>(sender["route"].toInt())) {
    case Route::Hashed:
        // Not the hash of the node's own table, which would then fill only some of its slots.
        return byKey(sender["sides"].items().size() == 1 ? groupingKeys(node, sender)
                                                         : matchingKeys(node, sender),
                     noRow, [parts](std::string_view key) {
                         return XXH3_64bits_withSeed(key.data(), key.size(), 0x5BA4C) % parts;
                     });
    case Route::Ranged: {
        std::vector<std::string> bounds;
        for (const Json& bound : sender["bounds"].items())
            bounds.push_back(QByteArray::fromHex(bound.text().c_str()).toStdString());
        // A Sort's error rows keep their order by all being in one task.
        return byKey(sortingKeys(node, sender), 0, [bounds](std::string_view key) {
            return std::upper_bound(bounds.begin(), bounds.end(), key) - bounds.begin();
        });
    }
    case Route::Restored:
        return byPosition(node, sender, parts);
    default:
        return [part = partOfRank(sender["firstRank"].toInt() + task, sender["ranks"].toInt(), parts)](
                   const Batch& rows) { return Destinations{RowList(rows.rows, part)}; };
    }
}

KeySample::KeySample(const BindContext& node, const Json& sender) : keysOf_(sortingKeys(node, sender)) {}

void KeySample::add(const Batch& rows) {
    constexpr size_t mostKeys = 256;
    constexpr size_t mostKeyBytes = 256;
    const uint64_t first = std::exchange(rows_, rows_ + rows.rows);
    for (; rows_ / step_ > mostKeys; step_ *= 2) {
        std::vector<std::string> halved;
        for (size_t index = 0; index < keys_.size(); index += 2)
            halved.push_back(keys_[index]);
        keys_ = std::move(halved);
    }
    RowList chosen;
    for (uint64_t row = (step_ - first % step_) % step_; row < rows.rows; row += step_)
        chosen.push_back(static_cast<uint32_t>(row));
    if (chosen.empty())
        return;
    RowErrors errors;
    const ColumnPtr keys = keysOf_(take(rows, chosen), errors);
    for (size_t row = 0; row < chosen.size(); ++row) {
        const std::string_view key = errors.has(row) ? "" : keys->texts()[row].substr(0, mostKeyBytes);
        keys_.push_back(QByteArray(key.data(), std::ssize(key)).toHex().toStdString());
    }
}

Json KeySample::json() const {
    return Json::object({{"step", step_}, {"keys", listJson(keys_)}});
}

Json KeySample::bounds(const std::vector<Json>& samples, size_t tasks) {
    std::vector<std::pair<std::string, uint64_t>> weighted;
    uint64_t rows = 0;
    for (const Json& sample : samples) {
        for (const Json& key : sample["keys"].items())
            rows += weighted.emplace_back(key.text(), sample["step"].toInt()).second;
    }
    std::ranges::sort(weighted);
    std::vector<std::string> bounds;
    uint64_t before = 0;
    for (const auto& [key, weight] : weighted) {
        if (before * tasks >= rows * (bounds.size() + 1))
            bounds.push_back(key);
        before += weight;
    }
    return listJson(bounds);
}

}
