#include "connections/formats/inference/column_evidence.h"
#include "expressions/column_sets.h"
#include "nodes/shape/expansion.h"
#include "nodes/shape/stacked_type.h"
#include "nodes/traits/goes_by_column_names.h"
#include "runtime/columns/convert.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <algorithm>

namespace rowflow {
namespace {

struct UnpivotPlan {
    /// The input's columns that become rows.
    std::vector<size_t> stacked;
    /// A cell for each of them.
    ColumnPtr names;
    ColumnType valueType;
    bool dropsNulls = false;
    /// It makes the name and the value.
    ExpandedColumns columns;
};

/// Whether its cells stand in a column of `target` as they are. Two formats of dates have no common one.
bool standsAsItIs(const ColumnType& own, const ColumnType& target) {
    const std::string& format = own.spelling.dateFormat;
    return own.storage() == Type::Text && target.encoding == Encoding::Spelled &&
           (own.type == Type::Text || format.empty() || format == target.spelling.dateFormat);
}

/// A month that has only N/A was guessed to be text, but among numbers that word is NULL.
ColumnPtr asValuesOf(const ColumnPtr& cells, const ColumnType& target) {
    if (!standsAsItIs(cells->type(), target))
        return widen(cells, target);
    if (cells->type().type != Type::Text || target.type == Type::Text || target.spelling.hasGivenNulls)
        return cells;
    const std::shared_ptr<Column> values = relabel(*cells, target);
    for (size_t row = 0; row < values->size(); ++row)
        values->nulls()[row] = values->isNull(row) || isUsualNullWord(values->texts()[row]);
    return values;
}

class Unpivot : public Operator {
public:
    Unpivot(std::shared_ptr<const UnpivotPlan> plan, const RunContext& run)
        : plan_(std::move(plan)), run_(run) {}

    void process(size_t, const Batch& batch, Output& output) override {
        const ColumnType& type = plan_->valueType;
        std::vector<ColumnPtr> sources;
        // One owner for the text of them all, however many they are.
        const std::shared_ptr<Column> text = makeColumn({Type::Text}, 0);
        for (const size_t column : plan_->stacked) {
            const ColumnPtr& cells = batch.columns[column];
            text->holdTextOf(*sources.emplace_back(asValuesOf(cells, type)));
        }
        ExpandedRows<uint32_t> expanded(
            plan_->columns, batch, run_, output, [&](const RowList& rows, std::span<const uint32_t> columns) {
                const std::shared_ptr<Column> values = gather(sources, rows, columns);
                values->hold(text);
                return std::vector<ColumnPtr>{take(*plan_->names, columns), values};
            });
        const bool keepsNulls = !plan_->dropsNulls;
        const auto width = static_cast<uint32_t>(sources.size());
        for (uint32_t row = 0; row < batch.rows; ++row) {
            bool isDropped = true;
            for (uint32_t column = 0; column < width; ++column) {
                if (keepsNulls || !sources[column]->isNull(row)) {
                    expanded.add(row, column);
                    isDropped = false;
                }
            }
            if (isDropped)
                output.countDropped(1);
        }
        expanded.flush();
    }

private:
    std::shared_ptr<Column> gather(const std::vector<ColumnPtr>& sources, const RowList& rows,
                                   std::span<const uint32_t> columns) const {
        std::shared_ptr<Column> values = makeColumn(plan_->valueType, rows.size());
        visitStorage(plan_->valueType.storage(), [&]<class T>(std::type_identity<T>) {
            T* cells = values->values<T>();
            bool* nulls = values->nulls();
            for (size_t at = 0; at < columns.size(); ++at) {
                const Column& source = *sources[columns[at]];
                cells[at] = source.values<T>()[rows[at]];
                nulls[at] = source.isNull(rows[at]);
            }
        });
        return values;
    }

