#include "app/editor/jobs/limited_connection.h"

#include "analysis/request_meter.h"
#include "app/editor/jobs/remembered_connection.h"
#include "connections/proxies.h"

namespace rowflow {
namespace {

using Allowance = std::shared_ptr<RemoteAllowance>;

Reach reachOfTable(const Table& table) {
    return isApi(table) ? Reach::Api : Reach::Server;
}

class LimitedScan : public Scan {
public:
    LimitedScan(std::unique_ptr<Scan> scan, Allowance allowance, Reach reach)
        : scan_(std::move(scan)), allowance_(std::move(allowance)), reach_(reach) {}

    Task next() override {
        Task read = scan_->next();
        if (!read)
            return {};
        return [this, read = std::move(read)] {
            ScanResult result = read();
            allowance_->check(rows_ += result.rows.rows, reach_);
            return result;
        };
    }

private:
    std::unique_ptr<Scan> scan_;
    Allowance allowance_;
    Reach reach_;
    std::atomic<uint64_t> rows_ = 0;
};

class LimitedTable : public TableProxy {
public:
    LimitedTable(TablePtr table, Allowance allowance)
        : TableProxy(std::move(table)), allowance_(std::move(allowance)) {}

    /// So that a Lookup goes on asking for keys, where loading the table might be refused.
    uint64_t costOfKey() const override { return isRememberedWhole(*inner) ? inner->costOfKey() : 0; }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        return isRememberedWhole(*inner) ? inner->scan(columns, run)
                                         : std::make_unique<LimitedScan>(inner->scan(columns, run),
                                                                         allowance_, reachOfTable(*inner));
    }

    std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                             const std::vector<size_t>& columns, const RunContext& run) const override {
        admit(keys);
        return inner->fetch(keyColumns, keys, columns, run);
    }

    std::future<std::vector<Batch>> startFetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                                               const std::vector<size_t>& columns,
                                               std::stop_token unwanted) const override {
        admit(keys);
        return inner->startFetch(keyColumns, keys, columns, std::move(unwanted));
    }

    TablePtr narrowed(const Predicate& wanted) const override {
        const TablePtr part = inner->narrowed(wanted);
        return part ? std::make_shared<LimitedTable>(part, allowance_) : nullptr;
    }

private:
    void admit(const Batch& keys) const {
        if (inner->fetchMayHaveEffect())
            allowance_->refuse();
        allowance_->check(keys_ += keys.rows, reachOfTable(*inner));
    }

    Allowance allowance_;
    mutable std::atomic<uint64_t> keys_ = 0;
};

class LimitedConnection : public ConnectionProxy {
public:
    LimitedConnection(ConnectionPtr connection, Allowance allowance)
        : ConnectionProxy(std::move(connection)), allowance_(std::move(allowance)) {}

    TablePtr open(const TableRequest& request) const override {
        return std::make_shared<LimitedTable>(inner->open(request), allowance_);
    }
    void checkWrite(const WriteRequest& request) const override { inner->checkWrite(request); }
    std::optional<Fingerprint> contentStamp() const override { return inner->contentStamp(); }

private:
    Allowance allowance_;
};

}

ConnectionPtr limitedBy(Allowance allowance, ConnectionPtr connection) {
    return std::make_shared<LimitedConnection>(std::move(connection), std::move(allowance));
}

}
