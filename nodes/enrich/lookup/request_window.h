#pragma once

#include "nodes/enrich/lookup/answer.h"
#include "nodes/enrich/lookup/fetch_policy.h"
#include "nodes/enrich/lookup/lookup_memory.h"
#include "nodes/enrich/lookup/lookup_table.h"

#include <deque>

namespace rowflow {

/// Asks a table for keys, with as many requests under way as keep it busy. Once one has a failure that will
/// end the run, the later ones get that without being sent. One thread at a time may use it.
class RequestWindow {
public:
    struct Request {
        /// Distinct, and none is NULL.
        Keys keys;
        /// Once the reply is in.
        Answers answers;
        std::future<std::vector<Batch>> reply;
    };
    using RequestPtr = std::shared_ptr<Request>;

    /// `onRequest` is told the number of keys of each that is sent. Replies count in `memory`, which may
    /// throw OutOfRoom; without it, each counts by itself and always has room.
    RequestWindow(const LookupTable& lookup, const FetchPolicy& policy, const RunContext& run,
                  std::function<void(size_t keys)> onRequest, std::atomic<uint64_t>& rowsFetched,
                  LookupMemoryPtr memory)
        : lookup_(lookup), policy_(policy), run_(run), onRequest_(std::move(onRequest)),
          rowsFetched_(rowsFetched), memory_(std::move(memory)) {}
    RequestWindow(const RequestWindow&) = delete;
    ~RequestWindow() { unwanted_.request_stop(); }

    /// In the order of the rows that first have their keys.
    void add(RequestPtr request) { queued_.push_back(std::move(request)); }

    /// Gives the requests that have been answered since the last call, in whatever order that was, and sends
    /// those for which there is room. With `waits`, it first waits a moment for the oldest.
    std::vector<RequestPtr> advance(bool waits);

    bool hasQueued() const { return !queued_.empty(); }
    bool isEmpty() const { return queued_.empty() && underWay_.empty(); }
    bool hasFailed() const { return !failure_.empty(); }

private:
    Batch ask(const Keys& keys);
    Answers fetchNow(const Keys& keys);
    Answers receive(Request& request);
    Answers answersFrom(std::vector<Batch> candidates, const Keys& keys, uint64_t bytesTaken) const;
    bool endsRun(std::string_view answer) const;

    const LookupTable& lookup_;
    const FetchPolicy& policy_;
    const RunContext& run_;
    std::function<void(size_t)> onRequest_;
    std::atomic<uint64_t>& rowsFetched_;
    LookupMemoryPtr memory_;
    std::stop_source unwanted_;
    std::deque<RequestPtr> queued_;
    std::deque<RequestPtr> underWay_;
    /// As an answer.
    std::string failure_;
};

}
