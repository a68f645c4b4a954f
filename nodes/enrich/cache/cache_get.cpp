#include "expressions/column_sets.h"
#include "expressions/expression_setting.h"
#include "nodes/enrich/cache/cache_modes.h"
#include "nodes/enrich/cache/store_keys.h"
#include "nodes/enrich/fetched_fields.h"
#include "nodes/enrich/lookup/answer_cache.h"
#include "nodes/enrich/merge.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <bit>

namespace rowflow {
namespace {

struct GetPlan {
    StoreName store;
    ExpressionPtr key;
    /// The columns of all that is in the store.
    Schema stored;
    FetchedFields fields;
    Merge merge;
    std::optional<int64_t> ttlMs;
};

/// Entries may have been put with different columns; a column that an entry lacks is NULL in it.
Schema storedColumns(const StoreName& store) {
    Schema all;
    const std::unique_ptr<SqliteDatabase> database = CacheFile::openExisting(store.path);
    if (!database)
        return all;
    for (const auto& [id, layout] : CacheFile(*database).layouts(store.name, true)) {
        for (Field field : layout.columns) {
            field.type.spelling.grouped = field.type.encoding != Encoding::Value;
            if (const auto same = std::ranges::find(all, field.name, &Field::name); same != all.end())
                same->type = commonType(same->type, field.type);
            else
                all.push_back(field);
        }
    }
    return all;
}

class CacheGet : public Operator {
public:
    CacheGet(std::shared_ptr<const GetPlan> plan, const RunContext& run)
        : plan_(std::move(plan)), onStream_(run.onStream) {
        if (onStream_)
            return;
        takeSnapshot();
        seen_ = std::make_unique<AnswerCache>(FetchPolicy(Json()), &run.memory);
    }

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        const Hits hits = find(StoreKeys(*plan_->key, batch, errors));
        RowList misses = otherRows(hits.rows, batch.rows);
        std::erase_if(misses, [&](uint32_t row) { return errors.has(row); });
        output.countMatches(hits.rows.size(), misses.size());

        std::vector<ColumnPtr> fields = fieldsOf(hits);
        RowErrors unconverted;
        plan_->fields.finish(fields, {}, unconverted);
        errors.addFromTaken(unconverted, hits.rows);
        output.fail(batch, errors);
        output.send(0, without(plan_->merge.apply(take(batch, hits.rows), fields, {}), unconverted.rows()));
        output.send(1, batch, misses);
    }

    void finish() override {
        seen_.reset();
        file_.reset();
        database_.reset();
    }

private:
    using LayoutBytes = std::array<char, sizeof(void*)>;

    struct Hits {
        RowList rows;
        /// One for each of `rows`.
        Answers values;
        /// Positions in `rows`.
        std::map<const Schema*, RowList> byLayout;
    };

    /// One serves a whole run, whatever other runs put meanwhile. A stream takes one for each batch, or it
    /// would see nothing expire and nothing new, and keep the file's log from ever being emptied.
    void takeSnapshot() {
        now_ = CacheFile::nowMs();
        if (!database_)
            database_ = CacheFile::openExisting(plan_->store.path);
        if (!database_)
            return;
        database_->execute("BEGIN");
        if (!file_)
            file_ = std::make_unique<CacheFile>(*database_);
        // Reading is what takes the snapshot.
        layouts_.merge(file_->layouts(plan_->store.name, false));
    }

    /// Each answer is followed by the address of its layout's columns.
    Answers read(const Keys& keys) {
        Answers answers = makeAnswers(keys.hashes.size());
        const std::lock_guard lock(mutex_);
        if (onStream_)
            takeSnapshot();
        for (uint32_t row = 0; file_ && row < answers->size(); ++row) {
            const auto entry = file_->find(plan_->store.name, {}, keys.bytes->texts()[row], now_);
            if (!entry || (plan_->ttlMs && now_ - entry->savedMs >= *plan_->ttlMs))
                continue;
            const auto layout = std::bit_cast<LayoutBytes>(&layouts_.at(entry->layout).columns);
            char* out =
                std::ranges::copy(entry->value, answers->startText(entry->value.size() + layout.size())).out;
            answers->texts()[row] = answers->finishText(std::ranges::copy(layout, out).out);
        }
        if (onStream_ && database_)
            database_->execute("COMMIT");
        return answers;
    }

