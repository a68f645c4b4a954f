#pragma once

#include "connections/http/module/pager.h"
#include "runtime/columns/batch.h"

#include <deque>

namespace rowflow {

/// Walks each pager to its end, one after another, and gives a batch for each page that has records.
/// Its functions run on the client's thread, perhaps after the caller is gone, and must not own the service.
struct PagedFetch {
    using Result = std::promise<std::vector<Batch>>;

    struct Walk {
        Pager pager;
        /// If set: the walks that take its place where its first reply is a 404.
        std::function<std::vector<Walk>()> split;
    };

    std::deque<Walk> walks;
    std::function<Batch(const Page&)> rowsOf;
    /// If set, it gets all the rows and sets the result.
    std::function<void(std::vector<Batch>, Result)> complete;
};

std::future<std::vector<Batch>> fetchPages(const Service& service, PagedFetch fetch,
                                           std::stop_token unwanted);

}
