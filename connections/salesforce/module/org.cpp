#include "connections/salesforce/module/org.h"

#include "connections/http/module/reply_errors.h"
#include "connections/http/module/urls.h"
#include "connections/salesforce/module/salesforce_login.h"
#include "connections/salesforce/salesforce_ids.h"
#include "runtime/flow/settings.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <QRegularExpression>

namespace rowflow {
namespace {

Refusal salesforceRefusal(const HttpReply& reply) {
    Refusal refusal = usualRefusal(reply);
    const std::optional<JsonReply> json = JsonReply::ifJson(reply);
    if (!json)
        return refusal;
    const std::string code = json->textAt("0.errorCode");
    if (code.empty())
        return refusal;
    // A message about a query first quotes it, keys and all; its last line says what is wrong.
    const QString message = QString::fromStdString(json->textAt("0.message")).trimmed().section('\n', -1);
    refusal.reason = shownWords(reply, code + ": " + message.toStdString());
    if (code == "REQUEST_LIMIT_EXCEEDED") {
        refusal.mayPass = !message.startsWith("TotalRequests");
        refusal.remedy = refusal.mayPass ? "Lower \"concurrency\" on the connection, or try again later."
                                         : "The org has used up its API calls for 24 hours. Wait, and put a "
                                           "Cache on the Lookup to need fewer.";
    } else if (reply.status == 400) {
        refusal.remedy = "Check the query, and that the user may read what it names.";
    } else if (reply.status == 404) {
        refusal.remedy = "Check \"apiVersion\".";
    }
    return refusal;
}

ServiceProfile profileOf(const Json& settings) {
    const QUrl loginUrl = webAddress(settings["loginUrl"].text(), "loginUrl");
    return {.baseUrl = loginUrl,
            .login = salesforceLogin(loginUrl, settings["auth"]),
            .refusal = salesforceRefusal};
}

std::string rootFor(const std::string& version) {
    const QRegularExpressionMatch found =
        QRegularExpression(R"(^v?(\d+)(\.0)?$)").match(QString::fromStdString(version));
    if (!found.hasMatch())
        throw SettingError("apiVersion", fmt::format("it must be like 60.0, not {}.", inQuotes(version)));
    return fmt::format("/services/data/v{}.0/", found.captured(1).toStdString());
}

ObjectField fieldFrom(const Json& described) {
    static const std::map<std::string, Type> types{
        {"boolean", Type::Bool},   {"int", Type::Decimal},      {"long", Type::Int},
        {"double", Type::Decimal}, {"percent", Type::Decimal},  {"currency", Type::Decimal},
        {"date", Type::Date},      {"datetime", Type::Instant}, {"address", Type::Json},
        {"location", Type::Json},  {"anyType", Type::Json},     {"complexvalue", Type::Json}};
    // An amount is compared in the org's currency, a list of choices as a set, and the rest with a loss.
    static const std::set<std::string> comparedOtherwise{"currency", "multipicklist",   "time",
                                                         "datetime", "encryptedstring", "base64"};
    const std::string& type = described["type"].text();
    ObjectField field{.name = described["name"].text(),
                      .isCustom = described["custom"].isTrue(),
                      .isSmallInt = type == "int",
                      .isBlob = type == "base64",
                      .relationship = described["relationshipName"].text()};
    if (const auto found = types.find(type); found != types.end())
        field.type.type = found->second;
    else if (type == "id" || type == "reference")
        field.type.collation = &asSalesforceId;
    else if (!described["caseSensitive"].isTrue())
        field.type.collation = &ignoringCase;
    field.canBeAskedFor = described["filterable"].isTrue() && field.type.type != Type::Json &&
                          !comparedOtherwise.contains(type);
    // A reference that may point to several kinds of object has the fields of the object Name.
    if (const std::vector<Json>& parents = described["referenceTo"].items(); !parents.empty())
        field.parent = parents.size() == 1 ? parents.front().text() : "Name";
    return field;
}

Json treeOf(const HttpReply& reply) {
    return Json::parse(JsonReply(reply).root().text);
}

void unwrapComposite(HttpReply& reply) {
    const JsonReply json(reply);
    const std::optional<JsonToken> body = jsonAt(json.root(), "compositeResponse.0.body");
    reply.status = QByteArray::fromStdString(json.textAt("compositeResponse.0.httpStatusCode")).toInt();
    reply.body = body ? body->text : "";
}

}

const ObjectDescription::Child* ObjectDescription::findChild(std::string_view relationship) const {
    const auto found = std::ranges::find_if(children, [&](const Child& child) {
        return equalIgnoringAsciiCase(child.relationship, relationship);
    });
    return found == children.end() ? nullptr : &*found;
}

Org::Org(const Json& settings, const Environment& environment)
    : root_(rootFor(settings["apiVersion"].text())), service_(profileOf(settings), settings, environment),
      layout_(std::make_shared<ReplyLayout>(
          Json::object({{"type", "url"}, {"nextPath", "nextRecordsUrl"}, {"maxPages", INT32_MAX}}), "records",
          false)) {}

std::vector<std::string> Org::queryableObjects() const {
    const Json all = treeOf(service_.askOnce({.url = urlFromEncoded(root_ + "sobjects")}));
    std::vector<std::string> names;
    for (const Json& object : all["sobjects"].items()) {
        if (object["queryable"].isTrue())
            names.push_back(object["name"].text());
    }
    return names;
}

std::shared_ptr<const ObjectDescription> Org::describe(const std::string& object) const {
    const std::string key = lowerAscii(object);
    const std::lock_guard lock(mutex_);
    if (const auto found = descriptions_.find(key); found != descriptions_.end())
        return found->second;
    const bool isName = QRegularExpression(R"(\A\w+\z)").match(QString::fromStdString(object)).hasMatch();
    const HttpReply reply =
        isName ? service_.askOnce({.url = urlFromEncoded(root_ + "sobjects/" + object + "/describe"),
                                   .acceptsNotFound = true})
               : HttpReply{404};
    if (reply.status == 404)
        throw FlowError("Salesforce has no object {} that this user may see. {}", inQuotes(object),
                        suggestName(object, queryableObjects()));
    const Json described = treeOf(reply);
    ObjectDescription description{described["name"].text()};
    for (const Json& field : described["fields"].items())
        description.fields.push_back(fieldFrom(field));
    for (const Json& child : described["childRelationships"].items())
        description.children.push_back({child["relationshipName"].text(), child["childSObject"].text()});
    return descriptions_[key] = std::make_shared<const ObjectDescription>(std::move(description));
}

ObjectField Org::field(const ObjectDescription& object, std::string_view path) const {
    const size_t dot = path.find('.');
    const std::string_view step = path.substr(0, dot);
    std::vector<std::string> known;
    for (const ObjectField& field : object.fields) {
        const std::string& name = dot == std::string_view::npos ? field.name : field.relationship;
        if (name.empty())
            continue;
        known.push_back(name);
        if (!equalIgnoringAsciiCase(name, step))
            continue;
        if (dot == std::string_view::npos)
            return field;
        ObjectField inherited = this->field(*describe(field.parent), path.substr(dot + 1));
        inherited.name = name + '.' + inherited.name;
        return inherited;
    }
    throw FlowError("{} has no {} {} that this user may see. {}", object.name,
                    dot == std::string_view::npos ? "field" : "parent", inQuotes(step),
                    suggestName(step, known));
}

Pager Org::query(const std::string& soql, bool all) const {
    const std::string address = root_ + (all ? "queryAll?q=" : "query?q=") + encoded(soql);
    HttpRequest request{.url = urlFromEncoded(address)};
    if (address.size() > mostUrlQueryBytes) {
        const Json inner = Json::object({{"method", "GET"}, {"url", address}, {"referenceId", "query"}});
        request = {.method = "POST",
                   .url = urlFromEncoded(root_ + "composite"),
                   .body = Json::object({{"compositeRequest", Json::array({inner})}}).compact(),
                   .unwrap = unwrapComposite};
    }
    return {request, layout_};
}

std::string Org::encoded(std::string_view soql) {
    return percentEncoded(soql, "',()");
}

}