    Answers answersFor(const ColumnPtr& keys) {
        return answersByDistinctKey(hashedKeys(keys), seen_.get(),
                                    [this](const Keys& unseen) { return read(unseen); });
    }

    Hits find(const StoreKeys& keys) {
        const Answers answers = answersFor(keys.canonical);
        RowList again;
        for (uint32_t row = 0; row < answers->size(); ++row) {
            if (answers->texts()[row].empty() && !keys.canonical->isNull(row) && keys.isRespelled(row))
                again.push_back(row);
        }
        if (!again.empty())
            scatter(*answers, *answersFor(take(*keys.asWritten, again)), again);
        Hits hits;
        for (uint32_t row = 0; row < answers->size(); ++row) {
            const std::string_view answer = answers->texts()[row];
            if (answer.empty())
                continue;
            LayoutBytes layout;
            answer.copy(layout.data(), layout.size(), answer.size() - layout.size());
            hits.byLayout[std::bit_cast<const Schema*>(layout)].push_back(
                static_cast<uint32_t>(hits.rows.size()));
            hits.rows.push_back(row);
        }
        hits.values = take(*answers, hits.rows);
        return hits;
    }

    std::vector<ColumnPtr> fieldsOf(const Hits& hits) const {
        std::vector<std::shared_ptr<Column>> fields;
        for (const size_t column : plan_->fields.columns())
            fields.push_back(makeNullColumn(plan_->stored[column].type, hits.rows.size()));
        for (const auto& [layout, positions] : hits.byLayout) {
            const Schema& columns = *layout;
            std::vector<const char*> cursors;
            for (const uint32_t position : positions)
                cursors.push_back(hits.values->texts()[position].data() + 1);
            const std::vector<ColumnPtr> cells = unpackRows(typesOf(columns), cursors, hits.values);
            for (size_t index = 0; index < fields.size(); ++index) {
                const Field& wanted = plan_->stored[plan_->fields.columns()[index]];
                const std::optional<size_t> found = findColumn(columns, wanted.name);
                if (!found)
                    continue;
                if (commonType(wanted.type, columns[*found].type).type != wanted.type.type)
                    throw RunError("the store {} has got values of the type {} in {} since this run began, "
                                   "when it was {}. Start the flow again.",
                                   inQuotes(plan_->store.name), typeName(columns[*found].type.type),
                                   inQuotes(wanted.name), typeName(wanted.type.type));
                scatter(*fields[index], *widen(cells[*found], wanted.type), positions);
            }
        }
        return {fields.begin(), fields.end()};
    }

    std::shared_ptr<const GetPlan> plan_;
    const bool onStream_;
    /// What the snapshot has answered. Null on a stream.
    std::unique_ptr<AnswerCache> seen_;
    std::mutex mutex_;
    int64_t now_ = 0;
    std::unique_ptr<SqliteDatabase> database_;
    std::unique_ptr<CacheFile> file_;
    std::map<int64_t, StoredLayout> layouts_;
};

}

BoundNode bindCacheGet(BindContext& node, const StoreName& store) {
    Schema stored = storedColumns(store);
    node.offerColumns("store", stored);
    // An empty store cannot tell a misspelt field from one that is still to come.
    Json listed = node["fields"];
    // A set has no members in a store that is still empty.
    if (stored.empty())
        std::erase_if(listed.items(), isColumnSet);
    for (const Json& field : stored.empty() ? listed.items() : std::vector<Json>()) {
        if (!findColumn(stored, field["column"].text()))
            stored.push_back({field["column"].text()});
    }
    const ExpressionPtr key = compileSetting(node, "key", node["key"].text(), node.input());
    const FetchedFields fields(listed, stored, "the store " + inQuotes(store.name));
    const Merge merge(node, node.input(), fields.schema(), {mergePolicyOf(node)});
    const auto ttlMs = node["ttlMs"].isNull() ? std::nullopt : std::optional(node["ttlMs"].toInt());
    const auto plan = std::make_shared<const GetPlan>(GetPlan{store, key, stored, fields, merge, ttlMs});
    node.setOutput("out", merge.schema());
    node.setOutput("miss", node.input());
    return {.start = [plan](RunContext& run) { return std::make_unique<CacheGet>(plan, run); },
            .streams = true,
            .properties = {.rowWise = true, .lineage = merge.lineage(std::nullopt)}};
}

}
