#include "connections/sqlite/sqlite_transaction.h"
#include "expressions/expression_setting.h"
#include "nodes/enrich/cache/cache_modes.h"
#include "nodes/enrich/cache/store_keys.h"
#include "nodes/enrich/fetched_fields.h"
#include "nodes/enrich/lookup/answer.h"
#include "runtime/columns/convert.h"
#include "runtime/run/spool.h"

#include <utility>

namespace rowflow {
namespace {

struct ChangePlan {
    StoreName store;
    ExpressionPtr key;
    /// Absent for `delete`.
    std::optional<FetchedFields> fields;
    StoredLayout layout;
    std::optional<int64_t> ttlMs;
};

/// Cells are stored as text in a spelling that needs no settings to read, whatever file they came from.
/// Only a decimal mark that the file left open stays open.
ColumnType storedType(const ColumnType& type) {
    if (isStoredAsView(type.type))
        return {type.type};
    const SampleFacts sample{.isGuess = type.sample.isGuess};
    // Respelling would change a string or drop a currency.
    if (type.spelling.textCells == TextCells::All || !type.spelling.units.empty())
        return {type.type, type.encoding, type.spelling, sample};
    return {type.type, Encoding::Spelled, {type.spelling.decimalMark == 0 ? '\0' : '.', true}, sample};
}

/// Keeps the keys and values in a spool, and writes them only once the run has succeeded, or at a
/// checkpoint.
class CacheChange : public Operator {
public:
    CacheChange(std::shared_ptr<const ChangePlan> plan, RunContext& run) : plan_(std::move(plan)) {
        if (run.dryRun)
            return;
        CacheFile::create(plan_->store.path);
        pending_ = std::make_shared<Spool>(noEntries());
        SqliteTransaction::of(run, {plan_->store.path, CacheFile::patience})
            ->beforeCommit([plan = plan_, pending = pending_](SqliteDatabase& database) {
                write(*plan, std::exchange(*pending, noEntries()), database);
            });
    }

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        const StoreKeys both(*plan_->key, batch, errors);
        const ColumnPtr& keys = both.canonical;
        const ColumnPtr values = valuesOf(batch, errors);
        RowList entries;
        for (uint32_t row = 0; row < batch.rows; ++row) {
            if (keys->isNull(row) && plan_->fields)
                errors.add(
                    row,
                    "the key is NULL, so there is nothing to store the row under. Filter such rows out.");
            if (!keys->isNull(row) && !errors.has(row))
                entries.push_back(row);
        }
        if (pending_) {
            const Spool::Block block =
                pending_->pack(take(Batch{{keys, values, both.asWritten}, batch.rows}, entries));
            output.inOrder(block.size, [this, block] { pending_->append(block); });
        }
        output.fail(batch, errors);
        output.send(0, without(batch, errors.rows()));
    }

private:
    static Spool noEntries() {
        return Spool(std::vector<ColumnType>{{Type::Text}, {Type::Bytes}, {Type::Text}});
    }

    ColumnPtr valuesOf(const Batch& batch, RowErrors& errors) const {
        Answers values = makeAnswers(batch.rows);
        if (!plan_->fields)
            return values;
        std::vector<ColumnPtr> cells = withColumns(batch, plan_->fields->columns()).columns;
        plan_->fields->finish(cells, {}, errors);
        for (size_t index = 0; index < cells.size(); ++index)
            cells[index] = widen(cells[index], plan_->layout.columns[index].type);
        const PackedRows packed = packAnswers(cells, batch.rows);
        values->hold(packed.bytes);
        for (size_t row = 0; row < batch.rows; ++row)
            values->texts()[row] = packed.row(row);
        return values;
    }

    static void write(const ChangePlan& plan, const Spool& pending, SqliteDatabase& database) {
        CacheFile file(database);
        file.removeExpired();
        const int64_t now = CacheFile::nowMs();
        const int64_t layout = plan.fields ? file.addLayout(plan.store.name, {}, plan.layout) : 0;
        const std::optional<int64_t> expires = plan.ttlMs ? std::optional(now + *plan.ttlMs) : std::nullopt;
        for (size_t index = 0; index < pending.batches(); ++index) {
            const Batch entries = pending.read(index);
            for (size_t row = 0; row < entries.rows; ++row) {
                const std::string_view key = entries.columns[0]->texts()[row];
                if (const std::string_view written = entries.columns[2]->texts()[row]; written != key)
                    file.remove(plan.store.name, written);
                if (plan.fields)
                    file.put(plan.store.name, {},
                             {key, layout, entries.columns[1]->texts()[row], now, expires});
                else
                    file.remove(plan.store.name, key);
            }
        }
    }

    std::shared_ptr<const ChangePlan> plan_;
    std::shared_ptr<Spool> pending_;
};

}

BoundNode bindCacheChange(BindContext& node, const StoreName& store) {
    auto plan = std::make_shared<ChangePlan>(
        ChangePlan{store, compileSetting(node, "key", node["key"].text(), node.input())});
    node.offerColumns("store", node.input());
    if (node["mode"].text() == "put") {
        for (const Field& field : plan->fields.emplace(node["fields"], node.input(), "the input").schema())
            plan->layout.columns.push_back({field.name, storedType(field.type)});
        if (!node["ttlMs"].isNull())
            plan->ttlMs = node["ttlMs"].toInt();
    }
    node.setOutput("out", node.input());
    return {.start = [plan](RunContext& run) { return std::make_unique<CacheChange>(plan, run); },
            .wantsAllRows = true,
            .streams = true,
            .properties = {.lineage = sameColumns(node.input().size())}};
}

}
