#include "connections/http/module/pager.h"

#include "connections/http/module/reply_errors.h"
#include "connections/http/module/urls.h"
#include "runtime/flow/settings.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <QRegularExpression>

#include <span>

namespace rowflow {
namespace {

constexpr int64_t usualMostPages = 100'000;
constexpr int mostEmptyPagesUnasked = 10;
constexpr std::string_view inBody = "body.";

void setAtPath(Json& object, std::string_view path, const Json& value) {
    const size_t dot = path.find('.');
    Json member = dot == std::string_view::npos ? value : object[path.substr(0, dot)];
    if (dot != std::string_view::npos)
        setAtPath(member, path.substr(dot + 1), value);
    if (!object.isObject() && !object.isNull())
        throw SettingError("paging.parameter", "it must lead through the objects of \"body\".");
    object.set(path.substr(0, dot), std::move(member));
}

/// Whether one is a slip of the other: the same name in another place or spelling, or nearly the same
/// letters.
bool isSlipOf(std::string_view path, std::string_view other) {
    const std::string a = wordOf(path.substr(path.rfind('.') + 1));
    const std::string b = wordOf(other.substr(other.rfind('.') + 1));
    const auto sameStart = std::ranges::mismatch(a, b).in1 - a.begin();
    const auto sameEnd = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
    const auto longest = std::max(std::ssize(a), std::ssize(b));
    return a == b || sameStart + sameEnd >= longest - (longest > 5 ? 2 : 1);
}

void keepSmaller(std::optional<PagingSigns::Sign<int64_t>>& known,
                 const std::optional<PagingSigns::Sign<int64_t>>& found) {
    if (found && (!known || found->value < known->value))
        known = found;
}

}

void PagingDoubts::add(Kind kind, const std::string& sentence) {
    const std::lock_guard lock(mutex_);
    sentences_.try_emplace(kind, sentence);
}

std::vector<std::string> PagingDoubts::sentences() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> all;
    all.reserve(sentences_.size());
    for (const auto& entry : sentences_)
        all.push_back(entry.second);
    return all;
}

Pager::Pager(HttpRequest first, std::shared_ptr<const ReplyLayout> layout)
    : request_(std::move(first)), layout_(std::move(layout)), type_(layout_->paging["type"].text()),
      nextPath_(layout_->paging["nextPath"].text()), parameter_(layout_->paging["parameter"].text()),
      number_(layout_->paging["start"].toInt()),
      triesPageZero_(type_ == "page" && layout_->paging["start"].isNull()),
      firstAcceptsNotFound_(request_.acceptsNotFound) {
    if (parameter_.empty())
        parameter_ = type_;
    if (parameter_.starts_with(inBody) && request_.method == "GET")
        throw SettingError("paging.parameter", "a GET has no body. Set \"method\" to \"POST\".");
    if (triesPageZero_ && (layout_->lacksPageZero || request_.repetition == Repetition::Harmful)) {
        triesPageZero_ = false;
        number_ = 1;
    }
    request_.acceptsRefusal = request_.acceptsServerError = triesPageZero_;
    if (counts())
        setParameter(std::to_string(number_));
}

std::vector<std::string> Pager::warnings() const {
    std::vector<std::string> all = layout_->doubts.sentences();
    if (!warning_.empty())
        all.push_back(warning_);
    return all;
}

Page Pager::readNext(const Service& service, const RunContext* run) {
    const HttpRequest asked = request_;
    const HttpReply reply = run ? service.ask(asked, *run) : service.askOnce(asked);
    try {
        return read(reply);
    } catch (const BackendError&) {
        service.forget(asked);
        throw;
    }
}

Page Pager::read(const HttpReply& reply) {
    Page page = advance(reply);
    if (!layout_->errorsAreData && !layout_->keyFields.empty())
        sortOutFailedItems(page.records, layout_->keyFields, layout_->fields, reply);
    return page;
}

