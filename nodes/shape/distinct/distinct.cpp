#include "algorithms/hashing/first_rows.h"
#include "algorithms/matching/group_keys.h"
#include "algorithms/sorting/row_order.h"
#include "expressions/column_sets.h"
#include "nodes/shape/distinct/similar_distinct.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "runtime/columns/column_index.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/run/spool.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Rows stream through for as long as each can be marked as it comes. From then on they wait in a spool, with
/// their marks as one more column.
class DistinctOperator : public Operator {
public:
    DistinctOperator(std::shared_ptr<const DistinctPlan> plan, const RunContext& run)
        : plan_(std::move(plan)), firstRows_(std::make_unique<FirstRows>(run)) {
        std::vector<ColumnType> types = plan_->types;
        types.push_back({Type::Int});
        ColumnSet kept = run.needed.outputs[Kept];
        for (const size_t column : markedIn(run.needed.outputs[Duplicates]))
            kept[column] = true;
        kept.push_back(true);
        waiting_ = std::make_unique<Spool>(types, kept, &run.memory, run.memory.size() / 4);
    }

    void process(size_t, const Batch& input, Output& output) override {
        RowErrors errors;
        const std::vector<ColumnPtr> parts =
            plan_->keys.empty() ? input.columns : plan_->evaluateKeys(input, errors);
        // Nobody has called a column a key here, so a cut id matters only where it would make a duplicate.
        Keys keys = groupKeys(parts, input.rows, plan_->keys.empty() ? CutIds::Note : CutIds::Ignore);
        ColumnPtr ranks = plan_->order.empty() ? nullptr : plan_->order.keys(input, errors, mixtures_);
        if (!errors.empty()) {
            output.fail(input, errors);
            const RowList sound = otherRows(errors.rows(), input.rows);
            keys = keys.taken(sound);
            ranks = ranks ? take(*ranks, sound) : nullptr;
        }
        output.inTurn(
            [this, rows = without(input, errors.rows()), keys = std::move(keys), ranks](Output&) -> Task {
                if (firstRows_->clash())
                    return {};
                spilled_ = firstRows_->hasSpilled();
                return [this, rows, waits = spilled_ || ranks,
                        marks = firstRows_->markRows(keys, ranks)](Output& later) {
                    if (waits)
                        hold(rows, marks, later);
                    else
                        send(rows, *marks, later);
                };
            });
    }

    void inputEnded(size_t) override {
        plan_->order.check(mixtures_);
        firstRows_->settle();
        if (!plan_->order.empty())
            failOnClash();
    }

    /// A clash fails the run after the rows before it, which may be all that a Limit wants.
    Task next() override {
        if (nextBatch_ > waiting_->batches())
            return {};
        if (nextBatch_ == waiting_->batches()) {
            ++nextBatch_;
            return firstRows_->clash() ? Task([this](Output&) { failOnClash(); }) : Task();
        }
        return [this, index = nextBatch_++](Output& output) {
            Batch rows = waiting_->read(index);
            const ColumnPtr marks = rows.columns.back();
            rows.columns.pop_back();
            output.resume(waiting_->originOf(index));
            if (!send(rows, *marks, output))
                failOnClash();
        };
    }

    void finish() override {
        firstRows_.reset();
        waiting_.reset();
    }

    void report(OperatorReport& report) const override { report.details.set("spilled", spilled_); }

private:
    void failOnClash() const {
        if (const std::optional<SpellingClash>& clash = firstRows_->clash())
            throw RunError("{}", clash->message(plan_->names[clash->part]));
    }

    /// Gives false if it has stopped at a clash.
    bool send(const Batch& rows, const Column& marked, Output& output) const {
        const int64_t* marks = marked.values<int64_t>();
        const int64_t clash = firstRows_->candidateOfClash();
        std::array<RowList, 2> byPort;
        uint32_t row = 0;
        for (; row < rows.rows && marks[row] != clash; ++row)
            byPort[firstRows_->isChosen(marks[row]) ? Kept : Duplicates].push_back(row);
        output.send(Kept, rows, byPort[Kept]);
        output.send(Duplicates, rows, byPort[Duplicates]);
        return row == rows.rows;
    }

    void hold(Batch rows, const ColumnPtr& marks, Output& output) {
        if (plan_->order.empty())
            output.holdBack();
        RowList rejected;
        for (uint32_t row = 0; row < rows.rows; ++row) {
            if (marks->values<int64_t>()[row] == FirstRows::rejected)
                rejected.push_back(row);
        }
        rows.columns.push_back(marks);
        if (!output.isRead(Duplicates)) {
            output.countUnread(Duplicates, rejected.size());
            rows = without(rows, rejected);
        }
        if (const Spool::Block block = waiting_->pack(rows, output.origin()); block.rows > 0)
            output.inOrder(block.size, [this, block] { waiting_->append(block); });
    }

