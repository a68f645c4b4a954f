#include "connections/http/module/paged_fetch.h"

namespace rowflow {
namespace {

struct RunningFetch : std::enable_shared_from_this<RunningFetch> {
    HttpClient* client = nullptr;
    PagedFetch fetch;
    std::stop_token unwanted;
    std::vector<Batch> rows;
    PagedFetch::Result result;

    void askNext() {
        if (!fetch.walks.empty())
            client->send(fetch.walks.front().pager.request(), unwanted,
                         [self = shared_from_this()](std::future<HttpReply> reply) { self->take(reply); });
        else if (fetch.complete)
            fetch.complete(std::move(rows), std::move(result));
        else
            result.set_value(std::move(rows));
    }

    void take(std::future<HttpReply>& outcome) {
        try {
            read(outcome.get());
        } catch (...) {
            return result.set_exception(std::current_exception());
        }
        askNext();
    }

    void read(const HttpReply& reply) {
        Pager& pager = fetch.walks.front().pager;
        if (const Page page = pager.read(reply); !page.records.empty())
            rows.push_back(fetch.rowsOf(page));
        if (!pager.isDone())
            return;
        const auto split =
            reply.status == 404 && pager.pagesRead() == 1 ? fetch.walks.front().split : nullptr;
        fetch.walks.pop_front();
        if (split)
            std::ranges::move(split(), std::back_inserter(fetch.walks));
    }
};

}

std::future<std::vector<Batch>> fetchPages(const Service& service, PagedFetch fetch,
                                           std::stop_token unwanted) {
    const auto running = std::make_shared<RunningFetch>();
    running->client = &service.client();
    running->fetch = std::move(fetch);
    running->unwanted = std::move(unwanted);
    std::future<std::vector<Batch>> result = running->result.get_future();
    running->askNext();
    return result;
}

}
