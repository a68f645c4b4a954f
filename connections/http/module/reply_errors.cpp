#include "connections/http/module/reply_errors.h"

#include "connections/http/module/credentials.h"
#include "connections/http/module/urls.h"
#include "runtime/text/byte_order_mark.h"
#include "runtime/text/utf8.h"

#include <QRegularExpression>

#include <set>

namespace rowflow {
namespace {

using Member = ReplyObject::Member;

bool isSuccessFlag(const Member& member) {
    return member.is({"ok", "success", "issuccess", "succeeded", "successful"});
}

bool isStatus(const Member& member) {
    return member.is({"status", "stat", "statuscode", "httpstatus", "responsecode", "code", "cod", "result"});
}

bool isError(const Member& member) {
    return member.is({"error",        "errors",        "err",
                      "errormessage", "errormessages", "errormsg",
                      "errorcode",    "errcode",       "errordescription",
                      "odataerror",   "haserror",      "haserrors",
                      "iserror",      "fault",         "exception",
                      "errortype",    "errorname",     "errortext",
                      "errorreason",  "errordetail",   "errordetails"});
}

bool isExplanation(const Member& member) {
    return isError(member) || member.is({"message", "messages", "msg", "errmsg", "detail", "details",
                                         "reason", "description", "statusmessage", "faultstring", "info"});
}

/// Whether it is something that no report of an error has.
bool isData(const Member& member) {
    if (member.value.kind == JsonNull || isEmptyJson(member.value))
        return false;
    if (isSuccessFlag(member))
        return !member.truth();
    if (member.is({"data", "result", "results", "response", "payload"}))
        return member.value.kind != JsonNested && !member.isBlank() && wordOf(member.value.text) != "error";
    return !isStatus(member) && !isExplanation(member) &&
           !member.is({"requestid", "traceid", "correlationid", "timestamp", "documentationurl", "erroruri",
                       "meta", "responsemetadata", "extensions", "warning", "warnings", "jsonrpc",
                       "retryafter"});
}

bool saysAllIsWell(const Member& member) {
    if (member.isBlank())
        return true;
    if (member.value.kind == JsonNested) {
        const ReplyObject inner(member.value);
        const Member* code = inner.find({"code"});
        return code && code->value.kind != JsonNull && saysAllIsWell(*code) &&
               std::ranges::all_of(inner.members, [](const Member& part) {
                   return !isExplanation(part) || saysAllIsWell(part);
               });
    }
    const std::string word = wordOf(member.value.text);
    return word == "ok" || word == "none" || word == "success" || word == "noerror";
}

/// Whether the member, in an object that is no record, would say that the request failed.
bool isAlarm(const Member& member, const ReplyObject& object) {
    if (isSuccessFlag(member))
        return member.truth() == false;
    if (isError(member))
        return !saysAllIsWell(member) && !(member.word == "errors" && member.count());
    if (!isStatus(member) || member.value.kind == JsonNested)
        return false;
    if (const std::optional<int64_t> code = member.count())
        return *code >= 400 && *code < 600 &&
               (!member.is({"code", "result"}) || std::ranges::any_of(object.members, isExplanation));
    static const std::set<std::string> failures{
        "error",        "err",       "fail",          "failed",         "failure",        "nok",
        "unauthorized", "forbidden", "requestdenied", "invalidrequest", "overquerylimit", "overdailylimit",
        "unknownerror"};
    return failures.contains(wordOf(member.value.text));
}

std::vector<const Member*> alarmsIn(const ReplyObject& object) {
    std::vector<const Member*> alarms;
    for (const Member& member : object.members) {
        if ((isSuccessFlag(member) && member.truth() == true) ||
            (member.is({"errorcode", "errcode"}) && member.count() == 0))
            return {};
        if (isAlarm(member, object))
            alarms.push_back(&member);
    }
    return alarms;
}

bool deniesSuccess(const std::vector<const Member*>& alarms) {
    return std::ranges::any_of(alarms, [](const Member* alarm) { return isSuccessFlag(*alarm); });
}

/// A status is the likeliest of them to be about a record, and not about the request.
bool goesBeyondStatus(const std::vector<const Member*>& alarms) {
    return !std::ranges::all_of(alarms, [](const Member* alarm) { return isStatus(*alarm); });
}

/// Where an envelope keeps its status apart, as in {"meta": {"code": 401, "message": "…"}}.
bool isHead(const Member& member) {
    return member.is({"meta", "status", "header", "responsestatus"});
}

bool hasAlarmInHead(const ReplyObject& object) {
    return std::ranges::any_of(object.members, [](const Member& member) {
        return isHead(member) && !alarmsIn(ReplyObject(member.value)).empty();
    });
}

/// Whether it is a text in the words with which a service turns a request away.
bool tellsOfTrouble(const JsonToken& value) {
    static const QRegularExpression trouble(
        R"(rate.?limit|throttl|too many (requests|calls)|call frequency|slow down|(try again|retry) (later|in|after)|)"
        R"((quota|(request|daily|usage|api) limit)\b.*(exceed|reached|exhausted)|exceeded\b.*quota|)"
        R"((internal|server) error|(service|temporarily) unavailable|timed out|(under|for) maintenance|)"
        R"(unauthori[sz]ed|forbidden|access denied|bad credentials|(invalid|expired|missing) (api.?key|(access )?token)|)"
        R"((token|session) (has |is )?expired)",
        QRegularExpression::CaseInsensitiveOption);
    return value.kind == JsonString && trouble.match(QString::fromUtf8(value.text)).hasMatch();
}

bool isMessage(const Member& member) {
    return member.is({"message", "msg", "errmsg", "statusmessage"}) && member.value.kind == JsonString &&
           !saysAllIsWell(member);
}

/// Too weak a sign beside records, but not where they are missing. A 404 only says that there are none.
bool isComplaint(const Member& member) {
    if (const int64_t code = member.count().value_or(0); isStatus(member) && code != 0)
        return code >= 400 && code < 600 && code != 404 && member.word != "result";
    return (isExplanation(member) || isStatus(member) ||
            member.is({"note", "notice", "information", "warning"})) &&
           member.word != "description" && tellsOfTrouble(member.value);
}

/// Whether an object around no records gives a reason for that, itself or in its head.
bool complains(const ReplyObject& object) {
    const auto affirms = [](const Member& member) { return isSuccessFlag(member) && member.truth() == true; };
    return std::ranges::none_of(object.members, affirms) &&
           std::ranges::any_of(object.members, [](const Member& member) {
               return isComplaint(member) || (isHead(member) && complains(ReplyObject(member.value)));
           });
}

/// Whether it holds a message or a complaint, and no data.
bool isMereMessage(const ReplyObject& object, bool takesAnyMessage) {
    const auto isSign = [&](const Member& member) {
        return (takesAnyMessage && isMessage(member)) || (!member.count() && isComplaint(member));
    };
    return std::ranges::any_of(object.members, isSign) &&
           std::ranges::all_of(object.members,
                               [&](const Member& member) { return isSign(member) || !isData(member); });
}

bool saysNotFound(const ReplyObject& object) {
    static const QRegularExpression notFound(
        R"re(not.?found|no.?such|no (match|result|record|data)|(not|n't) exist|unknown.(id|key)|)re"
        R"re(^"?404"?$|"(code|status)":\s*"?404\b)re",
        QRegularExpression::CaseInsensitiveOption);
    return std::ranges::any_of(object.members, [](const Member& member) {
        return notFound.match(QString::fromUtf8(member.value.text)).hasMatch();
    });
}

[[noreturn]] void throwWithReason(const HttpReply& reply, const std::string& reason) {
    throw BackendError(
        "{} answered with status {}, but with an error{}. Check the request and \"auth\". If such "
        "replies are data, set \"errorsAreData\" on the connection.",
        originOf(reply.url), reply.status, reason.empty() ? "" : " (" + reason + ")");
}

void collectWords(const JsonToken& value, QStringList& words) {
    constexpr qsizetype mostWords = 4;
    if (value.kind == JsonString && words.size() < mostWords)
        words.append(QString::fromStdString(jsonStringContent(value.text)));
    if (value.text.starts_with('[')) {
        for (const JsonToken& item : jsonItems(value))
            collectWords(item, words);
    }
    const ReplyObject object(value);
    const bool explains = std::ranges::any_of(object.members, isExplanation);
    for (const Member& member : object.members) {
        // Without a known word it may be by field, as in {"email": ["is invalid"]}.
        if (!explains && member.value.text.starts_with("[\"") && words.size() < mostWords)
            words.append(QString::fromStdString(
                fmt::format("{} {}", member.name, jsonText(jsonItems(member.value).front()))));
        else if (isExplanation(member) || member.is({"title", "code"}) || isAlarm(member, object) ||
                 isComplaint(member) || (!explains && member.value.text.starts_with('{')))
            collectWords(member.value, words);
    }
}

std::string_view contentOf(const HttpReply& reply) {
    return trimAscii(withoutByteOrderMark(reply.body));
}

}

