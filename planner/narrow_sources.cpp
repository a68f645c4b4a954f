#include "planner/needed_rows.h"
#include "planner/passes.h"
#include "runtime/columns/column_index.h"

#include <algorithm>

namespace rowflow {
namespace {

/// How the rows of a node's first output come from a source's table.
struct Derivation {
    size_t source;
    /// The table's columns and then any that were computed on the way, named by their positions.
    Schema origins;
    /// Each column of the port, in terms of `origins`.
    std::vector<Syntax> columns;
    /// What the filters on the way need.
    Predicate needed;
    /// Why no later filter can move into the source, if none can.
    std::string obstacle;

    Syntax addOrigin(const ColumnType& type) {
        origins.push_back({std::to_string(origins.size()), type});
        return columnSyntax(origins.back().name);
    }

    /// An empty `why` blocks nothing.
    void block(const PlannedNode& node, std::string_view why) {
        if (!why.empty() && obstacle.empty())
            obstacle = fmt::format("{} {}", node.title(), why);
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

/// Whether a filter on the column that it computes can be reversed. Only such are written into conditions,
/// which therefore stay small.
bool isPlainLookup(const Syntax& syntax) {
    return isCall(syntax, "LOOKUP") && syntax.children.front().kind == Syntax::Kind::Column &&
           std::all_of(syntax.children.begin() + 1, syntax.children.end(),
                       [](const Syntax& other) { return other.children.empty() && !mentionsColumn(other); });
}

void followLineage(Derivation& rows, const Lineage& lineage) {
    std::vector<Syntax> columns;
    columns.reserve(lineage.size());
    for (const std::optional<InputColumn>& from : lineage)
        columns.push_back(rows.columns[from.value_or(InputColumn()).column]);
    rows.columns = std::move(columns);
}

void followFields(Derivation& rows, const ComputesFields& computed, const ExpressionFacts& input) {
    Schema columns = input.columns;
    ColumnIndex index(columns);
    const ExpressionFacts facts(columns, input.context);
    for (const auto& [expression, field, position] : computed.fields) {
        Syntax value = rows.inOrigins(facts.parse(expression), facts);
        columns.resize(std::max(columns.size(), position + 1));
        columns[position] = field;
        rows.columns.resize(columns.size());
        rows.columns[position] = value.kind == Syntax::Kind::Column || isPlainLookup(value)
                                     ? std::move(value)
                                     : rows.addOrigin(field.type);
    }
}

void narrow(Planning& planning, Derivation& rows, PlannedNode& filter, const std::string& condition) {
    if (!rows.obstacle.empty())
        return planning.explain(filter,
                                fmt::format("does not move into the database, since {}", rows.obstacle));
    PlannedNode& source = planning.plan.nodes[rows.source];
    const ScansTable& scan = *boundTrait<ScansTable>(source);
    const ExpressionFacts facts = planning.factsOf(filter);
    const Predicate own =
        rowsNeededBy(rows.inOrigins(facts.parse(condition), facts), {rows.origins, facts.context},
                     scan.table->schema().size(), planning.plan.rewrites);
    rows.needed = allOf({rows.needed, own});
    const TablePtr table = own.isAlways() ? nullptr : scan.table->narrowed(rows.needed);
    if (!table)
        return planning.explain(
            filter, fmt::format("gets all rows of {}, which cannot be asked for fewer with the same "
                                "order and errors, or would gain nothing",
                                source.title()));
    Planning::restart(source, scan.scanning(table));
    planning.rewrote(filter,
                     fmt::format("has {} read only the rows {}", source.title(), table->decisions().back()));
}

/// `rows` are those of the node's input, and become those of its first output.
void follow(Planning& planning, Derivation& rows, size_t index) {
    PlannedNode& node = planning.plan.nodes[index];
    if (!node.bound)
        return;
    rows.block(node, planning.whoSeesInput(node));
    if (const auto* filter = boundTrait<FiltersRows>(node))
        narrow(planning, rows, node, filter->condition);
    else if (const auto* computed = boundTrait<ComputesFields>(node))
        followFields(rows, *computed, planning.factsOf(node));
    else if (index != rows.source)
        followLineage(rows, node.bound->properties.lineage);
    if (index != rows.source && rows.obstacle.empty() && planning.mayFail(node))
        rows.block(node, "could have a row error for a row that is left out");
    rows.block(node, planning.whoSeesOutput(node));
}

}

void narrowSources(Planning& planning) {
    const Plan& plan = planning.plan;
    std::vector<std::pair<size_t, Derivation>> open;
    for (size_t index = 0; index < plan.nodes.size(); ++index) {
        const PlannedNode& source = plan.nodes[index];
        const auto* scan = boundTrait<ScansTable>(source);
        // A table with an order of its own is a file, which has to be read anyway.
        if (!scan || !source.bound || scan->table->hasOwnOrder())
            continue;
        Derivation& rows = open.emplace_back(index, Derivation{index}).second;
        for (const Field& field : scan->table->schema())
            rows.columns.push_back(rows.addOrigin(field.type));
        rows.block(source,
                   source.bound->properties.resumesFromBookmark ? "must see every new row" : scan->obstacle);
    }
    while (!open.empty()) {
        auto [index, rows] = std::move(open.back());
        open.pop_back();
        follow(planning, rows, index);
        for (const size_t wire : plan.nodes[index].outputs.front().wires) {
            if (const size_t reader = plan.wires[wire].to; Planning::onlyReshapes(plan.nodes[reader]))
                open.emplace_back(reader, rows);
        }
    }
}

}
