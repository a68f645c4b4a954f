#include "connections/http/module/pager.h"

#include "connections/http/module/urls.h"
#include "runtime/text/utf8.h"

#include <QRegularExpression>

namespace rowflow {
namespace {

struct PagedFetch : std::enable_shared_from_this<PagedFetch> {
    HttpClient* client = nullptr;
    std::vector<Pager> pagers;
    std::function<Batch(const Page&)> rowsOf;
    std::stop_token unwanted;
    size_t current = 0;
    std::vector<Batch> rows;
    std::promise<std::vector<Batch>> result;

    void askNext() {
        if (current == pagers.size())
            return result.set_value(std::move(rows));
        client->send(pagers[current].request(), unwanted,
                     [self = shared_from_this()](std::future<HttpReply> reply) { self->take(reply); });
    }

    void take(std::future<HttpReply>& reply) {
        try {
            if (const Page page = pagers[current].read(reply.get()); !page.records.empty())
                rows.push_back(rowsOf(page));
            current += pagers[current].isDone() ? 1 : 0;
            askNext();
        } catch (...) {
            result.set_exception(std::current_exception());
        }
    }
};

}

std::string nextLink(const std::string& header) {
    // Commas and semicolons may stand inside the angle brackets and inside quoted values.
    static const QRegularExpression link(R"re(<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^",])*))re");
    static const QRegularExpression parameter(
        R"re(;\s*([^\s=;]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*)))re");
    for (const QRegularExpressionMatch& found : link.globalMatch(QString::fromStdString(header))) {
        for (const QRegularExpressionMatch& pair : parameter.globalMatch(found.captured(2).toLower())) {
            if (pair.captured(1) == "rel" &&
                (pair.captured(2) + pair.captured(3)).split(' ').contains("next"))
                return found.captured(1).toStdString();
        }
    }
    return "";
}

Pager::Pager(HttpRequest first, const Json& paging, std::string recordPath)
    : request_(std::move(first)), recordPath_(std::move(recordPath)), type_(paging["type"].text()),
      nextPath_(paging["nextPath"].text()),
      parameter_(paging["parameter"].text().empty() ? type_ : paging["parameter"].text()),
      number_(paging["start"].isNull() && type_ == "page" ? 1 : paging["start"].toInt()),
      mostPages_(paging["maxPages"].toInt()) {
    if (counts())
        request_.url = withParameter(request_.url, parameter_, std::to_string(number_));
}

Page Pager::read(const HttpReply& reply) {
    ++pagesRead_;
    isDone_ = true;
    if (reply.status == 404 || (reply.status == 204 && pagesRead_ > 1))
        return {};
    const std::string origin = originOf(reply.url);
    const JsonReply json(reply);
    Page page{json.text(), recordsIn(json, origin)};
    const std::optional<QUrl> next = nextUrl(reply, json, page.records.size());
    if (!next && pagesRead_ == 1)
        doubt_ = doubtAbout(reply, json);
    if (!doubt_.empty() && type_.empty() && needsAllPages_)
        throw BackendError("{} gives only a part of the records: {}. Set \"paging\" to \"link\", or to "
                           "\"none\" to leave the rest.",
                           origin, doubt_);
    // Some services end by giving the last cursor again, with nothing behind it.
    if (!next || (page.records.empty() && *next == request_.url))
        return page;
    checkProgress(page, *next, origin);
    isDone_ = false;
    // A query that had to travel in a wrapper continues at a plain address.
    if (request_.unwrap)
        request_ = {};
    request_.url = *next;
    // Only counted pages can run past the end. Elsewhere a missing page is lost records.
    request_.acceptsNotFound = type_ == "page";
    return page;
}

std::vector<JsonToken> Pager::recordsIn(const JsonReply& json, const std::string& origin) const {
    if (const std::optional<JsonToken> records = jsonAt(json.root(), recordPath_))
        return jsonItems(*records);
    if (jsonItems(json.root()).empty())
        return {};
    throw BackendError("the reply from {} has nothing at {}. Check \"recordPath\".", origin,
                       inQuotes(recordPath_));
}

std::string Pager::doubtAbout(const HttpReply& reply, const JsonReply& json) const {
    if (!nextLink(reply.link).empty())
        return "its Link header leads to another page";
    if (!nextPath_.empty() && !jsonAt(json.root(), nextPath_))
        return "it has nothing at " + inQuotes(nextPath_);
    return "";
}

std::optional<QUrl> Pager::nextUrl(const HttpReply& reply, const JsonReply& json, size_t records) {
    if (counts()) {
        number_ += type_ == "page" ? 1 : static_cast<int64_t>(records);
        return records == 0 ? std::nullopt
                            : std::optional(withParameter(request_.url, parameter_, std::to_string(number_)));
    }
    const std::string next = type_ == "link"     ? nextLink(reply.link)
                             : nextPath_.empty() ? ""
                                                 : json.textAt(nextPath_);
    if (next.empty() || next == "false")
        return std::nullopt;
    return type_ == "cursor" ? withParameter(request_.url, parameter_, next)
                             : reply.url.resolved(urlFromEncoded(next));
}

void Pager::checkProgress(const Page& page, const QUrl& next, const std::string& origin) {
    visited_.insert(request_.url);
    if (visited_.contains(next))
        throw BackendError("page {} from {} leads back to an earlier page. Check \"paging\".", pagesRead_,
                           origin);
    if (counts()) {
        const size_t hash = std::hash<std::string_view>()(
            {page.records.front().text.begin(), page.records.back().text.end()});
        if (std::exchange(lastRecordsHash_, hash) == hash) {
            throw BackendError(
                "page {} from {} repeats the one before, so it seems to ignore the parameter {}. Check "
                "\"paging\".",
                pagesRead_, origin, inQuotes(parameter_));
        }
    }
    // Counting needs one more request, whose page is empty, to find the end.
    if (mostPages_ > 0 && pagesRead_ >= mostPages_ + (counts() ? 1 : 0))
        throw BackendError("{} has more than {} pages. Ask for less, or raise \"paging.maxPages\".", origin,
                           mostPages_);
}

std::future<std::vector<Batch>> fetchPages(const Service& service, std::vector<Pager> pagers,
                                           std::function<Batch(const Page&)> rowsOf,
                                           std::stop_token unwanted) {
    const auto fetch = std::make_shared<PagedFetch>();
    fetch->client = &service.client();
    fetch->pagers = std::move(pagers);
    fetch->rowsOf = std::move(rowsOf);
    fetch->unwanted = std::move(unwanted);
    std::future<std::vector<Batch>> result = fetch->result.get_future();
    fetch->askNext();
    return result;
}

}