    std::shared_ptr<const UnpivotPlan> plan_;
    const RunContext& run_;
};

/// Names such as 9 and 10, or dates, are ordered and read as they would be in a file's column.
ColumnPtr nameCells(const Schema& stacked) {
    ColumnEvidence evidence({.decimalMark = 0});
    for (const Field& field : stacked)
        evidence.add(field.name);
    const std::shared_ptr<Column> names = makeColumn(evidence.typeFor(Type::Text, 0, false), stacked.size());
    for (size_t column = 0; column < stacked.size(); ++column)
        names->setText(column, stacked[column].name);
    return names;
}

/// No cell is respelled, so what the columns spell differently is left open, and a cell in doubt has no
/// value.
void agreeOnSpelling(Spelling& common, const std::vector<ColumnType>& types) {
    std::set<char> marks;
    std::set<DateOrder> orders;
    std::set<std::string> formats;
    for (const ColumnType& type : types) {
        if (type.type == Type::Text ? !type.sample.looksOrdered : type.encoding == Encoding::Value)
            continue;
        marks.insert(type.spelling.decimalMark);
        orders.insert(type.spelling.dateOrder);
        formats.insert(type.spelling.dateFormat);
    }
    formats.erase("");
    if (!marks.empty())
        common.decimalMark = marks.size() == 1 ? *marks.begin() : '\0';
    common.dateOrder = orders.size() == 1 ? *orders.begin() : DateOrder::Unknown;
    common.dateFormat = formats.size() == 1 ? *formats.begin() : "";
}

ColumnType valueTypeOf(std::vector<ColumnType> types) {
    // Text comes last, so that it cannot hide that the others do not go together.
    std::stable_partition(types.begin(), types.end(),
                          [](const ColumnType& type) { return type.type != Type::Text; });
    ColumnType common = types.front();
    for (const ColumnType& type : types) {
        const bool isMixed = common.type == Type::Text && types.front().type != Type::Text;
        common = isMixed ? commonType(common, type) : stackedType(common, type);
    }
    if (isStoredAsView(common.type))
        return common;
    // As a value, a date among timestamps would gain a time of day.
    if (!isNumber(common.type) &&
        std::ranges::count(types, common.type, &ColumnType::type) < std::ssize(types))
        common.encoding = Encoding::Spelled;
    if (common.encoding == Encoding::Spelled)
        agreeOnSpelling(common.spelling, types);
    return common;
}

std::vector<size_t> otherColumns(const std::vector<size_t>& listed, size_t width) {
    ColumnSet others(width, true);
    for (const size_t column : listed)
        others[column] = false;
    return markedIn(others);
}

void addMadeColumn(const BindContext& node, const char* setting, const ColumnType& type, size_t made,
                   ExpandedColumns& columns) {
    const std::string& name = node[setting].text();
    if (name.empty() || std::ranges::count(columns.schema(), name, &Field::name) > 0)
        throw SettingError(
            setting, name.empty()
                         ? "it needs a name."
                         : fmt::format("there is already a column {}. Choose another name.", inQuotes(name)));
    columns.add({name, type}, made);
}

BoundNode bindUnpivot(BindContext& node) {
    const Schema& input = node.input();
    const bool listsKept = !node["keep"].items().empty();
    if (listsKept != node["columns"].items().empty())
        throw SettingError("keep", Message::of("list either the columns to {} or the {} that become rows.",
                                               SettingKey{"keep"}, SettingKey{"columns"}));
    const char* setting = listsKept ? "keep" : "columns";
    const std::vector<size_t> listed = listedColumns(node, node[setting], setting, input);
    const std::vector<size_t> others = otherColumns(listed, input.size());

    const auto plan = std::make_shared<UnpivotPlan>();
    plan->stacked = listsKept ? others : listed;
    if (plan->stacked.empty())
        throw SettingError("keep", {"it leaves no column to become rows.", Message::Code::MissingColumn,
                                    "List only the columns that say what a row is about."});
    Schema stacked;
    for (const size_t column : plan->stacked)
        stacked.push_back(input[column]);
    plan->names = nameCells(stacked);
    plan->valueType = valueTypeOf(typesOf(stacked));
    plan->dropsNulls = node["dropNulls"].isTrue();
    for (const size_t column : listsKept ? listed : others)
        plan->columns.repeat(input, column);
    addMadeColumn(node, "nameColumn", plan->names->type(), 0, plan->columns);
    addMadeColumn(node, "valueColumn", plan->valueType, 1, plan->columns);
    node.setOutput("out", plan->columns.schema());
    node.explain(fmt::format("turns {} into rows, with values of the type {}",
                             countOf(stacked.size(), "column"), typeName(plan->valueType.type)));

    BoundNode bound = plan->columns.bound(
        [plan](RunContext& run) { return std::make_unique<Unpivot>(plan, run); }, plan->stacked);
    bound.properties.raisesRowErrors = false;
    return bound;
}

}

NodeType unpivotNode() {
    const Setting column{.kind = SettingKind::Column, .takesSets = true};
    return {.type = "unpivot",
            .title = "Unpivot",
            .category = "Shape",
            .summary = "Turns columns into rows, such as a column for each month into a row for each month.",
            .inputs = {{"in", "The wide rows."}},
            .outputs = {{"out", "For each row, one for each column that is not kept."}},
            .settings = {{.key = "keep",
                          .kind = SettingKind::List,
                          .label = "Keep",
                          .help = "The columns that stay, such as `item`. All the others become rows.",
                          .parts = {column}},
                         {.key = "columns",
                          .kind = SettingKind::List,
                          .label = "Or turn into rows",
                          .help = "The columns that become rows, in place of `keep`. All the others stay.",
                          .parts = {column}},
                         {.key = "nameColumn",
                          .label = "Column for the names",
                          .help = "It says which column a value came from.",
                          .defaultValue = "name"},
                         {.key = "valueColumn",
                          .label = "Column for the values",
                          .help = "It has each cell as it was.",
                          .defaultValue = "value"},
                         {.key = "dropNulls",
                          .kind = SettingKind::Bool,
                          .label = "Leave out NULLs",
                          .help = "Makes no row for an empty cell.",
                          .defaultValue = false}},
            .bind = bindUnpivot,
            .traits = traitsOf(GoesByColumnNames{}),
            .keywords = {"melt", "columns to rows", "transpose", "long"}};
}

}
