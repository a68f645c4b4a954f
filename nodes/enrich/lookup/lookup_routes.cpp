#include "nodes/enrich/lookup/answer_cache.h"
#include "nodes/enrich/lookup/lookup_plan.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {

std::vector<LookupRoutes::Group> LookupRoutes::groupsIn(const Batch& batch, RowErrors& errors) const {
    std::vector<ColumnPtr> columns;
    for (const Name& name : names) {
        if (name.perRow)
            columns.push_back(name.perRow->evaluate(batch, errors));
    }
    const DistinctRows distinct = distinctRows(hashedKeys(joinedParts(columns, batch.rows, errors)));
    std::vector<Group> groups(distinct.rows.size());
    for (size_t group = 0; group < groups.size(); ++group) {
        auto column = columns.begin();
        for (const Name& name : names)
            groups[group].first.emplace_back(name.perRow ? (*column++)->texts()[distinct.rows[group]]
                                                         : name.fixed);
    }
    for (uint32_t row = 0; row < batch.rows; ++row) {
        if (distinct.positions[row] != noRow)
            groups[distinct.positions[row]].second.push_back(row);
    }
    return groups;
}

LookupTarget LookupRoutes::targetFor(const std::vector<std::string>& chosen) const {
    const auto found = connections.find(chosen[0]);
    if (found == connections.end()) {
        std::vector<std::string> ids;
        std::ranges::transform(connections, std::back_inserter(ids),
                               [](const auto& entry) { return entry.first; });
        throw FlowError("there is no connection {}. {}", inQuotes(chosen[0]), suggestName(chosen[0], ids));
    }
    if (const auto* problem = std::get_if<std::string>(&found->second))
        throw RunError("{}", *problem);
    LookupTarget target = std::get<LookupTarget>(found->second);
    target.schema = chosen[1];
    target.table = chosen[2];
    target.fields.emplace(chosen.begin() + 3, chosen.end());
    return target;
}

void LookupRoutes::checkCount(size_t tables) {
    // Each holds its own connections and caches.
    constexpr size_t mostTables = 500;
    if (tables > mostTables)
        throw RunError("the rows name more than {} different tables and columns. Check the expressions that "
                       "choose them.",
                       mostTables);
}

}
