#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

/// Keeps a diagnosis from spending requests that it was not allowed. Any thread may use it.
class RequestMeter : public std::enable_shared_from_this<RequestMeter> {
public:
    explicit RequestMeter(uint64_t allowed) : allowed_(allowed) {}

    /// The same environment, but a table of an API throws RunError in place of a request too many.
    Environment metered(Environment environment);

    bool allowsAny() const { return allowed_ > 0; }
    uint64_t used() const { return std::min<uint64_t>(asked_, allowed_); }
    uint64_t left() const { return allowed_ - used(); }
    bool hasRefused() const { return refused_; }

    /// For one request for keys.
    void spend(const std::string& title);
    /// For reading all rows of an API, whose pages are not counted.
    void permitReading(const std::string& title);

private:
    const uint64_t allowed_;
    std::atomic<uint64_t> asked_ = 0;
    std::atomic<bool> refused_ = false;
};

/// Whether each request to the table may cost its user something.
inline bool isApi(const Table& table) {
    return table.concurrency() > 0;
}

}
