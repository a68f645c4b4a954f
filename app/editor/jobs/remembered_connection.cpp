#include "app/editor/jobs/remembered_connection.h"

#include "runtime/columns/convert.h"

namespace rowflow {
namespace {

/// Answers by request. One request is made at a time, and a failure is not kept.
template <class Answer>
class Answers {
public:
    Answer get(const std::string& request, const std::function<Answer()>& ask) const {
        const std::lock_guard lock(mutex_);
        const auto known = answers_.find(request);
        return known != answers_.end() ? known->second : answers_.emplace(request, ask()).first->second;
    }

private:
    mutable std::mutex mutex_;
    mutable std::map<std::string, Answer> answers_;
};

/// The start of a table, with all its columns.
struct RecordedScan {
    /// A longer table is read again by each preview that needs its end.
    static constexpr size_t mostRows = 2'000'000;

    std::mutex mutex;
    std::vector<ScanResult> stretches;
    size_t rows = 0;
    bool complete = false;
};

class ReplayedScan : public Scan {
public:
    ReplayedScan(const Table& table, RecordedScan& record, std::vector<size_t> columns, const RunContext& run)
        : table_(table), record_(record), columns_(std::move(columns)), run_(run) {}

    Task next() override {
        std::optional<ScanResult> stretch = nextStretch();
        if (!stretch)
            return {};
        stretch->rows = withColumns(stretch->rows, columns_);
        return [result = std::move(*stretch)] { return result; };
    }

private:
    std::optional<ScanResult> nextStretch() {
        const std::lock_guard lock(record_.mutex);
        const size_t wanted = given_++;
        if (wanted < record_.stretches.size())
            return record_.stretches[wanted];
        if (record_.complete)
            return std::nullopt;
        if (!live_)
            live_ = table_.scan(allColumns(table_), run_);
        Task task;
        for (; read_ <= wanted; ++read_) {
            if (!(task = live_->next())) {
                record_.complete = wanted == record_.stretches.size();
                return std::nullopt;
            }
        }
        ScanResult stretch = task();
        if (wanted == record_.stretches.size() && record_.rows < RecordedScan::mostRows) {
            record_.rows += stretch.rows.rows;
            record_.stretches.push_back(stretch);
        }
        return stretch;
    }

    const Table& table_;
    RecordedScan& record_;
    std::vector<size_t> columns_;
    const RunContext& run_;
    std::unique_ptr<Scan> live_;
    size_t given_ = 0;
    size_t read_ = 0;
};

/// Always asks for every column, so that choosing other fields needs no new request.
class RememberedTable : public Table {
public:
    explicit RememberedTable(TablePtr table) : table_(std::move(table)), estimate_(table_->estimatedRows()) {}

    const Schema& schema() const override { return table_->schema(); }
    std::string title() const override { return table_->title(); }
    std::vector<std::string> decisions() const override { return table_->decisions(); }
    std::optional<uint64_t> estimatedRows() const override { return estimate_; }
    bool hasOwnOrder() const override { return table_->hasOwnOrder(); }
    bool canScan() const override { return table_->canScan(); }
    uint64_t costOfKey() const override { return table_->costOfKey(); }
    size_t concurrency() const override { return table_->concurrency(); }
    bool canFetchBy(size_t column) const override { return table_->canFetchBy(column); }
    bool isIndexedBy(const std::vector<size_t>& keys) const override { return table_->isIndexedBy(keys); }
    size_t mostKeysPerFetch(size_t keys) const override { return table_->mostKeysPerFetch(keys); }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        return std::make_unique<ReplayedScan>(*table_, record_, columns, run);
    }

    std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                             const std::vector<size_t>& columns, const RunContext& run) const override {
        std::string request = fmt::to_string(fmt::join(keyColumns, ","));
        for (const ColumnPtr& column : keys.columns) {
            for (size_t row = 0; row < keys.rows; ++row)
                appendJsonString(request, spell(*column, row));
        }
        std::vector<Batch> batches =
            fetched_.get(request, [&] { return table_->fetch(keyColumns, keys, allColumns(*table_), run); });
        for (Batch& batch : batches)
            batch = withColumns(batch, columns);
        return batches;
    }

    /// Which keys share a request depends on timing here, so the caller remembers them one by one.
    std::future<std::vector<Batch>> startFetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                                               const std::vector<size_t>& columns,
                                               std::stop_token unwanted) const override {
        return table_->startFetch(keyColumns, keys, columns, std::move(unwanted));
    }

private:
    TablePtr table_;
    std::optional<uint64_t> estimate_;
    mutable RecordedScan record_;
    Answers<std::vector<Batch>> fetched_;
};

class RememberedConnection : public Connection {
public:
    explicit RememberedConnection(ConnectionPtr connection) : connection_(std::move(connection)) {}

    std::string resource() const override { return connection_->resource(); }
    bool hasCatalogue() const override { return connection_->hasCatalogue(); }

    std::vector<std::string> tables() const override {
        return names_.get("", [&] { return connection_->tables(); });
    }

    TablePtr open(const TableRequest& request) const override {
        const auto list = [](const auto& items) { return Json::array({items.begin(), items.end()}); };
        const Json key =
            Json::array({request.schema, request.table, request.query, list(request.parameters),
                         request.filter, list(request.computed), list(request.paths), request.keyParts,
                         connection_->hasCatalogue() ? Json() : request.settings});
        return tables_.get(key.compact(),
                           [&] { return std::make_shared<RememberedTable>(connection_->open(request)); });
    }

    void checkWrite(const WriteRequest& request) const override {
        std::string key = fmt::format("{}\n{}\n{}\n{}", request.schema, request.table,
                                      static_cast<int>(request.mode), fmt::join(request.keys, ","));
        for (const Field& field : request.columns)
            key += fmt::format("\n{} {}", field.name, typeName(field.type.type));
        writable_.get(key, [&] { return connection_->checkWrite(request), true; });
    }

private:
    ConnectionPtr connection_;
    Answers<std::vector<std::string>> names_;
    Answers<TablePtr> tables_;
    Answers<bool> writable_;
};

}

ConnectionPtr rememberAnswersOf(ConnectionPtr connection, const Json& settings, PreviewMemory& memory) {
    return memory.get<RememberedConnection>("connection " + settings.compact(), [&] {
        return std::make_shared<RememberedConnection>(std::move(connection));
    });
}

}
