#include "connections/http/module/paging_signs.h"

#include "runtime/text/utf8.h"

#include <QRegularExpression>

namespace rowflow {
namespace {

using Member = ReplyObject::Member;

bool endsWithOneOf(std::string_view word, std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) { return word.ends_with(ending); });
}

/// Not such as `nextBillingDate`.
bool namesNextPage(const Member& member) {
    const std::string& word = member.word;
    return word.ends_with("odatanextlink") ||
           (word.starts_with("next") &&
            (word.starts_with("nextpage") || endsWithOneOf(word, {"cursor", "token", "offset", "marker"})) &&
            !member.is({"nextsynctoken", "nextpagesize"})) ||
           member.is({"nextrecordsurl", "nextresults", "nextbatch", "nextstart", "nextstartindex",
                      "continuation", "continuationtoken", "lastevaluatedkey", "skiptoken",
                      "paginationtoken"});
}

bool namesNextOfAnything(const Member& member) {
    return member.is({"next", "nextlink", "nexturl", "nexturi", "nexthref", "nextkey", "continue"});
}

bool namesSomeCursor(const Member& member) {
    return member.is({"cursor", "after", "endcursor", "aftercursor", "pagetoken", "marker", "scrollid",
                      "scrolltoken", "searchafter", "startingafter", "nextcursormark", "resumptiontoken",
                      "pagingstate", "pagestate", "pagingtoken", "pagecursor"}) ||
           (member.word == "bookmark" && member.value.kind == JsonString) ||
           (member.word == "offset" && member.value.kind == JsonString && !member.count());
}

/// Such as `recordsTotal`, `total_row_count` or `numResults`.
bool namesTotal(const Member& member) {
    static const QRegularExpression total(
        "^(total|num|nb?|number)(number)?(of)?(record|result|item|row|entry|"
        "entrie|hit|doc|document|object|matche)s?"
        "(count|found)?$|^(record|result|item|row|hit)s?total$|^(record|"
        "result|hit)s?count$|^total(num|number|found)$");
    return total.match(QString::fromStdString(member.word)).hasMatch();
}

bool isAboutPages(const Member& member) {
    return member.is({"paging", "pagination", "pageinfo", "paginginfo", "paginationinfo", "pagingmetadata",
                      "pagemetadata", "pager", "cursors"});
}

bool mayHoldSigns(const Member& member) {
    return member.is({"meta", "metadata", "responsemetadata", "searchmetadata", "links", "page", "pages",
                      "cursor", "info", "resultinfo", "additionaldata", "view", "resultset", "summary",
                      "header", "results"});
}

bool isAddress(std::string_view text) {
    return text.starts_with("http://") || text.starts_with("https://") || text.starts_with('/') ||
           text.starts_with('?');
}

/// Whether it leads to another page of a list, and not to another record.
bool hasPagingParameter(const std::string& address) {
    static const QRegularExpression parameter(
        R"([?&][^=&]*(page|offset|cursor|skip|start|after|token|marker)[^=&]*=)",
        QRegularExpression::CaseInsensitiveOption);
    return parameter.match(QString::fromStdString(address)).hasMatch();
}

void keepLarger(std::optional<PagingSigns::Sign<int64_t>>& known, PagingSigns::Sign<int64_t> found) {
    if (!known || known->value < found.value)
        known = std::move(found);
}

}

std::string nextLink(std::string_view header) {
    if (header.empty())
        return "";
    // Commas and semicolons may stand inside the angle brackets and inside quoted values.
    static const QRegularExpression link(R"re(<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^",])*))re");
    static const QRegularExpression parameter(
        R"re(;\s*([^\s=;]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*)))re");
    for (const QRegularExpressionMatch& found : link.globalMatch(QString::fromUtf8(header))) {
        for (const QRegularExpressionMatch& pair : parameter.globalMatch(found.captured(2).toLower())) {
            if (pair.captured(1) == "rel" &&
                (pair.captured(2) + pair.captured(3)).split(' ').contains("next"))
                return found.captured(1).toStdString();
        }
    }
    return "";
}

template <class Value>
std::string PagingSigns::Sign<Value>::shownPlace() const {
    return isHeader ? fmt::format("its {} header", place) : inQuotes(place);
}

template struct PagingSigns::Sign<std::string>;
template struct PagingSigns::Sign<bool>;
template struct PagingSigns::Sign<int64_t>;