Page Pager::advance(const HttpReply& reply) {
    origin_ = originOf(reply.url);
    if (triesPageZero_ && number_ == 0)
        return readPageZero(reply);
    ++pagesRead_;
    isDone_ = true;
    PagingSigns signs;
    std::optional<std::string> atNextPath;
    Page page = readPage(reply, signs, atNextPath);
    const bool hasRecords = !page.records.empty();
    if (type_ == "none" || (hasRecords && layout_->firstIsEnough))
        return page;
    if (signs.gap)
        throw BackendError("{} gave only a part of the records, as its {} says. Try again, or ask for less. "
                           "To take what comes, set \"paging\" to \"none\".",
                           origin_, inQuotes(*signs.gap));
    if (reply.status == 404) {
        if (type_.empty() && pagesRead_ > 1)
            failOnMore("its link to the next page leads to status 404");
        signs.hasMore = promised_.hasMore;
    }
    if (hasRecords || pagesRead_ == 1) {
        keepSmaller(promised_.records, signs.records);
        keepSmaller(promised_.pages, signs.pages);
    }
    promised_.hasMore = signs.hasMore;
    const bool isRepeat = hasRecords && triesPageZero_ && repeatsPageZero(page);
    const auto surplus = static_cast<ptrdiff_t>(isRepeat ? page.records.size() : checkShift(page, signs));
    recordsRead_ += std::ssize(page.records) - surplus;
    emptyPages_ = hasRecords ? 0 : emptyPages_ + 1;

    std::string next = atNextPath.value_or("");
    if (counts()) {
        number_ += type_ == "page" ? 1 : std::ssize(page.records);
        next = hasRecords ? std::to_string(number_) : "";
    } else if (type_ == "link") {
        next = nextLink(reply.header("link"));
    } else if (type_.empty() && signs.link && (!signs.hasMore || signs.hasMore->value) &&
               layout_->followsLinks && request_.method == "GET" && emptyPages_ < mostEmptyPagesUnasked &&
               originOf(reply.url.resolved(urlFromEncoded(signs.link->value))) == origin_) {
        next = signs.link->value;
    }
    if (next.empty() || next == "false")
        checkEnd(signs, hasRecords, atNextPath.has_value());
    else
        moveOn(reply, page, next);
    page.records.erase(page.records.begin(), page.records.begin() + surplus);
    return page;
}

void Pager::checkWhole(const HttpReply& reply) {
    if (JsonReply::ifJson(reply)) {
        read(reply);
    } else if (type_ != "none") {
        origin_ = originOf(reply.url);
        PagingSigns signs;
        signs.readHeaders(reply);
        promised_.pages = signs.pages;
        pagesRead_ = 1;
        checkEnd(signs, true, false);
    }
}

/// `next` gets what is at `nextPath`.
Page Pager::readPage(const HttpReply& reply, PagingSigns& signs, std::optional<std::string>& next) {
    if (reply.status == 404 || reply.status == 204)
        return {};
    if (reply.status == 202 && request_.method == "GET")
        throw BackendError("{} answered with status 202, so it has no records yet. Try again later.",
                           origin_);
    const JsonReply json(reply);
    const std::string& recordPath = layout_->recordPath;
    const std::optional<JsonToken> found = jsonAt(json.root(), recordPath);
    Page page{json.text(), found && !isEmptyJson(*found) ? jsonItems(*found) : std::vector<JsonToken>()};
    if (!layout_->errorsAreData && page.records.size() == 1 &&
        isNoticeOfAbsence(page.records.front(), layout_->fields))
        page.records.clear();
    const bool isList = page.records.empty() || (found && found->text.starts_with('['));
    std::vector<ReplyObject> envelope = envelopeOf(json.root(), recordPath);
    // The only item of a list is doubted where it has none of the wanted fields.
    const auto isThere = [&](const std::string& field) {
        return jsonAt(page.records.front(), field).has_value();
    };
    const bool mayBeError = !isList || (page.records.size() == 1 && !layout_->fields.empty() &&
                                        std::ranges::none_of(layout_->fields, isThere));
    if (!layout_->errorsAreData &&
        (reportsError(envelope, !page.records.empty()) ||
         (mayBeError && isErrorInsteadOfRecord(page.records.front(), layout_->fields))))
        throwReportedError(reply);
    if (!found && json.root().kind != JsonNull &&
        !(json.root().text.starts_with('[') && isEmptyJson(json.root()))) {
        const std::string reason = reasonIn(reply);
        throw BackendError("the reply from {} has nothing at {}{}. Check \"recordPath\".", origin_,
                           inQuotes(recordPath), reason.empty() ? "" : " (" + reason + ")");
    }

    if (const std::optional<JsonToken> value =
            nextPath_.empty() ? std::nullopt : jsonAt(json.root(), nextPath_))
        next = jsonText(*value);
    if (type_ == "none")
        return page;
    if (!isList) {
        readSignsAround(page.records.front(), envelope, reply, signs);
        return page;
    }
    signs.readHeaders(reply);
    for (const ReplyObject& object : envelope)
        signs.read(object, object.hasId());
    return page;
}

