#include "nodes/enrich/merge.h"

#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Whether the row's column is compared, as it is, with the fetched one, so that both have one value.
bool isOwnKey(const BindContext& node, const std::string& name) {
    const auto isName = [&](const Json& expression) {
        return expression.text() == name || expression.text() == '"' + name + '"';
    };
    return isName(node.settings()["key"]) ||
           std::ranges::any_of(node.settings()["keys"].items(), [&](const Json& key) {
               return isName(key["expression"]) && isName(key["column"]) && key["operator"].text() == "=";
           });
}

}

Merge::Merge(BindContext& node, const Schema& row, const Schema& added, const Options& options)
    : schema_(row), rowMayBeAbsent_(options.rowMayBeAbsent) {
    std::map<std::string, size_t> rowPositions;
    std::set<std::string> taken;
    for (const Field& field : row)
        rowPositions.emplace(*taken.insert(field.name).first, rowPositions.size());
    for (const Field& field : added)
        taken.insert(field.name);

    const bool listsFields = !node.settings()["fields"].items().empty();
    const bool isAskedFor = listsFields || !node.settings()["mergePolicy"].isNull();
    std::vector<std::string> overwritten;
    std::vector<std::string> unasked;
    for (size_t index = 0; index < added.size(); ++index) {
        Field field = added[index];
        const Policy policy =
            std::ranges::count(options.sharedKeys, index) > 0 ? Policy::PreserveRow : options.policy;
        const auto own = rowPositions.find(field.name);
        if (own == rowPositions.end() || policy == Policy::Suffix) {
            while (own != rowPositions.end() && !taken.insert(field.name += "_right").second) {
            }
            placements_.push_back({schema_.size(), false, false});
            schema_.push_back(field);
            continue;
        }
        if (policy == Policy::Refuse) {
            throw SettingError(
                "mergePolicy",
                fmt::format("both sides have a column {}. Rename one or leave it out, or choose "
                            "another policy.",
                            inQuotes(field.name)));
        }
        // The table may spell the key otherwise, as 501 for 00501.
        const bool overwrites = policy == Policy::Spread && (listsFields || !isOwnKey(node, field.name));
        placements_.push_back({own->second, true, overwrites});
        if (overwrites || options.rowMayBeAbsent)
            schema_[own->second].type = commonType(row[own->second].type, field.type);
        if (overwrites) {
            node.overwrites(field.name);
            (isAskedFor ? overwritten : unasked).push_back(inQuotes(field.name));
        }
    }
    if (!overwritten.empty())
        node.remark(fmt::format("overwrites {}", fmt::join(overwritten, ", ")));
    if (!unasked.empty())
        node.warn(fmt::format("a match overwrites the row's own {}. List the columns to fetch in \"fields\", "
                              "or set \"mergePolicy\".",
                              fmt::join(unasked, ", ")));
}

Lineage Merge::lineage(std::optional<size_t> addedInput) const {
    Lineage lineage = sameColumns(schema_.size());
    for (size_t index = 0; index < placements_.size(); ++index) {
        const Placement& placement = placements_[index];
        if (!placement.collides && addedInput)
            lineage[placement.position] = InputColumn{*addedInput, index};
        else if (!placement.collides || placement.overwrites || rowMayBeAbsent_)
            lineage[placement.position].reset();
    }
    return lineage;
}

void Merge::markAddedColumns(const ColumnSet& merged, ColumnSet& added) const {
    for (size_t index = 0; index < placements_.size(); ++index) {
        const Placement& placement = placements_[index];
        if (merged[placement.position] && (!placement.collides || placement.overwrites || rowMayBeAbsent_))
            added[index] = true;
    }
}

Batch Merge::apply(const Batch& rows, const std::vector<ColumnPtr>& added,
                   std::span<const uint32_t> misses) const {
    Batch merged = rows;
    merged.columns.resize(schema_.size());
    for (size_t index = 0; index < placements_.size(); ++index) {
        const Placement& placement = placements_[index];
        const ColumnType& type = schema_[placement.position].type;
        ColumnPtr& column = merged.columns[placement.position];
        if (!placement.collides) {
            column = added[index];
        } else if (!column || (placement.overwrites && !added[index])) {
            column = nullptr;
        } else if (!placement.overwrites) {
            column = widen(column, type);
        } else {
            auto cells = relabel(*widen(added[index], type), type);
            scatter(*cells, *widen(take(*column, misses), type), misses);
            column = std::move(cells);
        }
    }
    return merged;
}

Batch Merge::withoutRow(const Batch& added) const {
    Batch merged{std::vector<ColumnPtr>(schema_.size()), added.rows, added.numbers};
    for (size_t index = 0; index < placements_.size(); ++index) {
        if (const size_t position = placements_[index].position; added.columns[index])
            merged.columns[position] = widen(added.columns[index], schema_[position].type);
    }
    for (size_t position = 0; position < schema_.size(); ++position) {
        if (!merged.columns[position])
            merged.columns[position] = makeNullColumn(schema_[position].type, added.rows);
    }
    return merged;
}

Setting mergePolicySetting(std::vector<std::string> choices, std::string help) {
    // Left unset, `spread` warns, so a flow that chooses it must be able to say so.
    const Json first = choices.front() == "spread" ? Json() : choices.front();
    static const std::map<std::string, std::string> labelOf{{"suffix", "Keep both"},
                                                            {"spread", "Overwrite"},
                                                            {"preserveRow", "Keep the row's own"},
                                                            {"refuse", "Refuse"}};
    std::vector<std::string> labels(choices.size());
    std::ranges::transform(choices, labels.begin(),
                           [](const std::string& choice) { return labelOf.at(choice); });
    return {.key = "mergePolicy",
            .kind = SettingKind::Choice,
            .label = "On equal names",
            .help = std::move(help),
            .defaultValue = first,
            .choices = std::move(choices),
            .choiceLabels = std::move(labels)};
}

Merge::Policy mergePolicyOf(const BindContext& node) {
    const std::string& name = node["mergePolicy"].text();
    return name == "spread" || name.empty() ? Merge::Policy::Spread
           : name == "preserveRow"          ? Merge::Policy::PreserveRow
           : name == "refuse"               ? Merge::Policy::Refuse
                                            : Merge::Policy::Suffix;
}

}
