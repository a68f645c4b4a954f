#include "analysis/request_meter.h"

#include "connections/proxies.h"

namespace rowflow {
namespace {

class MeteredTable : public TableProxy {
public:
    MeteredTable(TablePtr api, std::shared_ptr<RequestMeter> meter)
        : TableProxy(std::move(api)), meter_(std::move(meter)) {}

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        meter_->permitReading(title());
        return inner->scan(columns, run);
    }

    std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                             const std::vector<size_t>& columns, const RunContext& run) const override {
        meter_->spend(title());
        return inner->fetch(keyColumns, keys, columns, run);
    }

    std::future<std::vector<Batch>> startFetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                                               const std::vector<size_t>& columns,
                                               std::stop_token unwanted) const override {
        meter_->spend(title());
        return inner->startFetch(keyColumns, keys, columns, std::move(unwanted));
    }

    TablePtr narrowed(const Predicate& wanted) const override {
        const TablePtr part = inner->narrowed(wanted);
        return part ? std::make_shared<MeteredTable>(part, meter_) : nullptr;
    }

private:
    std::shared_ptr<RequestMeter> meter_;
};

class MeteredConnection : public ConnectionProxy {
public:
    MeteredConnection(ConnectionPtr remote, std::shared_ptr<RequestMeter> meter)
        : ConnectionProxy(std::move(remote)), meter_(std::move(meter)) {}

    TablePtr open(const TableRequest& request) const override {
        TablePtr table = inner->open(request);
        return isApi(*table) ? std::make_shared<MeteredTable>(table, meter_) : table;
    }

private:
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