/// For a reply with one record in place of a list. It is a part of something only if it holds a list.
void Pager::readSignsAround(const JsonToken& record, std::vector<ReplyObject>& envelope,
                            const HttpReply& reply, PagingSigns& signs) {
    const std::vector<std::string>& fields = layout_->fields;
    for (const ReplyObject& object : envelope)
        signs.read(object, true);
    const size_t outer = envelope.size();
    std::optional<int64_t> longest;
    const auto isList = [&](const std::optional<JsonToken>& value) {
        if (!value || !value->text.starts_with('['))
            return false;
        longest = std::max(longest.value_or(0), std::ssize(jsonItems(*value)));
        return true;
    };
    for (const std::string& field : fields) {
        if (isList(jsonAt(record, field)))
            std::ranges::move(envelopeOf(record, field), std::back_inserter(envelope));
    }
    if (fields.empty()) {
        for (const ReplyObject::Member& member : envelope.emplace_back(record, layout_->recordPath).members)
            isList(member.value);
    }
    if (longest || fields.empty())
        signs.readHeaders(reply);
    for (const ReplyObject& object : std::span(envelope).subspan(outer)) {
        if (longest || !type_.empty())
            signs.read(object, true);
    }
    // The pages of a record's list cannot be counted as records.
    if (!longest || !type_.empty() || (signs.records && signs.records->value <= *longest) ||
        std::ranges::any_of(envelope, &ReplyObject::hasId))
        signs.records.reset();
    else
        recordsRead_ += *longest - 1;
    // Each page would be a match of its own.
    if (const auto link = signs.link; link && type_.empty() && !fields.empty()) {
        signs.cursor = {true, link->place, link->isHeader};
        signs.link.reset();
    }
}

/// An API that counts from 1 refuses page 0, or gives nothing, or gives page 1.
Page Pager::readPageZero(const HttpReply& reply) {
    Page page;
    PagingSigns signs;
    std::optional<std::string> unused;
    if (reply.status / 100 == 2) {
        try {
            page = readPage(reply, signs, unused);
        } catch (const BackendError&) {
            // Unless it is about the page's number, it may hide records.
            if (lowerAscii(reasonIn(reply)).find("page") == std::string::npos)
                throw;
        }
    }
    // It may say that it gave another page instead.
    if (signs.pageNumber.value_or(0) > 1)
        page = {};
    if (!page.records.empty()) {
        pageZero_.emplace(page.records);
        pagesRead_ = 1;
        checkShift(page, signs);
        recordsRead_ = std::ssize(page.records);
        promised_ = std::move(signs);
        isDone_ = layout_->firstIsEnough;
    }
    number_ = 1;
    setParameter("1");
    request_.acceptsRefusal = request_.acceptsServerError = false;
    request_.acceptsNotFound = firstAcceptsNotFound_ || pageZero_;
    return page;
}

/// For a page that has records.
bool Pager::repeatsPageZero(const Page& page) {
    using enum PageZero::Likeness;
    const PageZero::Likeness likeness = pageZero_ ? pageZero_->compare(page.records) : Other;
    if (number_ == 1 && (!pageZero_ || likeness == Same)) {
        layout_->lacksPageZero = true;
        triesPageZero_ = false;
        pagesRead_ = 1;
        return likeness == Same;
    }
    if (likeness == Same || (likeness == Similar && number_ == 1))
        throw BackendError(
            "page {} from {} repeats records of page 0, so it is unclear where its pages start. Set "
            "\"paging.start\" to 0 or 1.",
            number_, origin_);
    return false;
}