bool reportsError(const std::vector<ReplyObject>& envelope, bool hasRecords) {
    return std::ranges::any_of(envelope, [&](const ReplyObject& object) {
        const std::vector<const Member*> alarms = alarmsIn(object);
        // With an id it is a record itself, such as a failed job around its steps.
        if (object.hasId())
            return !hasRecords && goesBeyondStatus(alarms);
        const bool isAboutItsData = hasRecords && !goesBeyondStatus(alarms) &&
                                    std::ranges::any_of(object.members, isData) &&
                                    std::ranges::none_of(object.members, isExplanation);
        return (!alarms.empty() && !isAboutItsData) || hasAlarmInHead(object) ||
               (!hasRecords && complains(object));
    });
}

bool isErrorInsteadOfRecord(const JsonToken& record, const std::vector<std::string>& fields) {
    const ReplyObject object(record);
    const std::vector<const Member*> alarms = alarmsIn(object);
    const auto isThere = [&](const std::string& field) { return jsonAt(record, field).has_value(); };
    if (alarms.empty()) {
        return std::ranges::none_of(fields, isThere) &&
               (isMereMessage(object, !fields.empty()) || tellsOfTrouble(record));
    }
    const auto dataMembers = std::ranges::count_if(object.members, isData);
    if (fields.empty())
        return dataMembers == 0 || object.find({"jsonrpc"}) ||
               (deniesSuccess(alarms) && !object.hasId() &&
                std::ranges::any_of(object.members, isExplanation));
    const auto isWanted = [&](const Member* member) {
        return std::ranges::any_of(
            fields, [&](const std::string& field) { return pathStartsWith(field, member->name); });
    };
    if (std::ranges::any_of(alarms, isWanted) && (dataMembers > 0 || std::ranges::all_of(fields, isThere)))
        return false;
    for (const Member& member : object.members) {
        if (isData(member) && isWanted(&member))
            return false;
    }
    constexpr ptrdiff_t leastOfARecord = 3;
    return deniesSuccess(alarms) ||
           (object.hasId() ? dataMembers == 1 && goesBeyondStatus(alarms) : dataMembers < leastOfARecord);
}

