#include "app/editor/jobs/remembered_connection.h"

#include "connections/proxies.h"
#include "runtime/run/preview_memory.h"
#include "runtime/tables/predicate.h"

namespace rowflow {
namespace {

/// Answers by request. One request is made at a time, and a failure is not kept.
template <class Request, class Answer>
class Replies {
public:
    Answer get(const Request& request, const std::function<Answer()>& ask) const {
        const std::lock_guard lock(mutex_);
        for (const auto& [asked, answer] : known_) {
            if (asked == request)
                return answer;
        }
        return known_.emplace_back(request, ask()).second;
    }

private:
    mutable std::mutex mutex_;
    mutable std::vector<std::pair<Request, Answer>> known_;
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

/// Remembers scans. What is fetched by key, the Lookup remembers key by key.
class RememberedTable : public TableProxy {
public:
    explicit RememberedTable(TablePtr table)
        : TableProxy(std::move(table)), estimate_(inner->estimatedRows()) {}

    std::optional<uint64_t> estimatedRows() const override { return estimate_; }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        return std::make_unique<ReplayedScan>(*inner, record_, columns, run);
    }

    TablePtr narrowed(const Predicate& wanted) const override {
        return parts_.get(wanted, [&] {
            const TablePtr part = inner->narrowed(wanted);
            return part ? std::make_shared<RememberedTable>(part) : nullptr;
        });
    }

private:
    std::optional<uint64_t> estimate_;
    mutable RecordedScan record_;
    Replies<Predicate, TablePtr> parts_;
};

class RememberedConnection : public ConnectionProxy {
public:
    using ConnectionProxy::ConnectionProxy;

    std::vector<std::string> tables() const override {
        return names_.get("", [&] { return inner->tables(); });
    }

    TablePtr open(const TableRequest& request) const override {
        const auto list = [](const auto& items) { return Json::array({items.begin(), items.end()}); };
        const Json key =
            Json::array({request.schema, request.table, request.query, list(request.parameters),
                         request.filter, list(request.computed), list(request.paths), request.keyParts,
                         request.inStoredOrder, inner->hasCatalogue() ? Json() : request.settings});
        return tables_.get(key.compact(),
                           [&] { return std::make_shared<RememberedTable>(inner->open(request)); });
    }

    void checkWrite(const WriteRequest& request) const override {
        std::string key = fmt::format("{}\n{}\n{}\n{}", request.schema, request.table,
                                      static_cast<int>(request.mode), fmt::join(request.keys, ","));
        for (const Field& field : request.columns)
            key += fmt::format("\n{} {}", field.name, typeName(field.type.type));
        writable_.get(key, [&] { return inner->checkWrite(request), true; });
    }

private:
    Replies<std::string, std::vector<std::string>> names_;
    Replies<std::string, TablePtr> tables_;
    Replies<std::string, bool> writable_;
};

}

ConnectionPtr rememberAnswersOf(ConnectionPtr connection, const Json& settings, PreviewMemory& memory) {
    return memory.get<RememberedConnection>("connection " + settings.compact(), [&] {
        return std::make_shared<RememberedConnection>(std::move(connection));
    });
}

}
