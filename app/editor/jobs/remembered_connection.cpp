#include "app/editor/jobs/remembered_connection.h"

#include "app/editor/jobs/port_rows.h"
#include "connections/proxies.h"
#include "runtime/run/result_cache.h"
#include "runtime/tables/predicate.h"

namespace rowflow {
namespace {

/// Roughly.
size_t bytesOf(const Batch& batch) {
    size_t bytes = batch.rows * batch.columns.size() * sizeof(std::string_view);
    for (const ColumnPtr& column : batch.columns) {
        for (size_t row = 0; column && column->type().storage() == Type::Text && row < batch.rows; ++row)
            bytes += column->isNull(row) ? 0 : column->texts()[row].size();
    }
    return bytes;
}

/// Asks afresh once the editor has dropped the cache.
template <class T, class Create>
std::shared_ptr<T> recall(const std::weak_ptr<ResultCache>& cache, const Fingerprint& key, Create create) {
    const std::shared_ptr<ResultCache> held = cache.lock();
    return held ? held->get<T>(key, create) : create();
}

/// The start of a table, with all its columns.
struct RecordedScan {
    /// A longer table is read again by each preview that needs its end.
    static constexpr size_t mostRows = 2'000'000;

    std::mutex mutex;
    std::vector<ScanResult> stretches;
    size_t rows = 0;
    size_t bytes = 0;
    std::atomic<bool> complete = false;
};

class ReplayedScan : public Scan {
public:
    ReplayedScan(const Table& table, std::weak_ptr<ResultCache> cache, const Fingerprint& key,
                 std::vector<size_t> columns, const RunContext& run)
        : table_(table), cache_(std::move(cache)), key_(key),
          record_(recall<RecordedScan>(cache_, key, [] { return std::make_shared<RecordedScan>(); })),
          columns_(std::move(columns)), run_(run) {}

    Task next() override {
        std::optional<ScanResult> stretch = nextStretch();
        if (!stretch)
            return {};
        stretch->rows = withColumns(stretch->rows, columns_);
        return [result = std::move(*stretch)] { return result; };
    }

private:
    std::optional<ScanResult> nextStretch() {
        const std::lock_guard lock(record_->mutex);
        const size_t wanted = given_++;
        if (wanted < record_->stretches.size())
            return record_->stretches[wanted];
        if (record_->complete)
            return std::nullopt;
        if (!live_)
            live_ = table_.scan(allColumns(table_), run_);
        Task task;
        for (; read_ <= wanted; ++read_) {
            if (!(task = live_->next())) {
                // A scan may also end because its run does.
                run_.throwIfStopping();
                record_->complete = wanted == record_->stretches.size();
                return std::nullopt;
            }
        }
        ScanResult stretch = task();
        if (wanted == record_->stretches.size() && record_->rows < RecordedScan::mostRows) {
            record_->rows += stretch.rows.rows;
            record_->stretches.push_back(stretch);
            record_->bytes += bytesOf(stretch.rows);
            if (const std::shared_ptr<ResultCache> cache = cache_.lock())
                cache->resize(key_, record_->bytes);
        }
        return stretch;
    }

    const Table& table_;
    std::weak_ptr<ResultCache> cache_;
    Fingerprint key_;
    std::shared_ptr<RecordedScan> record_;
    std::vector<size_t> columns_;
    const RunContext& run_;
    std::unique_ptr<Scan> live_;
    size_t given_ = 0;
    size_t read_ = 0;
};

/// Remembers scans. What is fetched by key, the Lookup remembers key by key.
class RememberedTable : public TableProxy {
public:
    RememberedTable(TablePtr table, std::weak_ptr<ResultCache> cache)
        : TableProxy(std::move(table)), cache_(std::move(cache)), estimate_(inner->estimatedRows()) {}

    std::optional<uint64_t> estimatedRows() const override { return estimate_; }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        // To go on from a recorded start is to count stretches, which only a sample cuts alike each time.
        const bool isSample = run.tuning.batchRows == rowsOfSample;
        const std::shared_ptr<ResultCache> cache = cache_.lock();
        if (cache && !isSample && !isComplete(key_))
            cache->remove(key_);
        const bool takesSample = !isComplete(key_) && (isSample || isComplete(keyOfSample_));
        return std::make_unique<ReplayedScan>(*inner, cache_, takesSample ? keyOfSample_ : key_, columns,
                                              run);
    }

