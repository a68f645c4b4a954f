#include "nodes/enrich/lookup/answer_finder.h"
#include "nodes/enrich/lookup/lookup_operator.h"
#include "runtime/columns/convert.h"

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
            forEachMatch(answer, [&](const char*) { matches.push_back(packed.row(next++)); });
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
        inPartsThatFit(batch, 0, [&](const Batch& rows, uint64_t, const LookupMemoryPtr& memory) {
            answerRows(rows, memory, output);
        });
    }

    void report(OperatorReport& report) const override {
        LookupOperator::report(report);
        const std::lock_guard lock(mutex_);
        for (const auto& [names, route] : routes_) {
            if (route.finder)
                std::ranges::move(route.finder->lookup().table->warnings(),
                                  std::back_inserter(report.warnings));
        }
    }

private:
    struct Route {
        std::unique_ptr<AnswerFinder> finder;
        /// Why there is none.
        std::string problem;
        bool isOutage = false;
    };

    void answerRows(const Batch& batch, const LookupMemoryPtr& memory, Output& output) {
        RowErrors errors;
        const Answers answers = makeAnswers(batch.rows);
        for (const auto& [names, rows] : plan->routes->groupsIn(batch, errors)) {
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
            const Answers found =
                route.finder->find(take(batch, rows), keyErrors,
                                   shareOf(output.expectedSourceRows(), rows.size(), batch.rows), memory);
            errors.addFromTaken(keyErrors, rows);
            scatter(*answers, *retyped(found, table.chooser.fieldTypes(), plan->answerTypes), rows);
        }
        enrich(batch, answers, errors, output);
    }

    static std::optional<uint64_t> shareOf(std::optional<uint64_t> total, size_t part, size_t whole) {
        return total ? std::optional(*total * part / whole) : std::nullopt;
    }

    const Route& routeFor(const std::vector<std::string>& names) {
        const std::lock_guard lock(mutex_);
        if (const auto known = routes_.find(names); known != routes_.end())
            return known->second;
        run.throwIfStopping();
        Route route;
        std::shared_ptr<const LookupTable> table;
        try {
            table = bindLookupTable(plan->routes->setup, plan->routes->targetFor(names));
        } catch (const FlowError& error) {
            route.problem = error.what();
        } catch (const RunError& error) {
            route = {nullptr, error.what(), true};
        }
        if (table) {
            LookupRoutes::checkCount(++tables_);
            route.finder = std::make_unique<AnswerFinder>(table, plan->policy, run, counts);
        }
        return routes_.emplace(names, std::move(route)).first->second;
    }

    mutable std::mutex mutex_;
    std::map<std::vector<std::string>, Route> routes_;
    size_t tables_ = 0;
};

}

std::unique_ptr<Operator> startRoutedLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run) {
    return std::make_unique<RoutedLookup>(std::move(plan), run);
}

}