/// Whether the page was asked for by its place in the list, which a deletion before it changes.
bool Pager::goesByPosition() const {
    static const QRegularExpression position(
        R"((^|&)(\$|%24|_)?(page(\W|_|%5B)?)?(p|page|number|num|no|index|offset|skip|start|start_?(at|index))(\]|%5D)?=\d+(&|$))",
        QRegularExpression::CaseInsensitiveOption);
    return counts() || position.match(request_.url.query()).hasMatch();
}

/// Looks for signs that the list has moved under its pages. Gives how many records to drop from the start.
size_t Pager::checkShift(const Page& page, const PagingSigns& signs) {
    if (page.records.empty() || layout_->onShift == ReplyLayout::OnShift::Impossible)
        return 0;
    checkShrinking(signs);
    const auto [surplus, isDoubtful] =
        repeated_.see(page.records, signs.records && lastTotal_ ? signs.records->value - *lastTotal_ : 0);
    if (isDoubtful) {
        layout_->doubts.add(
            surplus > 0 ? PagingDoubts::Kind::LeftOut : PagingDoubts::Kind::Repeated,
            fmt::format("page {} from {} {}. If the list has no fixed order, others may be missing: ask for "
                        "it in the order of its ids.{}",
                        pagesRead_, origin_,
                        surplus > 0 ? fmt::format("repeats {} of the page before, which came out only once",
                                                  countOf(static_cast<int64_t>(surplus), "record"))
                                    : "seems to repeat earlier records, which came out twice",
                        type_ == "offset" && pagesRead_ == 2 && layout_->paging["start"].isNull()
                            ? " If its offsets count from 1, set \"paging.start\" to 1."
                            : ""));
    }
    // A count that promises nothing more may be that of the page alone.
    const int64_t read = recordsRead_ + static_cast<int64_t>(page.records.size() - surplus);
    lastTotal_ =
        signs.records && signs.records->value >= read && signs.records->value > std::ssize(page.records)
            ? std::optional(signs.records->value)
            : std::nullopt;
    lastPageCount_ = signs.pages ? std::optional(signs.pages->value) : std::nullopt;
    return surplus;
}

void Pager::checkShrinking(const PagingSigns& signs) const {
    const std::optional<PagingSigns::Sign<int64_t>>& total = lastTotal_ ? signs.records : signs.pages;
    const std::optional<int64_t> before = lastTotal_ ? lastTotal_ : lastPageCount_;
    // Some APIs count only for the first page, and give 0 or -1 after it.
    if (!total || !before || total->value >= *before || total->value <= 0 ||
        layout_->paging["ignoreTotal"].isTrue() || !goesByPosition())
        return;
    std::string sentence = fmt::format(
        "{} from {} fell from {} to {} at page {}, so records may have moved to a page that was already "
        "read, and be missing. Run the flow again, or page by a cursor. For a mere estimate, set "
        "\"paging.ignoreTotal\".",
        total->shownPlace(), origin_, *before, total->value, pagesRead_);
    if (layout_->onShift == ReplyLayout::OnShift::Fail)
        throw BackendError("{}", sentence);
    layout_->doubts.add(PagingDoubts::Kind::Lost, sentence);
}

void Pager::setParameter(const std::string& value) {
    if (!parameter_.starts_with(inBody)) {
        request_.url = withParameter(request_.url, parameter_, value);
        return;
    }
    Json body = request_.body.empty() ? Json() : Json::parse(request_.body);
    setAtPath(body, std::string_view(parameter_).substr(inBody.size()),
              counts() ? Json::number(value) : Json(value));
    request_.body = body.compact();
}

void Pager::moveOn(const HttpReply& reply, const Page& page, const std::string& next) {
    const std::pair last(request_.url, request_.body);
    // A query that had to travel in a wrapper continues at a plain address.
    if (request_.unwrap)
        request_ = {};
    if (counts() || type_ == "cursor")
        setParameter(next);
    else
        request_.url = reply.url.resolved(urlFromEncoded(next));
    const std::pair following(request_.url, request_.body);
    // Some services end by giving the last cursor again, with nothing behind it.
    if (page.records.empty() && following == last)
        return checkTotals();
    visited_.insert(last);
    if (visited_.contains(following))
        throw BackendError("page {} from {} leads back to an earlier page. Check \"paging\".", pagesRead_,
                           origin_);
    if (counts() &&
        std::exchange(lastRecordsHash_, hashOfRecords(page.records)) == hashOfRecords(page.records)) {
        throw BackendError(
            "page {} from {} repeats the one before, so it seems to ignore the parameter {}. Check "
            "\"paging\".",
            pagesRead_, origin_, inQuotes(parameter_));
    }
    // Counting needs one more request, whose page is empty, to find the end.
    const Json& given = layout_->paging["maxPages"];
    const int64_t mostPages = given.isNull() ? usualMostPages : given.toInt();
    if (pagesRead_ - (counts() ? 1 : 0) >= mostPages)
        throw BackendError("{} has more than {} pages. Ask for less, or raise \"paging.maxPages\".", origin_,
                           mostPages);
    // Only counted pages can run past the end. Elsewhere a missing page is lost records.
    request_.acceptsNotFound = type_ == "page" || type_.empty();
    isDone_ = false;
}