bool PagingSigns::isUsualName(std::string_view path) {
    const Member member{"", wordOf(path.substr(path.rfind('.') + 1)), {"\"x\"", JsonString, false}};
    return namesNextPage(member) || namesNextOfAnything(member) || namesSomeCursor(member);
}

void PagingSigns::readHeaders(const HttpReply& reply) {
    if (std::string address = nextLink(reply.header("link")); !address.empty())
        link = {std::move(address), "Link", true};
    isPart = reply.status == 206;
    for (const auto& [name, value] : reply.headers) {
        if (value.starts_with('{') && name.find("pag") != std::string::npos) {
            readJsonHeader(name, value);
            continue;
        }
        // Content-Range is like 0-24/3573.
        const Member header{
            name, wordOf(name), {std::string_view(value).substr(value.rfind('/') + 1), JsonInt, false}};
        const std::optional<int64_t> count = header.count();
        if (count && (endsWithOneOf(header.word, {"totalpages", "pagecount"})))
            keepLarger(pages, {*count, name, true});
        else if (count &&
                 (header.is({"xtotal", "total", "xwptotal"}) ||
                  endsWithOneOf(header.word, {"totalcount", "totalrecords", "totalresults", "totalitems",
                                              "totalentries", "totalelements", "totalrows", "recordstotal",
                                              "paginationtotal", "paginationitemcount"}) ||
                  (header.word == "contentrange" && !value.starts_with("bytes"))))
            keepLarger(records, {*count, name, true});
        else if (!header.isBlank() &&
                 endsWithOneOf(header.word, {"nextpage", "nextcursor", "nextpagetoken", "continuation",
                                             "continuationtoken", "nextrange", "nexttoken", "nextoffset",
                                             "nextmarker", "sforcelocator"}))
            cursor = {true, name, true};
        else if (!header.isBlank() && !cursor &&
                 endsWithOneOf(header.word, {"cbafter", "cursor", "scrollid"}))
            cursor = {false, name, true};
        else if (const std::optional<bool> more = header.truth();
                 more && endsWithOneOf(header.word, {"hasmore", "hasnext", "hasnextpage", "hasmorepages"}))
            hasMore = {*more, name, true};
    }
}

/// As in X-Pagination: {"TotalCount": 6, "HasNext": true}.
void PagingSigns::readJsonHeader(const std::string& name, const std::string& value) {
    HttpReply asBody;
    asBody.body = value;
    const std::optional<JsonReply> json = JsonReply::ifJson(asBody);
    if (!json)
        return;
    PagingSigns inner;
    inner.read(ReplyObject(json->root()), false);
    if (inner.link || inner.cursor)
        cursor = {inner.link || inner.cursor->value, name, true};
    if (inner.hasMore)
        hasMore = {inner.hasMore->value, name, true};
    if (inner.records)
        keepLarger(records, {inner.records->value, name, true});
    if (inner.pages)
        keepLarger(pages, {inner.pages->value, name, true});
}

void PagingSigns::read(const ReplyObject& object, bool isRecord) {
    isRecord = isRecord && !object.find({"perpage", "pagesize", "currentpage", "startat", "maxresults"}) &&
               !(object.find({"offset", "page"}) && object.find({"limit"}));
    for (const Member& member : object.members) {
        if (member.isBlank() && member.value.kind != JsonBool && !member.count() && !member.truth())
            continue;
        if (member.value.kind != JsonNested) {
            paths.push_back(object.pathOf(member));
            readFlag(object, member, isRecord);
        }
        if (!isRecord)
            readGap(object, member);
        readCount(object, member, isRecord);
        readNext(object, member, isRecord);
        if (member.is({"links", "link"}) && member.value.text.starts_with('['))
            readLinks(object, member, isRecord);
        else if (isAboutPages(member) || mayHoldSigns(member))
            read(ReplyObject(member.value, object.pathOf(member)), isRecord && !isAboutPages(member));
    }
}

