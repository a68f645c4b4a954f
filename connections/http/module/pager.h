#pragma once

#include "connections/http/module/json_reply.h"
#include "connections/http/module/service.h"
#include "runtime/columns/batch.h"

#include <set>

namespace rowflow {

/// The target of the link whose relation is "next" in a Link header, or nothing.
std::string nextLink(const std::string& header);

/// The records of one reply.
struct Page {
    /// What the records point into.
    JsonText text;
    std::vector<JsonToken> records;
};

/// One walk through the pages that a request leads to.
class Pager {
public:
    /// `paging` is as `pagingSetting` declares it, or null.
    Pager(HttpRequest first, const Json& paging, std::string recordPath);

    bool isDone() const { return isDone_; }
    const HttpRequest& request() const { return request_; }
    int64_t pagesRead() const { return pagesRead_; }

    /// Where it ended after one page: why there may be more. Usually empty.
    const std::string& doubt() const { return doubt_; }
    /// Makes it a failure that a reply links to more pages while `paging` is not set.
    void requireAllPages() { needsAllPages_ = true; }

    /// Takes the reply to `request`, and moves on. Throws BackendError.
    Page read(const HttpReply& reply);

private:
    bool counts() const { return type_ == "page" || type_ == "offset"; }
    std::vector<JsonToken> recordsIn(const JsonReply& json, const std::string& origin) const;
    std::string doubtAbout(const HttpReply& reply, const JsonReply& json) const;
    std::optional<QUrl> nextUrl(const HttpReply& reply, const JsonReply& json, size_t records);
    void checkProgress(const Page& page, const QUrl& next, const std::string& origin);

    HttpRequest request_;
    std::string recordPath_;
    std::string type_;
    std::string nextPath_;
    std::string parameter_;
    int64_t number_;
    int64_t mostPages_;

    bool needsAllPages_ = false;
    std::string doubt_;
    bool isDone_ = false;
    int64_t pagesRead_ = 0;
    std::set<QUrl> visited_;
    size_t lastRecordsHash_ = 0;
};

/// Walks each pager to its end, one after another, and gives a batch for each page that has records.
/// `rowsOf` runs on the client's thread, perhaps after the caller is gone, and must not own the service.
std::future<std::vector<Batch>> fetchPages(const Service& service, std::vector<Pager> pagers,
                                           std::function<Batch(const Page&)> rowsOf,
                                           std::stop_token unwanted);

}