void Pager::checkEnd(const PagingSigns& signs, bool hasRecords, bool hasNextPath) {
    if (signs.hasMore && !signs.hasMore->value)
        return;
    // Once `paging` has led to a second page, it is trusted to know the last.
    const bool isUnproven = type_.empty() || (pagesRead_ == 1 && !counts());
    if (isUnproven && signs.link) {
        Json advice = "link";
        if (!signs.link->isHeader)
            advice = Json::object({{"type", "url"}, {"nextPath", signs.link->place}});
        failOnMore(signs.link->shownPlace() + " leads to another page", advice.spaced());
    }
    // A cursor such as `_scroll_id` comes with the last page too. A bare `count` may be that of one page.
    bool hasAll = false;
    if (signs.records && signs.records->value == recordsRead_)
        hasAll = lowerAscii(signs.records->place).find("total") != std::string::npos;
    if (isUnproven && signs.cursor &&
        (signs.cursor->value || signs.hasMore || (hasRecords && !hasNextPath && !hasAll))) {
        std::string advice;
        if (!signs.cursor->isHeader)
            advice = Json::object({{"type", "cursor"}, {"nextPath", signs.cursor->place}}).spaced() +
                     " with the API's \"parameter\"";
        failOnMore(signs.cursor->shownPlace() + " leads to another page", advice);
    }
    if (signs.hasMore)
        failOnMore(signs.hasMore->shownPlace() + " says that there are more");
    checkTotals();
    if (type_.empty() && pagesRead_ == 1 && signs.isPart && !signs.records)
        failOnMore("its status 206 says that there are more");
    if (isUnproven && hasRecords && !nextPath_.empty() && !hasNextPath)
        checkNextPath(signs);
}

/// Many APIs leave it out of their last page, which may be the only one.
void Pager::checkNextPath(const PagingSigns& signs) {
    for (const std::string& path : signs.paths) {
        if (isSlipOf(nextPath_, path))
            throw BackendError("the reply from {} has nothing at {}, but has {}. Check \"paging.nextPath\".",
                               origin_, inQuotes(nextPath_), inQuotes(path));
    }
    if (!PagingSigns::isUsualName(nextPath_))
        warning_ = fmt::format(
            "only one page was read from {}, and it has nothing at {}. Check \"paging.nextPath\".", origin_,
            inQuotes(nextPath_));
}

void Pager::checkTotals() const {
    const int64_t start = layout_->paging["start"].toInt();
    if (layout_->paging["ignoreTotal"].isTrue() || (type_ == "page" && start > 1))
        return;
    const auto check = [this](const std::optional<PagingSigns::Sign<int64_t>>& total, int64_t read,
                              const char* unit) {
        if (total && total->value > read)
            failOnMore(
                fmt::format("{} counts {}, and {} came{}", total->shownPlace(), countOf(total->value, unit),
                            read, type_.empty() ? "" : " (for a mere estimate, set \"paging.ignoreTotal\")"));
    };
    check(promised_.records, recordsRead_ + (type_ == "offset" ? start : 0), "record");
    check(promised_.pages, pagesRead_, "page");
}

void Pager::failOnMore(const std::string& evidence, const std::string& advice) const {
    throw BackendError("{} gave only {}: {}. Set \"paging\" to {}, or to \"none\" to leave the rest.",
                       origin_, pagesRead_ > 1 ? "a part of the records" : "the first page", evidence,
                       advice.empty() ? "the API's way of paging" : advice);
}

}
