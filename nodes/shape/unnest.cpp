#include "expressions/expression_setting.h"
#include "nodes/shape/expansion.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/json_scan.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Items and their fields are usually plain values. A new table gives a column with strays the type text, in
/// which a string has no quotes.
const ColumnType anyJsonValue{.type = Type::Json, .sample = {.hasStrays = true}};

struct UnnestPlan {
    ExpressionPtr array;
    std::string arrayText;
    bool keepsEmpty;
    std::vector<std::string> keys;
    /// From each of `keys` to its position.
    std::multimap<std::string, size_t, std::less<>> keyPositions;
    bool givesItem;
    ColumnType itemType;
    /// It makes the index, the item and then the keys.
    ExpandedColumns columns;
};

struct ArrayItem {
    /// -1 for the row of an empty array.
    int64_t index;
    std::string_view json;
};

class Unnest : public Operator {
public:
    Unnest(std::shared_ptr<const UnnestPlan> plan, const RunContext& run)
        : plan_(std::move(plan)), run_(run), keysSeen_(plan_->keys.size()) {}

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        const ColumnPtr arrays =
            convert(plan_->array->evaluate(batch, errors), Type::Json, errors, plan_->arrayText);
        for (size_t row = 0; row < batch.rows; ++row)
            check(arrays->texts()[row], row, errors);
        output.fail(batch, errors);

        ExpandedRows<ArrayItem> expanded(
            plan_->columns, batch, run_, output,
            [&](const RowList&, std::span<const ArrayItem> items) { return columnsOf(items, *arrays); });
        for (uint32_t row = 0; row < batch.rows; ++row) {
            if (errors.has(row))
                continue;
            int64_t count = 0;
            for (JsonChildren item(arrays->texts()[row]); item.next();)
                expanded.add(row, {count++, item.value()});
            if (count == 0 && plan_->keepsEmpty)
                expanded.add(row, {-1, {}});
            else if (count == 0)
                output.countDropped(1);
        }
        expanded.flush();
    }

    void report(OperatorReport& report) const override {
        for (size_t key = 0; key < keysSeen_.size() && sawObject_; ++key) {
            if (!keysSeen_[key])
                report.warnings.push_back(
                    fmt::format("No item has the key {}. Check its spelling.", inQuotes(plan_->keys[key])));
        }
    }

private:
    void check(std::string_view json, size_t row, RowErrors& errors) const {
        if (!json.empty() && json != "null" && !json.starts_with('['))
            return errors.add(row, fmt::format("{} in {} is not a JSON array.", inQuotes(json),
                                               inQuotes(plan_->arrayText)));
        if (plan_->givesItem)
            return;
        // With only "fields" to go to, such an item would vanish.
        for (JsonChildren item(json); item.next();) {
            if (!item.value().starts_with('{') && item.value() != "null")
                return errors.add(
                    row, fmt::format("the item {} is not an object, so it has no \"fields\". Set \"as\" "
                                     "to keep each item whole too.",
                                     inQuotes(item.value())));
        }
    }

    std::vector<ColumnPtr> columnsOf(std::span<const ArrayItem> items, const Column& arrays) {
        const size_t count = items.size();
        const auto jsonColumn = [&](const ColumnType& type) {
            std::shared_ptr<Column> column = makeNullColumn(type, count);
            column->holdTextOf(arrays);
            return column;
        };
        const auto set = [](Column& column, size_t row, std::string_view json) {
            column.nulls()[row] = json.empty() || json == "null";
            column.texts()[row] = column.isNull(row) ? std::string_view() : json;
        };
        const std::shared_ptr<Column> indexes = makeColumn({Type::Int}, count);
        const std::shared_ptr<Column> wholeItems = jsonColumn(plan_->itemType);
        std::vector<std::shared_ptr<Column>> fields(plan_->keys.size());
        std::ranges::generate(fields, [&] { return jsonColumn(anyJsonValue); });
        std::string buffer;
        for (size_t row = 0; row < count; ++row) {
            indexes->values<int64_t>()[row] = std::max<int64_t>(items[row].index, 0);
            indexes->nulls()[row] = items[row].index < 0;
            set(*wholeItems, row, items[row].json);
            if (fields.empty() || !items[row].json.starts_with('{'))
                continue;
            mark(sawObject_);
            for (JsonChildren member(items[row].json); member.next();) {
                for (auto [key, last] = plan_->keyPositions.equal_range(jsonContent(member.key(), buffer));
                     key != last; ++key) {
                    set(*fields[key->second], row, member.value());
                    mark(keysSeen_[key->second]);
                }
            }
        }
        std::vector<ColumnPtr> made{indexes, wholeItems};
        made.insert(made.end(), fields.begin(), fields.end());
        return made;
    }

    /// Looks first, so that threads do not fight over the memory.
    static void mark(std::atomic<bool>& flag) {
        if (!flag.load(std::memory_order_relaxed))
            flag = true;
    }

    std::shared_ptr<const UnnestPlan> plan_;
    const RunContext& run_;
    std::vector<std::atomic<bool>> keysSeen_;
    std::atomic<bool> sawObject_ = false;
};

