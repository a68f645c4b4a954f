#include "nodes/lookup/answer_finder.h"
#include "nodes/lookup/lookup_operator.h"
#include "runtime/columns/convert.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// The same answers with their fields as other types, to which they widen.
Answers retyped(const Answers& answers, std::span<const ColumnType> from, std::span<const ColumnType> to) {
    if (std::ranges::equal(from, to))
        return answers;
    const std::span cells(answers->texts(), answers->size());
    const auto hasFields = [](std::string_view answer) { return !answer.empty() && !isError(answer); };
    std::vector<const char*> cursors;
    for (const std::string_view answer : cells) {
        if (hasFields(answer))
            forEachMatch(answer, [&](const char* fields) { cursors.push_back(fields); });
    }
    std::vector<ColumnPtr> fields = unpackRows(from, cursors, nullptr);
    for (size_t index = 0; index < fields.size(); ++index)
        fields[index] = widen(fields[index], to[index]);
    const PackedRows packed = packAnswers(fields, cursors.size());
    answers->hold(packed.bytes);
    size_t next = 0;
    for (std::string_view& answer : cells) {
        if (!hasFields(answer))
            continue;
        std::vector<std::string_view> matches;
        if (kindOf(answer) == AnswerKind::Many)
            forEachMatch(answer, [&](const char*) { matches.push_back(packed.row(next++).substr(1)); });
        answer = matches.empty() ? packed.row(next++) : answers->keepText(answerOfMany(matches));
    }
    return answers;
}

/// Groups the rows by the names that they choose, and binds each table when a row first names it.
/// A name is only ever looked up in the catalogue, so no row can put SQL into a query.
class RoutedLookup : public LookupOperator {
public:
    using LookupOperator::LookupOperator;

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        const Answers answers = makeAnswers(batch.rows);
        for (const auto& [names, rows] : groupsIn(batch, errors)) {
            const Route& route = routeFor(names);
            if (!route.finder) {
                if (route.isOutage)
                    scatter(*answers, *makeAnswers(rows.size(), AnswerKind::Backend, route.problem), rows);
                for (const uint32_t row : route.isOutage ? RowList() : rows)
                    errors.add(row, route.problem);
                continue;
            }
            const LookupTable& table = route.finder->lookup();
            RowErrors keyErrors;
            const Keys keys = table.matcher.probeKeys(take(batch, rows), keyErrors);
            errors.addFromTaken(keyErrors, rows);
            const Answers found =
                route.finder->find(keys, shareOf(output.expectedSourceRows(), rows.size(), batch.rows));
            scatter(*answers, *retyped(found, table.chooser.fieldTypes(), plan->answerTypes), rows);
        }
        enrich(batch, answers, errors, output);
    }

private:
    /// Each holds its own connections and caches.
    static constexpr size_t mostTables = 500;

    struct Route {
        std::unique_ptr<AnswerFinder> finder;
        /// Why there is none.
        std::string problem;
        bool isOutage = false;
    };

    static std::optional<uint64_t> shareOf(std::optional<uint64_t> total, size_t part, size_t whole) {
        return total ? std::optional(*total * part / whole) : std::nullopt;
    }

    /// A row in which a name is NULL is in no group, and so a miss.
    std::vector<std::pair<std::vector<std::string>, RowList>> groupsIn(const Batch& batch,
                                                                       RowErrors& errors) const {
        std::vector<ColumnPtr> columns;
        for (const LookupRoutes::Name& name : plan->routes->names) {
            if (name.perRow)
                columns.push_back(name.perRow->evaluate(batch, errors));
        }
        const DistinctRows distinct = distinctRows(hashedKeys(joinedParts(columns, batch.rows, errors)));
        std::vector<std::pair<std::vector<std::string>, RowList>> groups(distinct.rows.size());
        for (size_t group = 0; group < groups.size(); ++group) {
            auto column = columns.begin();
            for (const LookupRoutes::Name& name : plan->routes->names)
                groups[group].first.emplace_back(name.perRow ? (*column++)->texts()[distinct.rows[group]]
                                                             : name.fixed);
        }
        for (uint32_t row = 0; row < batch.rows; ++row) {
            if (distinct.positions[row] != noRow)
                groups[distinct.positions[row]].second.push_back(row);
        }
        return groups;
    }

    const Route& routeFor(const std::vector<std::string>& names) {
        const std::lock_guard lock(mutex_);
        if (const auto known = routes_.find(names); known != routes_.end())
            return known->second;
        run.throwIfStopping();
        Route route;
        std::shared_ptr<const LookupTable> table;
        try {
            table = bindLookupTable(plan->routes->setup, targetFor(names), [](const Schema&) {});
        } catch (const FlowError& error) {
            route.problem = error.what();
        } catch (const RunError& error) {
            route = {nullptr, error.what(), true};
        }
        if (table && ++tables_ > mostTables)
            throw RunError("the rows name more than {} different tables and columns. Check the expressions "
                           "that choose them.",
                           mostTables);
        if (table)
            route.finder = std::make_unique<AnswerFinder>(table, plan->policy, run, counts);
        return routes_.emplace(names, std::move(route)).first->second;
    }

    LookupTarget targetFor(const std::vector<std::string>& names) const {
        const auto& connections = plan->routes->connections;
        const auto found = connections.find(names[0]);
        if (found == connections.end()) {
            std::vector<std::string> ids;
            std::ranges::transform(connections, std::back_inserter(ids),
                                   [](const auto& entry) { return entry.first; });
            throw FlowError("there is no connection {}. {}", inQuotes(names[0]), suggestName(names[0], ids));
        }
        if (const auto* problem = std::get_if<std::string>(&found->second))
            throw RunError("{}", *problem);
        LookupTarget target = std::get<LookupTarget>(found->second);
        target.schema = names[1];
        target.table = names[2];
        target.fields.emplace(names.begin() + 3, names.end());
        return target;
    }

    std::mutex mutex_;
    std::map<std::vector<std::string>, Route> routes_;
    size_t tables_ = 0;
};

}

std::unique_ptr<Operator> startRoutedLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run) {
    return std::make_unique<RoutedLookup>(std::move(plan), run);
}

}
