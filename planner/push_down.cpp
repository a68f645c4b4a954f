#include "planner/push_down.h"

#include "expressions/expression_setting.h"
#include "planner/needed_rows.h"
#include "runtime/scheduler/events.h"

#include <algorithm>

namespace rowflow {
namespace {

/// The source's table as the filters up to one of them narrow it.
struct Narrowing {
    TablePtr table;
    /// The ids of the nodes from the source to that filter.
    std::vector<std::string> nodes;

    /// Whether the run shows any rows or counts that it would change.
    bool isWatched(const RunReport& report) const {
        return std::ranges::any_of(report.tapped, [&](const auto& tapped) {
            const PortName& tap = tapped.first;
            return std::ranges::count(nodes, tap.node) > 0 && tap != PortName{nodes.back(), "out"};
        });
    }
};

/// Filled while the flow binds.
struct NarrowedSource {
    std::string title;
    TablePtr table;
    std::vector<Narrowing> narrowings;
};

/// How the rows at a port come from a source.
struct Trail {
    std::shared_ptr<NarrowedSource> source;
    /// The table's columns and then any that were computed on the way, named by their positions.
    Schema origins;
    /// Each column of the port, in terms of `origins`.
    std::vector<Syntax> columns;
    std::vector<std::string> nodes;
    /// What the filters on the way need.
    Predicate needed;
    /// Why the trail cannot be followed back, if it cannot.
    std::string obstacle;

    Syntax addOrigin(const ColumnType& type) {
        origins.push_back({std::to_string(origins.size()), type});
        return columnSyntax(origins.back().name);
    }

    void block(bool isBlocked, const BindContext& node, std::string_view why) {
        if (isBlocked && obstacle.empty())
            obstacle = fmt::format("{} {}", node.planned().title(), why);
    }

    /// `facts` are about the port's columns.
    Syntax inOrigins(const Syntax& syntax, const ExpressionFacts& facts) const {
        if (const std::optional<size_t> column = facts.columnOf(syntax))
            return columns[*column];
        Syntax changed{syntax.kind, syntax.text};
        for (const Syntax& child : syntax.children)
            changed.children.push_back(inOrigins(child, facts));
        return changed;
    }
};

using TrailPtr = std::shared_ptr<const Trail>;

void enter(Trail& trail, const BindContext& node) {
    trail.nodes.push_back(node.planned().id);
    trail.block(reportsCounts(node.planned()), node, "reports its counts of rows on \"notify\"");
}

std::optional<Trail> trailInto(const BindContext& node) {
    const std::any lent = node.service("in");
    const auto* before = std::any_cast<TrailPtr>(&lent);
    if (!before)
        return std::nullopt;
    Trail trail = **before;
    enter(trail, node);
    return trail;
}

void handOn(Trail trail, BindContext& node) {
    trail.block(node.planned().outputs.front().wires.size() > 1, node, "also feeds another node");
    node.lend("out", std::make_shared<const Trail>(std::move(trail)));
}

/// Whether a filter on the column that it computes can be reversed. Only such are written into conditions,
/// which therefore stay small.
bool isPlainLookup(const Syntax& syntax) {
    return isCall(syntax, "LOOKUP") && syntax.children.front().kind == Syntax::Kind::Column &&
           std::all_of(syntax.children.begin() + 1, syntax.children.end(),
                       [](const Syntax& other) { return other.children.empty() && !mentionsColumn(other); });
}

void narrow(Trail& trail, BindContext& filter, const Syntax& condition) {
    NarrowedSource& source = *trail.source;
    const Predicate own = rowsNeededBy(condition, {trail.origins, expressionContextOf(filter)},
                                       source.table->schema().size(), filter.plan().rewrites);
    trail.needed = allOf({trail.needed, own});
    const TablePtr table = own.isAlways() ? nullptr : source.table->narrowed(trail.needed);
    if (!table)
        return filter.explain(
            fmt::format("gets all rows of {}, which cannot be asked for fewer with the same "
                        "order and errors, or would gain nothing",
                        source.title));
    source.narrowings.push_back({table, trail.nodes});
    filter.rewrote(fmt::format("has {} read only the rows {}", source.title, table->decisions().back()));
}

}

TableChoice offerPushDown(BindContext& source, const TablePtr& table, const std::string& obstacle) {
    const auto shared = std::make_shared<NarrowedSource>(NarrowedSource{source.planned().title(), table});
    // A table with an order of its own is a file, which has to be read anyway.
    if (source.plan().rewrites["pushDownFilters"].isTrue() && !table->hasOwnOrder()) {
        Trail trail{shared};
        for (const Field& field : table->schema())
            trail.columns.push_back(trail.addOrigin(field.type));
        trail.block(!obstacle.empty(), source, obstacle);
        enter(trail, source);
        handOn(std::move(trail), source);
    }
    return [shared](const RunContext& run) {
        TablePtr chosen = shared->table;
        for (const Narrowing& narrowing : shared->narrowings) {
            if (run.tuning.rewrites && !narrowing.isWatched(*run.report))
                chosen = narrowing.table;
        }
        return chosen;
    };
}

void followSelection(BindContext& node, const std::vector<size_t>& positions) {
    std::optional<Trail> trail = trailInto(node);
    if (!trail)
        return;
    std::vector<Syntax> columns;
    columns.reserve(positions.size());
    for (const size_t position : positions)
        columns.push_back(trail->columns[position]);
    trail->columns = std::move(columns);
    handOn(std::move(*trail), node);
}

void followFields(BindContext& node, const Schema& output) {
    std::optional<Trail> trail = trailInto(node);
    if (!trail)
        return;
    Schema columns = node.input();
    const ExpressionFacts facts(columns, expressionContextOf(node));
    for (const Json& field : node["fields"].items()) {
        const Syntax syntax = facts.parse(field["expression"].text());
        trail->block(facts.mayFail(syntax), node, "could have a row error for a row that is left out");
        const ColumnType type = compileExpression(syntax, {}, columns, facts.context)->type();
        Syntax value = trail->inOrigins(syntax, facts);
        const size_t position =
            std::ranges::find(output, field["name"].text(), &Field::name) - output.begin();
        columns.resize(std::max(columns.size(), position + 1));
        columns[position] = {output[position].name, type};
        trail->columns.resize(columns.size());
        trail->columns[position] = value.kind == Syntax::Kind::Column || isPlainLookup(value)
                                       ? std::move(value)
                                       : trail->addOrigin(type);
    }
    handOn(std::move(*trail), node);
}

void pushDown(BindContext& filter, const std::string& condition) {
    std::optional<Trail> trail = trailInto(filter);
    if (!trail)
        return;
    trail->block(filter.isWired("rejected"), filter, "has \"rejected\" wired");
    if (trail->obstacle.empty()) {
        const ExpressionFacts facts(filter.input(), expressionContextOf(filter));
        const Syntax syntax = facts.parse(condition);
        narrow(*trail, filter, trail->inOrigins(syntax, facts));
        trail->block(facts.mayFailAsCondition(syntax), filter,
                     "could have a row error for a row that is left out");
    } else {
        filter.explain(fmt::format("does not move into the database, since {}", trail->obstacle));
    }
    handOn(std::move(*trail), filter);
}

}