bool isNoticeOfAbsence(const JsonToken& record, const std::vector<std::string>& fields) {
    const auto isThere = [&](const std::string& field) { return jsonAt(record, field).has_value(); };
    if (fields.empty() || std::ranges::any_of(fields, isThere))
        return false;
    const ReplyObject object(record);
    return alarmsIn(object).empty() && isMereMessage(object, true) && saysNotFound(object);
}

void sortOutFailedItems(std::vector<JsonToken>& items, const std::vector<std::string>& keyFields,
                        const std::vector<std::string>& fields, const HttpReply& reply) {
    std::erase_if(items, [&](const JsonToken& item) {
        const auto isFetched = [&](const std::string& field) {
            if (std::ranges::count(keyFields, field) > 0)
                return false;
            const std::optional<JsonToken> value = jsonAt(item, field);
            return value && value->kind != JsonNull;
        };
        if (std::ranges::any_of(fields, isFetched))
            return false;
        ReplyObject rest(item);
        std::erase_if(rest.members, [&](const Member& member) {
            return member.word == "id" || std::ranges::any_of(keyFields, [&](const std::string& field) {
                       return pathStartsWith(field, member.name);
                   });
        });
        const std::vector<const Member*> alarms = alarmsIn(rest);
        const bool hasFailed = alarms.empty() ? isMereMessage(rest, false)
                                              : std::ranges::none_of(rest.members, isData) &&
                                                    (goesBeyondStatus(alarms) || complains(rest) ||
                                                     std::ranges::any_of(rest.members, isMessage));
        if (!hasFailed)
            return false;
        if (saysNotFound(rest))
            return true;
        QStringList words;
        collectWords(item, words);
        throwWithReason(reply, shownWords(reply, words.join(": ").toStdString()));
    });
}