void PagingSigns::readNext(const ReplyObject& object, const Member& member, bool isRecord) {
    const bool isCertain = namesNextPage(member);
    const bool isNext = isCertain || namesNextOfAnything(member);
    if ((!isNext && !namesSomeCursor(member)) || member.isBlank() || member.count().value_or(0) < 0)
        return;
    std::string place = object.pathOf(member);
    std::string text = member.value.kind == JsonString ? jsonText(member.value) : "";
    if (member.value.kind == JsonNested) {
        const ReplyObject inner(member.value, place);
        if (!isNext || (!inner.members.empty() && std::ranges::all_of(inner.members, &Member::isBlank)))
            return;
        if (const Member* address = inner.find({"href", "url", "uri", "link"})) {
            place = inner.pathOf(*address);
            text = jsonText(address->value);
        }
    }
    if (isRecord && !isCertain && !hasPagingParameter(text))
        return;
    const bool isLink = isNext && !endsWithOneOf(member.word, {"cursor", "token", "marker", "key"}) &&
                        (isAddress(text) || hasPagingParameter(text));
    if (isLink && !link)
        link = {std::move(text), std::move(place)};
    else if (!isLink && !(cursor && cursor->value))
        cursor = {isNext, std::move(place)};
}

/// As in [{"rel": "next", "href": "…"}].
void PagingSigns::readLinks(const ReplyObject& object, const Member& member, bool isRecord) {
    size_t index = 0;
    for (const JsonToken& item : jsonItems(member.value)) {
        const ReplyObject entry(item, fmt::format("{}.{}", object.pathOf(member), index++));
        const Member* relation = entry.find({"rel", "relation"});
        const Member* address = entry.find({"href", "url", "uri"});
        if (link || !relation || !address || address->isBlank() || wordOf(relation->value.text) != "next")
            continue;
        if (std::string text = jsonText(address->value); !isRecord || hasPagingParameter(text))
            link = {std::move(text), entry.pathOf(*address)};
    }
}

void PagingSigns::readFlag(const ReplyObject& object, const Member& member, bool isRecord) {
    const std::optional<bool> truth = member.truth();
    if (!truth)
        return;
    const bool isBool = member.value.kind == JsonBool;
    std::optional<bool> more;
    if (member.word.starts_with("hasmore") ||
        member.is({"hasnext", "hasnextpage", "moreresult", "moreresults", "moreitems", "morerecords",
                   "moreavailable", "moreitemsincollection", "moredata"}) ||
        (!isRecord && isBool && member.word == "more"))
        more = *truth;
    else if (member.is({"islastpage", "endofstream"}) ||
             (isBool && (member.word == "lastpage" || (!isRecord && member.is({"done", "islast", "last"})))))
        more = !*truth;
    else if (*truth && (member.is({"incompleteresults", "exceededtransferlimit"}) ||
                        (!isRecord && member.is({"truncated", "istruncated"}))))
        more = true;
    if (more && !(hasMore && hasMore->value))
        hasMore = {*more, object.pathOf(member)};
}

void PagingSigns::readGap(const ReplyObject& object, const Member& member) {
    if (member.is(
            {"timedout", "terminatedearly", "partial", "ispartial", "partialresult", "partialresults"}) &&
        member.truth() == true)
        gap = object.pathOf(member);
    if (!member.is({"shards"}))
        return;
    const ReplyObject shards(member.value, object.pathOf(member));
    if (const Member* failed = shards.find({"failed"}); failed && failed->count() > 0)
        gap = shards.pathOf(*failed);
}

void PagingSigns::readCount(const ReplyObject& object, const Member& member, bool isRecord) {
    std::optional<int64_t> count = member.count();
    // As in {"total": {"value": 250, "relation": "eq"}}.
    if (member.word == "total" && member.value.kind == JsonNested) {
        const ReplyObject inner(member.value);
        if (const Member* value = inner.find({"value"}); value && inner.find({"relation"}))
            count = value->count();
    }
    // Beside `recordsFiltered`, a total also counts the records that were not asked for.
    const Member* filtered = count ? object.find({"recordsfiltered", "itotaldisplayrecords"}) : nullptr;
    if (!count || (filtered && filtered != &member))
        return;
    if (filtered ||
        member.is({"totalcount", "totalresults", "totalresultcount", "totalitems", "totalrecords",
                   "totalelements", "totalentries", "totalhits", "totalrows", "numfound", "nbhits",
                   "odatacount", "numbermatched"}) ||
        (!isRecord && (member.is({"total", "count", "totalsize"}) || namesTotal(member)) &&
         !object.find({"currency", "subtotal", "tax", "name", "title"})))
        keepLarger(records, {*count, object.pathOf(member)});
    else if (!isRecord && member.is({"totalpages", "pagecount", "numpages", "nbpages", "pagestotal",
                                     "totalpage", "totalpagecount", "numberofpages", "pages", "lastpage"}))
        keepLarger(pages, {*count, object.pathOf(member)});
    else if (!isRecord && member.is({"page", "currentpage", "pagenumber"}))
        pageNumber = count;
}

}
