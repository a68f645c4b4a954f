#include "nodes/diagnose/request_meter.h"

namespace rowflow {
namespace {

class MeteredTable : public Table {
public:
    MeteredTable(TablePtr api, std::shared_ptr<RequestMeter> meter)
        : api_(std::move(api)), meter_(std::move(meter)) {}

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        meter_->permitReading(title());
        return api_->scan(columns, run);
    }

    std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                             const std::vector<size_t>& columns, const RunContext& run) const override {
        meter_->spend(title());
        return api_->fetch(keyColumns, keys, columns, run);
    }

    std::future<std::vector<Batch>> startFetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                                               const std::vector<size_t>& columns,
                                               std::stop_token unwanted) const override {
        meter_->spend(title());
        return api_->startFetch(keyColumns, keys, columns, std::move(unwanted));
    }

    TablePtr narrowed(const Predicate& wanted) const override {
        const TablePtr part = api_->narrowed(wanted);
        return part ? std::make_shared<MeteredTable>(part, meter_) : nullptr;
    }

    std::vector<std::string> decisions() const override { return api_->decisions(); }
    std::string title() const override { return api_->title(); }
    const Schema& schema() const override { return api_->schema(); }
    size_t concurrency() const override { return api_->concurrency(); }
    bool canScan() const override { return api_->canScan(); }
    bool hasOwnOrder() const override { return api_->hasOwnOrder(); }
    bool canFetchBy(size_t column) const override { return api_->canFetchBy(column); }
    size_t mostKeysPerFetch(size_t parts) const override { return api_->mostKeysPerFetch(parts); }
    bool isIndexedBy(const std::vector<size_t>& columns) const override { return api_->isIndexedBy(columns); }
    uint64_t costOfKey() const override { return api_->costOfKey(); }

private:
    TablePtr api_;
    std::shared_ptr<RequestMeter> meter_;
};

class MeteredConnection : public Connection {
public:
    MeteredConnection(ConnectionPtr remote, std::shared_ptr<RequestMeter> meter)
        : remote_(std::move(remote)), meter_(std::move(meter)) {}

    std::string resource() const override { return remote_->resource(); }
    std::vector<std::string> tables() const override { return remote_->tables(); }
    bool hasCatalogue() const override { return remote_->hasCatalogue(); }

    TablePtr open(const TableRequest& request) const override {
        TablePtr table = remote_->open(request);
        return isApi(*table) ? std::make_shared<MeteredTable>(table, meter_) : table;
    }

private:
    ConnectionPtr remote_;
    std::shared_ptr<RequestMeter> meter_;
};

}

Environment RequestMeter::metered(Environment environment) {
    environment.wrapRemote = [meter = shared_from_this(), inner = environment.wrapRemote](
                                 const ConnectionPtr& remote, const Json& settings) {
        return std::make_shared<MeteredConnection>(inner ? inner(remote, settings) : remote, meter);
    };
    return environment;
}

void RequestMeter::spend(const std::string& title) {
    permitReading(title);
    if (++asked_ <= allowed_)
        return;
    refused_ = true;
    throw RunError("it needs more requests to {} than the {} that the diagnosis may make.", title, allowed_);
}

void RequestMeter::permitReading(const std::string& title) {
    if (allowsAny())
        return;
    refused_ = true;
    throw RunError(
        "the diagnosis needs its rows, which would take requests to {}, and it makes none unasked.", title);
}

}
