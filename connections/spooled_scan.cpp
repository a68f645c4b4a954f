#include "connections/spooled_scan.h"

#include "runtime/run/spool.h"

#include <utility>

namespace rowflow {
namespace {

class SpooledScan : public Scan {
public:
    using Read = std::function<void(const std::function<void(const Batch&)>&)>;

    SpooledScan(const Schema& columns, const RunContext& run, Read read)
        : spool_(std::make_shared<Spool>(typesOf(columns), ColumnSet(), &run.memory)),
          read_(std::move(read)) {}

    Task next() override {
        if (const Read read = std::exchange(read_, nullptr)) {
            read([this](const Batch& rows) {
                if (rows.rows > 0)
                    spool_->append(spool_->pack(rows));
            });
        }
        if (next_ == spool_->batches())
            return {};
        return [spool = spool_, index = next_++] { return ScanResult{spool->read(index)}; };
    }

    std::optional<double> progress() const override {
        return static_cast<double>(next_) / static_cast<double>(std::max<size_t>(spool_->batches(), 1));
    }

private:
    std::shared_ptr<Spool> spool_;
    Read read_;
    size_t next_ = 0;
};

}

std::unique_ptr<Scan> spooledScan(const Schema& columns, const RunContext& run,
                                  std::function<void(const std::function<void(const Batch&)>&)> read) {
    return std::make_unique<SpooledScan>(columns, run, std::move(read));
}

}
