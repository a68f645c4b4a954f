#pragma once

#include "connections/http/module/page_zero.h"
#include "connections/http/module/paging_signs.h"
#include "connections/http/module/repeated_records.h"
#include "connections/http/module/service.h"

#include <mutex>

namespace rowflow {

/// The records of one reply.
struct Page {
    /// What the records point into.
    JsonSource text;
    std::vector<JsonToken> records;
};

/// What is in doubt about the records of one node's walks. Any thread may use it.
class PagingDoubts {
public:
    enum class Kind : uint8_t { Lost, LeftOut, Repeated };

    /// The first of each kind is kept.
    void add(Kind kind, const std::string& sentence);
    std::vector<std::string> sentences() const;

private:
    mutable std::mutex mutex_;
    std::map<Kind, std::string> sentences_;
};

/// How the replies to one node's requests are read.
struct ReplyLayout {
    ReplyLayout(Json paging, std::string recordPath, bool errorsAreData)
        : paging(std::move(paging)), recordPath(std::move(recordPath)), errorsAreData(errorsAreData) {}

    /// As `pagingSetting` declares it, or null.
    Json paging;
    std::string recordPath;
    bool errorsAreData;
    /// The paths that are wanted from a record; none for all.
    std::vector<std::string> fields;
    /// Those among them that say which key a record is for.
    std::vector<std::string> keyFields;
    /// Where records may have slipped between two pages. `Impossible` is for the pages of a snapshot.
    enum class OnShift : uint8_t { Impossible, Warn, Fail } onShift = OnShift::Impossible;
    /// Without `paging`, whether a link to the next page is followed. Otherwise it is a failure.
    bool followsLinks = true;
    /// Only the first record is used, so further pages do not matter.
    bool firstIsEnough = false;
    /// Learnt by the first walks, and saves the others a request.
    mutable std::atomic<bool> lacksPageZero = false;
    mutable PagingDoubts doubts;
};

/// One walk through the pages that a request leads to. It ends only where no reply says that there is more.
class Pager {
public:
    /// Throws SettingError.
    Pager(HttpRequest first, std::shared_ptr<const ReplyLayout> layout);

    bool isDone() const { return isDone_; }
    const HttpRequest& request() const { return request_; }
    int64_t pagesRead() const { return pagesRead_; }
    /// About this walk, and the others that share its layout.
    std::vector<std::string> warnings() const;

    /// Takes the reply to `request`, and moves on. Throws BackendError.
    Page read(const HttpReply& reply);
    /// Asks and reads: in a run, or else for binding. A reply that is a failure is not remembered.
    Page readNext(const Service& service, const RunContext* run);
    /// For a reply that the caller reads, which may be CSV or JSON Lines: throws as `read` does.
    void checkWhole(const HttpReply& reply);

private:
    bool counts() const { return type_ == "page" || type_ == "offset"; }
    Page advance(const HttpReply& reply);
    Page readPage(const HttpReply& reply, PagingSigns& signs, std::optional<std::string>& next);
    Page readPageZero(const HttpReply& reply);
    void readSignsAround(const JsonToken& record, std::vector<ReplyObject>& envelope, const HttpReply& reply,
                         PagingSigns& signs);
    bool repeatsPageZero(const Page& page);
    bool goesByPosition() const;
    size_t checkShift(const Page& page, const PagingSigns& signs);
    void checkShrinking(const PagingSigns& signs) const;
    void moveOn(const HttpReply& reply, const Page& page, const std::string& next);
    void setParameter(const std::string& value);
    void checkEnd(const PagingSigns& signs, bool hasRecords, bool hasNextPath);
    void checkNextPath(const PagingSigns& signs);
    void checkTotals() const;
    [[noreturn]] void failOnMore(const std::string& evidence, const std::string& advice = "") const;

    HttpRequest request_;
    std::shared_ptr<const ReplyLayout> layout_;
    std::string type_;
    std::string nextPath_;
    std::string parameter_;
    int64_t number_;
    std::string origin_;

    bool isDone_ = false;
    /// Where it ended after one page that has nothing at `nextPath`, and that is no usual name.
    std::string warning_;
    int64_t pagesRead_ = 0;
    int64_t recordsRead_ = 0;
    int emptyPages_ = 0;
    std::set<std::pair<QUrl, std::string>> visited_;
    size_t lastRecordsHash_ = 0;
    /// The least totals that any page gave, and what the last one said of more.
    PagingSigns promised_;
    /// The totals of the last page that had records, where they told of more to come.
    std::optional<int64_t> lastTotal_;
    std::optional<int64_t> lastPageCount_;
    RepeatedRecords repeated_;
    /// Without a `start`, page 0 is tried first.
    bool triesPageZero_;
    bool firstAcceptsNotFound_;
    std::optional<PageZero> pageZero_;
};

}