    bool isKnownWhole() const { return isComplete(key_) || isComplete(keyOfSample_); }

    TablePtr narrowed(const Predicate& wanted) const override {
        const std::lock_guard lock(mutex_);
        for (const auto& [asked, part] : parts_) {
            if (asked == wanted)
                return part;
        }
        const TablePtr part = inner->narrowed(wanted);
        return parts_.emplace_back(wanted, part ? std::make_shared<RememberedTable>(part, cache_) : nullptr)
            .second;
    }

private:
    bool isComplete(const Fingerprint& key) const {
        const std::shared_ptr<ResultCache> cache = cache_.lock();
        const std::shared_ptr<RecordedScan> record = cache ? cache->find<RecordedScan>(key) : nullptr;
        return record && record->complete;
    }

    /// A table that is opened again may have other columns, so each has rows of its own.
    static inline std::atomic<uint64_t> opened = 0;

    std::weak_ptr<ResultCache> cache_;
    Fingerprint key_ = fingerprintOf({"scan", opened++});
    Fingerprint keyOfSample_ = fingerprintOf({"sample", asJson(key_)});
    std::optional<uint64_t> estimate_;
    mutable std::mutex mutex_;
    mutable std::vector<std::pair<Predicate, TablePtr>> parts_;
};

class RememberedConnection : public ConnectionProxy {
public:
    RememberedConnection(ConnectionPtr connection, const Fingerprint& key, std::weak_ptr<ResultCache> cache)
        : ConnectionProxy(std::move(connection)), key_(asJson(key)), cache_(std::move(cache)) {}

    std::vector<std::string> tables() const override {
        using Names = std::vector<std::string>;
        return *recall<Names>(cache_, fingerprintOf({"tables", key_}),
                              [&] { return std::make_shared<Names>(inner->tables()); });
    }

    TablePtr open(const TableRequest& request) const override {
        const Fingerprint key = fingerprintOf(
            {"table", key_, request.schema, request.table, request.query, list(request.parameters),
             request.filter, list(request.computed), list(request.paths), request.keyParts,
             request.inStoredOrder, inner->hasCatalogue() ? Json() : request.settings});
        return recall<RememberedTable>(
            cache_, key, [&] { return std::make_shared<RememberedTable>(inner->open(request), cache_); });
    }

    void checkWrite(const WriteRequest& request) const override {
        std::vector<Json> parts{
            "writable",        key_, request.schema, request.table, static_cast<int>(request.mode),
            list(request.keys)};
        for (const Field& field : request.columns)
            parts.push_back(Json::array({field.name, typeName(field.type.type)}));
        recall<bool>(cache_, fingerprintOf(std::move(parts)), [&] {
            inner->checkWrite(request);
            return std::make_shared<bool>(true);
        });
    }

    /// It gives the same answers for as long as it lasts.
    std::optional<Fingerprint> contentStamp() const override { return stamp_; }

private:
    static inline std::atomic<uint64_t> made = 0;

    template <class Items>
    static Json list(const Items& items) {
        return Json::array({items.begin(), items.end()});
    }

    Json key_;
    Fingerprint stamp_ = fingerprintOf({"remembered", made++});
    std::weak_ptr<ResultCache> cache_;
};

}

ConnectionPtr rememberAnswersOf(ConnectionPtr connection, const Json& settings,
                                const std::shared_ptr<ResultCache>& cache) {
    const Fingerprint key = fingerprintOf({"connection", settings});
    return cache->get<RememberedConnection>(
        key, [&] { return std::make_shared<RememberedConnection>(std::move(connection), key, cache); },
        ResultCache::bytesOfHandle);
}

bool isRememberedWhole(const Table& table) {
    const auto* remembered = dynamic_cast<const RememberedTable*>(&table);
    return remembered && remembered->isKnownWhole();
}

}
