#include "tests/services/mock_org.h"

#include <QRegularExpression>
#include <QUuid>

namespace rowflow::test {
namespace {

const std::string root = "/services/data/v60.0/";

const std::string accountDescription =
    "{'name': 'Account', 'childRelationships': [{'relationshipName': 'Tasks', 'childSObject': 'Task'}, "
    "{'relationshipName': 'Contacts', 'childSObject': "
    "'Contact'}], 'fields': ["
    "{'name': 'Id', 'type': 'id', 'filterable': true},"
    "{'name': 'Name', 'type': 'string', 'filterable': true},"
    "{'name': 'Code__c', 'type': 'string', 'filterable': true, 'caseSensitive': true, 'custom': true},"
    "{'name': 'Description', 'type': 'textarea', 'filterable': false},"
    "{'name': 'NumberOfEmployees', 'type': 'int', 'filterable': true},"
    "{'name': 'AnnualRevenue', 'type': 'currency', 'filterable': true},"
    "{'name': 'IsDeleted', 'type': 'boolean', 'filterable': true},"
    "{'name': 'CreatedDate', 'type': 'datetime', 'filterable': true}]}";

const std::string contactDescription =
    "{'name': 'Contact', 'childRelationships': [{'relationshipName': 'Files', 'childSObject': "
    "'Attachment'}], 'fields': [{'name': 'Birthdate', 'type': 'date'},"
    "{'name': 'AccountId', 'type': 'reference', 'relationshipName': 'Account', 'referenceTo': ['Account']}]}";

const std::string taskDescription =
    "{'name': 'Task', 'fields': [{'name': 'Subject', 'type': 'string', 'filterable': true},"
    "{'name': 'IsArchived', 'type': 'boolean'}, {'name': 'IsDeleted', 'type': 'boolean'}]}";

const std::string attachmentDescription =
    "{'name': 'Attachment', 'fields': [{'name': 'Name', 'type': 'string', 'filterable': true},"
    "{'name': 'Body', 'type': 'base64'}]}";

/// Only `queryAll` finds the last two.
std::vector<Json> tasksFor(const std::string& soql, bool all) {
    std::vector<Json> tasks{Json::object({{"Subject", "open"}, {"IsArchived", false}, {"IsDeleted", false}})};
    if (all)
        tasks.push_back(Json::object({{"Subject", "archived"}, {"IsArchived", true}, {"IsDeleted", false}}));
    if (all && soql.find("IsDeleted = false") == std::string::npos)
        tasks.push_back(Json::object({{"Subject", "deleted"}, {"IsArchived", false}, {"IsDeleted", true}}));
    return tasks;
}

/// The audience of a JWT is the production or the sandbox log-in host, whichever host takes it.
bool hasKnownAudience(const std::string& jwt) {
    const QByteArray claims = QByteArray::fromBase64(QByteArray::fromStdString(jwt).split('.').value(1),
                                                     QByteArray::Base64UrlEncoding);
    return claims.contains("\"https://login.salesforce.com\"") ||
           claims.contains("\"https://test.salesforce.com\"");
}

WebReply failure(int status, const std::string& code, const std::string& message) {
    return {status, Json::array({Json::object({{"message", message}, {"errorCode", code}})}).compact()};
}

QString captured(const std::string& text, const char* pattern) {
    return QRegularExpression(pattern).match(text.c_str()).captured(1);
}

/// The values in the list, and whether the list is well formed.
bool readList(const QString& list, QStringList& values) {
    static const QRegularExpression item("\\G(?:'((?:[^'\\\\]|\\\\.)*+)'|(-?\\d+))(?:,|$)");
    static const QRegularExpression escape("\\\\(.)");
    qsizetype end = 0;
    for (const QRegularExpressionMatch& found : item.globalMatch(list)) {
        values.append(found.captured(1).replace(escape, "\\1") + found.captured(2));
        end = found.capturedEnd();
    }
    return end == list.size() &&
           std::ranges::all_of(values, [](const QString& value) { return value.size() <= 4000; });
}

}

MockOrg::MockOrg(int accounts)
    : clientId_(QUuid::createUuid().toString(QUuid::Id128).toStdString()),
      instance([this](const WebRequest& request) { return serve(request); }),
      login([this](const WebRequest& request) { return logIn(request); }) {
    const std::lock_guard lock(mutex_);
    accounts_.push_back(Json::parse(json(
        "{'Id': '001D000000IRFmaIAH', 'Name': 'O~Neil \\\\ S\u00f6hne', 'Code__c': 'Ab', 'Description': "
        "'First', 'NumberOfEmployees': 12,"
        " 'AnnualRevenue': 1.25E7, 'IsDeleted': false, 'CreatedDate': '2026-01-01T09:30:00.000+0000'}")));
    for (int number = 1; number < accounts; ++number)
        accounts_.push_back(
            Json::object({{"Id", idOf(number) + "AAA"}, {"Name", fmt::format("Account {}", number)}}));
}

std::string MockOrg::idOf(int account) {
    return fmt::format("001{:012}", account);
}

std::string MockOrg::connection(const std::string& auth) const {
    return fmt::format("'type': 'salesforce', 'loginUrl': '{}', 'auth': {{'clientId': '{}', {}}}",
                       login.url(), clientId_, auth);
}

std::vector<std::string> MockOrg::queries() const {
    const std::lock_guard lock(mutex_);
    return queries_;
}

void MockOrg::answerNext(WebReply reply) {
    const std::lock_guard lock(mutex_);
    reply.body = json(reply.body);
    scripted_.push_back(std::move(reply));
}

void MockOrg::endSessions() {
    const std::lock_guard lock(mutex_);
    session_ = "none";
}

WebReply MockOrg::logIn(const WebRequest& request) {
    const std::lock_guard lock(mutex_);
    const std::string grant = request.parameter("grant_type");
    const bool isGranted = grant == "client_credentials" ? request.parameter("client_secret") == "hush"
                           : grant == "refresh_token"
                               ? request.parameter("refresh_token") == refreshToken_
                               : grant == "urn:ietf:params:oauth:grant-type:jwt-bearer" &&
                                     hasKnownAudience(request.parameter("assertion"));
    if (request.target != "/services/oauth2/token" || !isGranted)
        return {400, json("{'error': 'invalid_grant', 'error_description': 'authentication failure'}")};
    session_ = fmt::format("00D!session{}", request.number);
    refreshToken_ = fmt::format("refresh{}", request.number + 1);
    return {200, Json::object({{"access_token", session_},
                               {"instance_url", instance.url()},
                               {"refresh_token", refreshToken_}})
                     .compact()};
}

WebReply MockOrg::serve(const WebRequest& request) {
    const std::lock_guard lock(mutex_);
    if (request.headSize > 16'384)
        return {431};
    if (request.header("authorization") != "Bearer " + session_)
        return failure(401, "INVALID_SESSION_ID", "Session expired or invalid");
    const QString path = QString::fromStdString(request.path()).remove(root.c_str()).toLower();
    if (path == "sobjects")
        return {200, json("{'sobjects': [{'name': 'Account', 'queryable': true}, {'name': 'Hidden', "
                          "'queryable': false}]}")};
    if (path == "sobjects/account/describe" || path == "sobjects/contact/describe")
        return {200, json(path.contains("account") ? accountDescription : contactDescription)};
    if (path == "sobjects/task/describe" || path == "sobjects/attachment/describe")
        return {200, json(path.contains("task") ? taskDescription : attachmentDescription)};
    if (path == "sobjects/attachment/00p1/body")
        return {200, "\xff\xd8 picture"};
    if (path == "query" || path == "queryall")
        return query(request.parameter("q"), path == "queryall");
    if (path.startsWith("query/") && !scripted_.empty())
        return query("", false);
    if (path.startsWith("query/"))
        return page(path.mid(6).section('-', 0, 0).toUInt(), path.section('-', 1).toUInt());
    if (path != "composite")
        return failure(404, "NOT_FOUND", "The requested resource does not exist");
    const WebReply inner =
        query(WebRequest{"GET", Json::parse(request.body)["compositeRequest"].items().at(0)["url"].text()}
                  .parameter("q"),
              request.body.find("/queryAll?") != std::string::npos);
    return {200, fmt::format("{{\"compositeResponse\":[{{\"body\":{},\"httpStatusCode\":{}}}]}}", inner.body,
                             inner.status)};
}

WebReply MockOrg::query(const std::string& soql, bool all) {
    queries_.push_back(soql);
    if (!scripted_.empty()) {
        WebReply reply = std::move(scripted_.front());
        scripted_.pop_front();
        return reply;
    }
    if (soql.find(" FROM Task") != std::string::npos) {
        cursors_.push_back(tasksFor(soql, all));
        return page(cursors_.size() - 1, 0);
    }
    if (soql.find(" FROM Attachment") != std::string::npos) {
        cursors_.push_back(
            {Json::object({{"Name", "a.jpg"}, {"Body", root + "sobjects/Attachment/00P1/Body"}}),
             Json::object({{"Name", "none"}, {"Body", Json()}})});
        return page(cursors_.size() - 1, 0);
    }
    QStringList fields = captured(soql, "^SELECT (.*?) FROM Account").remove(' ').split(',');
    const std::string keyField = captured(soql, "(\\w+) IN \\(").toStdString();
    QStringList keys;
    if (soql.size() > 100'000 || fields.removeDuplicates() > 0 ||
        !readList(captured(soql, " IN \\((.*)\\)$"), keys))
        return failure(400, "MALFORMED_QUERY", soql + "\n^\nunexpected token");
    std::set<QString> wanted;
    const auto compared = [&](const QString& text) {
        return keyField == "Id" ? text.left(15) : keyField == "Code__c" ? text : text.toLower();
    };
    for (const QString& key : keys) {
        if (keyField == "Id" && captured(key.toStdString(), "^([0-9A-Za-z]{15}([A-Z0-5]{3})?)$").isEmpty())
            return failure(400, "INVALID_QUERY_FILTER_OPERATOR", "invalid ID field");
        wanted.insert(compared(key));
    }
    std::vector<Json>& records = cursors_.emplace_back();
    for (const Json& account : accounts_) {
        if (!keyField.empty() && !wanted.contains(compared(account[keyField].text().c_str())))
            continue;
        Json& record =
            records.emplace_back(Json::object({{"attributes", Json::object({{"url", account["Id"]}})}}));
        for (const QString& field : fields)
            record.set(field.toStdString(), account[field.toStdString()]);
    }
    return page(cursors_.size() - 1, 0);
}

WebReply MockOrg::page(size_t cursor, size_t first) const {
    const std::vector<Json>& all = cursors_.at(cursor);
    const size_t end = std::min(all.size(), first + 2000);
    const std::span records = std::span(all).subspan(first, end - first);
    Json reply = Json::object({{"totalSize", all.size()},
                               {"done", end == all.size()},
                               {"records", Json::array({records.begin(), records.end()})}});
    if (end < all.size())
        reply.set("nextRecordsUrl", fmt::format("{}query/{}-{}", root, cursor, end));
    return {200, reply.compact()};
}

}
