#pragma once

#include "connections/http/module/http_client.h"
#include "runtime/flow/references.h"
#include "runtime/run/result_cache.h"
#include "runtime/run/run_context.h"

namespace rowflow {

/// One plan's use of a connection. All with equal settings share a client, and so its limits.
class Service {
public:
    Service(const ServiceProfile& profile, const Json& settings, const Environment& environment);

    const std::string& origin() const { return origin_; }
    size_t concurrency() const { return concurrency_; }
    bool isPreview() const { return isPreview_; }
    bool errorsAreData() const { return errorsAreData_; }
    HttpClient& client() const { return *client_; }

    /// For binding: asks only once in a plan, or in all the previews of some minutes.
    HttpReply askOnce(const HttpRequest& request) const;
    /// For a run. A preview takes what an earlier one was told.
    HttpReply ask(const HttpRequest& request, const RunContext& run) const;
    /// For a reply that has turned out to be a failure.
    void forget(const HttpRequest& request) const;
    /// Without waiting or remembering.
    std::future<HttpReply> startAsking(const HttpRequest& request, const std::stop_token& unwanted) const;

private:
    std::shared_ptr<ResultCache> replies() const;
    Fingerprint keyOf(const HttpRequest& request) const;
    HttpReply remembered(const HttpRequest& request, const RunContext* run) const;
    HttpReply await(const HttpRequest& request, const RunContext* run) const;

    std::string identity_;
    std::string origin_;
    size_t concurrency_;
    bool isPreview_;
    bool errorsAreData_;
    std::shared_ptr<HttpClient> client_;
    std::weak_ptr<ResultCache> sharedReplies_;
    std::shared_ptr<ResultCache> ownReplies_ = std::make_shared<ResultCache>(size_t{128} << 20);
};

/// Waits for what `start` began, and calls it off if the run or the binding stops. Throws Stopped then.
template <class Start>
auto awaitInRun(const RunContext* run, Start start) {
    std::stop_source unwanted;
    auto future = start(unwanted.get_token());
    while (future.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        if (run ? run->isStopping() : CancellationScope::flag().load()) {
            unwanted.request_stop();
            throw Stopped();
        }
    }
    return future.get();
}

}