void throwReportedError(const HttpReply& reply) {
    throwWithReason(reply, reasonIn(reply));
}

void checkReceipt(const HttpReply& reply) {
    static const QRegularExpression webPage(R"(<(!doctype\s+html|html|head|body|form|script|meta)[\s>])",
                                            QRegularExpression::CaseInsensitiveOption);
    if (const std::string_view content = contentOf(reply);
        content.starts_with('<') && webPage.match(QString::fromUtf8(content.substr(0, 4096))).hasMatch()) {
        throw BackendError(
            "{} answered with a web page, which is no receipt. Check the path, and that no log-in "
            "page stands in the way. If it does take the message, set \"errorsAreData\" on the "
            "connection.",
            originOf(reply.url));
    }
    static const QRegularExpression plainError(
        R"(^(error\b|invalid|fail|unauthori[sz]ed)|^[\w ]*delivery failed)",
        QRegularExpression::CaseInsensitiveOption);
    if (plainError.match(QString::fromUtf8(contentOf(reply).substr(0, 100))).hasMatch())
        throwReportedError(reply);
    const std::optional<JsonReply> json = JsonReply::ifJson(reply);
    for (const JsonToken& item : json ? jsonItems(json->root()) : std::vector<JsonToken>()) {
        // A receipt with an id may repeat the message, whose own words tell of a failure.
        const ReplyObject object(item);
        const std::vector<const Member*> alarms = alarmsIn(object);
        if (goesBeyondStatus(alarms) || (!object.hasId() && (!alarms.empty() || hasAlarmInHead(object))))
            throwReportedError(reply);
    }
}

std::string reasonIn(const HttpReply& reply) {
    if (const std::optional<JsonReply> json = JsonReply::ifJson(reply)) {
        QStringList words;
        collectWords(json->root(), words);
        words.removeAll(QString());
        words.removeDuplicates();
        return shownWords(reply, words.join(": ").toStdString());
    }
    // Text that looks like JSON may hold a secret in escapes.
    const std::string_view content = contentOf(reply);
    const bool isPlain = content.find_first_of("<{[") != 0 && !firstInvalidUtf8(content);
    return isPlain ? shownWords(reply, std::string(content)) : "";
}

std::string shownWords(const HttpReply& reply, const std::string& words) {
    constexpr qsizetype mostCharacters = 300;
    const auto blotted = [&](const std::string& text) {
        return reply.credentials ? reply.credentials->blotOut(text) : text;
    };
    // Decoded, and cut only between words, so that the flow's other secrets are still found in it later.
    static const QRegularExpression escapes("(?:%[0-9A-Fa-f]{2})+");
    static const QRegularExpression spaces(R"([\s\p{C}\p{Z}]+)");
    const QString encoded = QString::fromStdString(blotted(words));
    QString text;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& found : escapes.globalMatch(encoded)) {
        text.append(encoded.mid(done, found.capturedStart() - done))
            .append(QUrl::fromPercentEncoding(found.captured().toLatin1()));
        done = found.capturedEnd();
    }
    text = QString::fromStdString(blotted(text.append(encoded.mid(done)).toStdString()));
    text = text.replace(spaces, " ").trimmed();
    if (text.size() > mostCharacters)
        text = text.left(text.lastIndexOf(' ', mostCharacters) + 1) + "...";
    return text.toStdString();
}

}
