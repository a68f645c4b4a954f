#pragma once

#include "connections/http/module/service.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// A table of a service, which answers `fetch` by way of `startFetch`.
class AsyncTable : public Table {
public:
    explicit AsyncTable(Service service) : service_(std::move(service)) {}

    size_t concurrency() const override { return service_.concurrency(); }
    bool isIndexedBy(const std::vector<size_t>&) const override { return true; }

    std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                             const std::vector<size_t>& columns, const RunContext& run) const override {
        return awaitInRun(&run, [&](const std::stop_token& unwanted) {
            return startFetch(keyColumns, keys, columns, unwanted);
        });
    }

protected:
    const Service& service() const { return service_; }

private:
    Service service_;
};

}