    std::shared_ptr<const DistinctPlan> plan_;
    RowOrder::Mixtures mixtures_ = plan_->order.startMixtures();
    std::unique_ptr<FirstRows> firstRows_;
    std::unique_ptr<Spool> waiting_;
    size_t nextBatch_ = 0;
    bool spilled_ = false;
};

/// By default all columns are the key, and the positions must not be among them.
std::string leavePositionOutOfKey(const PlannedNode& node, Json& config, const std::string& position) {
    if (node.settings["keys"].items().empty()) {
        Json& keys = config.set("keys", Json::array());
        for (const Field& field : node.scopes.at("in"))
            keys.items().emplace_back(literalSetting(quoteName(field.name)));
    }
    return position;
}

Properties distinctProperties(const DistinctPlan& plan, size_t columns) {
    std::vector<std::string> keys = plan.names;
    if (plan.keys.empty())
        std::ranges::transform(keys, keys.begin(), quoteName);
    Properties properties{.needsAllInput = !plan.order.empty(),
                          .lineage = sameColumns(columns),
                          .traits = traitsOf(CarriesPositions{.adapt = leavePositionOutOfKey})};
    properties.partitionedBy.emplace(1, keys);
    if (plan.order.checksMixtures())
        properties.traits.add(NeedsOneTask{});
    return properties;
}

/// The expressions that an item of "keys" stands for.
std::vector<std::string> keysIn(const Json& item, const Schema& columns) {
    if (!isColumnSet(item))
        return {item.text()};
    std::vector<std::string> keys;
    for (const size_t column : columnsIn(item, columns))
        keys.push_back(quoteName(columns[column].name));
    return keys;
}

BoundNode bindDistinct(BindContext& node) {
    node.needsEnd("it would have to remember every key for ever. Use the mode \"upsert\" of Write SQL, or a "
                  "Cache with \"ttlMs\".");
    const Schema& columns = node.input();
    auto plan = std::make_shared<DistinctPlan>(DistinctPlan{
        typesOf(columns), {}, RowOrder(expressionContextOf(node), node["orderBy"].text(), columns)});
    std::vector<size_t> used = plan->order.columnsUsed();
    ColumnIndex index(columns);
    const std::vector<Json>& items = node["keys"].items();
    for (size_t at = 0; at < items.size(); ++at) {
        const std::string place = fmt::format("keys[{}]", at);
        for (const std::string& key : inSetting(place, [&] { return keysIn(items[at], columns); })) {
            requireColumnIn(*plan->keys.emplace_back(compileSetting(node, place, key, columns)), place, key);
            std::ranges::copy(plan->keys.back()->columnsUsed(), std::back_inserter(used));
            plan->names.push_back(key);
        }
    }
    if (plan->keys.empty())
        std::ranges::transform(columns, std::back_inserter(plan->names), &Field::name);
    for (std::string& line : plan->order.explanation())
        node.explain(std::move(line));
    if (!node["similarKeys"].items().empty())
        return bindSimilarDistinct(node, plan, used);
    if (node["keepAll"].isTrue() || !node["minConfidence"].isNull())
        node.warn("\"keepAll\" and \"minConfidence\" have no effect without \"similarKeys\".");
    node.setOutput("out", columns);
    node.setOutput("duplicates", columns);
    return {.start = [plan](RunContext& run) { return std::make_unique<DistinctOperator>(plan, run); },
            .takesTurns = true,
            .needs = plan->keys.empty() ? nullptr : passesThrough(used),
            .properties = distinctProperties(*plan, columns.size())};
}

}

NodeType distinctNode() {
    return {
        .type = "distinct",
        .title = "Distinct",
        .category = "Shape",
        .summary = "Keeps one row for each key. The rows that stay keep their order.",
        .inputs = {{"in", "The rows."}},
        .outputs = {{"out", "One row for each key."}, {"duplicates", "All the other rows."}},
        .settings =
            Settings{
                {.key = "keys",
                 .kind = SettingKind::List,
                 .label = "Keys",
                 .help = "The columns or expressions that make two rows the same. By default all columns, or "
                         "none beside `similarKeys`.",
                 .parts = {{.kind = SettingKind::Expression, .takesSets = true}}},
                {.key = "orderBy",
                 .kind = SettingKind::Expression,
                 .label = "Keep the first by",
                 .help =
                     "Which row of a key stays, such as `updated_at DESC`. By default the first that comes.",
                 .ownGrammar = true,
                 .picker = Setting::Picker::Order}} +
            similarDistinctSettings(),
        .bind = bindDistinct,
        .keywords = {"remove duplicates", "deduplicate", "dedupe", "duplicates", "unique", "fuzzy",
                     "cluster"}};
}

}