BoundNode bindUnnest(BindContext& node) {
    const Schema& input = node.input();
    const auto plan = std::make_shared<UnnestPlan>();
    plan->arrayText = node["column"].text();
    plan->array = compileSetting(node, "column", plan->arrayText, input);
    if (const Type type = plan->array->type().type; type != Type::Json && type != Type::Text)
        throw SettingError(
            "column",
            fmt::format("it is {}, and not a JSON array. Choose a column of json or text.", typeName(type)));
    plan->keepsEmpty = node["onEmpty"].text() == "keep";
    plan->givesItem = node["fields"].items().empty() || !node["as"].text().empty();
    plan->itemType = node["fields"].items().empty() ? anyJsonValue : ColumnType{Type::Json};
    // The parts of a split cell are read as their file spells them.
    if (plan->array->type().storage() == Type::Json)
        plan->itemType.spelling = plan->array->type().spelling;

    const std::optional<size_t> replaced = plan->array->plainColumn();

    ExpandedColumns& columns = plan->columns;
    columns.repeat(input, 0, replaced.value_or(input.size()));
    if (!node["index"].text().empty())
        columns.add({node["index"].text(), {Type::Int}}, 0);
    if (plan->givesItem) {
        const std::string usualName = replaced ? input[*replaced].name : "item";
        columns.add({node["as"].text().empty() ? usualName : node["as"].text(), plan->itemType}, 1);
    }
    for (const Json& field : node["fields"].items()) {
        columns.add({field[field["as"].text().empty() ? "key" : "as"].text(), anyJsonValue},
                    2 + plan->keys.size());
        plan->keyPositions.emplace(field["key"].text(), plan->keys.size());
        plan->keys.push_back(field["key"].text());
    }
    columns.repeat(input, replaced.value_or(input.size()) + 1, input.size());
    node.setOutput("out", columns.schema());
    return columns.bound([plan](RunContext& run) { return std::make_unique<Unnest>(plan, run); },
                         plan->array->columnsUsed());
}

}

NodeType unnestNode() {
    return {
        .type = "unnest",
        .title = "Unnest",
        .category = "Shape",
        .summary = "Turns a JSON array into rows: one for each item, with the row's other columns repeated.",
        .inputs = {{"in", "The rows with the arrays."}},
        .outputs = {{"out", "A row for each item."}},
        .settings =
            {{.key = "column",
              .kind = SettingKind::Expression,
              .label = "Array",
              .help = "A column, whose place the items take, or an expression such as `order.lines`.",
              .required = true},
             {.key = "fields",
              .kind = SettingKind::List,
              .label = "Fields",
              .help = "For items that are objects: the keys that become columns, in place of the whole item.",
              .parts =
                  {{.kind = SettingKind::Record,
                    .shorthand = "key",
                    .parts = {{.key = "key", .label = "Key", .help = "A key of the items.", .required = true},
                              {.key = "as", .label = "Rename to", .help = "The name of its column."}}}}},
             {.key = "as",
              .label = "Column for the item",
              .help = "By default the array's own name, or `item` for an expression."},
             {.key = "index",
              .label = "Column for the position",
              .help = "Adds a column of this name, which counts each array's items from 0.",
              .advanced = true},
             {.key = "onEmpty",
              .kind = SettingKind::Choice,
              .label = "With no items",
              .help =
                  "For an empty array or NULL: `keep` gives one row with NULL for the item, and `drop` none.",
              .defaultValue = "keep",
              .choices = {"keep", "drop"},
              .choiceLabels = {"Keep the row", "Leave the row out"}}},
        .bind = bindUnnest,
        .keywords = {"explode", "flatten", "expand"}};
}

}
