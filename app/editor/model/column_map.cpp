#include "app/editor/model/column_map.h"

#include <algorithm>

namespace rowflow {
namespace {

std::optional<InputColumn> lineageAt(const PlannedNode& node, size_t column) {
    return node.bound && column < node.bound->properties.lineage.size()
               ? node.bound->properties.lineage[column]
               : std::nullopt;
}

std::optional<InputColumn> movedBy(const InputMaps& inputs, const std::optional<InputColumn>& source) {
    const auto input = source ? inputs.find(source->input) : inputs.end();
    if (!source || input == inputs.end() || source->column >= input->second.places.size())
        return std::nullopt;
    const std::optional<size_t> place = input->second.places[source->column];
    return place ? std::optional(InputColumn{source->input, *place}) : std::nullopt;
}

}

ColumnMap ColumnMap::byName(Schema before, Schema after, const ColumnMap& like) {
    ColumnMap map{std::move(before), std::move(after)};
    for (const Field& column : map.before)
        map.places.push_back(findColumn(map.after, like.nameAfter(column.name)));
    return map;
}

ColumnMap ColumnMap::byPosition(Schema before, Schema after) {
    ColumnMap map{std::move(before), std::move(after)};
    for (size_t column = 0; column < map.before.size(); ++column)
        map.places.emplace_back(column);
    return map;
}

bool ColumnMap::isRenamed(size_t column) const {
    const std::optional<size_t> place = places[column];
    return place && after[*place].name != before[column].name;
}

bool ColumnMap::isDisplaced(size_t column) const {
    return !places[column] && findColumn(after, before[column].name);
}

bool ColumnMap::keepsNames() const {
    for (size_t column = 0; column < before.size(); ++column) {
        if (isRenamed(column) || isDisplaced(column))
            return false;
    }
    return true;
}

bool ColumnMap::keepsColumns() const {
    return std::ranges::count(places, std::optional<size_t>()) == 0;
}

std::string ColumnMap::nameAfter(size_t column) const {
    const std::optional<size_t> place = places[column];
    return place ? after[*place].name : before[column].name + (isDisplaced(column) ? " (removed)" : "");
}

std::string ColumnMap::nameAfter(const std::string& name) const {
    const std::optional<size_t> column = findColumn(before, name);
    return column && nameAfter(*column) != before[*column].name ? nameAfter(*column) : name;
}

ColumnMap mapOutput(const PlannedNode& before, const PlannedNode& after, const InputMaps& inputs,
                    bool isInPlace) {
    ColumnMap map{before.outputs.front().schema.value_or(Schema()),
                  after.outputs.front().schema.value_or(Schema())};
    map.places.resize(map.before.size());
    std::vector<bool> isTaken(map.after.size());
    std::multimap<std::pair<size_t, size_t>, size_t> bySource;
    for (size_t column = 0; column < map.after.size(); ++column) {
        if (const std::optional<InputColumn> source = lineageAt(after, column))
            bySource.emplace(std::pair(source->input, source->column), column);
    }
    const auto placeEach = [&](const auto& candidateFor) {
        for (size_t column = 0; column < map.before.size(); ++column) {
            const std::optional<size_t> place = map.places[column] ? std::nullopt : candidateFor(column);
            if (place && !isTaken[*place]) {
                map.places[column] = place;
                isTaken[*place] = true;
            }
        }
    };
    // One column may be passed on twice, so those that kept their names choose first.
    for (const bool needsSameName : {true, false}) {
        placeEach([&](size_t column) -> std::optional<size_t> {
            const std::optional<InputColumn> source = movedBy(inputs, lineageAt(before, column));
            if (!source)
                return std::nullopt;
            for (auto [at, end] = bySource.equal_range({source->input, source->column}); at != end; ++at) {
                if (!isTaken[at->second] &&
                    (!needsSameName || map.after[at->second].name == map.before[column].name))
                    return at->second;
            }
            return std::nullopt;
        });
    }
    const auto isMade = [&](size_t column) { return !lineageAt(before, column); };
    if (isInPlace && map.before.size() == map.after.size())
        placeEach([&](size_t column) { return isMade(column) ? std::optional(column) : std::nullopt; });
    placeEach([&](size_t column) {
        return isMade(column) ? findColumn(map.after, map.before[column].name) : std::nullopt;
    });
    for (const auto& input : inputs) {
        placeEach([&](size_t column) {
            return isMade(column) ? findColumn(map.after, input.second.nameAfter(map.before[column].name))
                                  : std::nullopt;
        });
    }
    return map;
}

bool comesFromKeptColumn(const PlannedNode& before, size_t column, const InputMaps& inputs) {
    return movedBy(inputs, lineageAt(before, column)).has_value();
}

}
