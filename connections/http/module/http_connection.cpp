#include "connections/http/http_type.h"
#include "connections/http/module/keyed_table.h"
#include "connections/http/module/paged_table.h"
#include "connections/http/module/reply_errors.h"
#include "connections/http/module/request_template.h"
#include "connections/http/module/row_sender.h"
#include "connections/http/module/urls.h"
#include "connections/salesforce/module/salesforce_connection.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

void addHeader(HttpHeaders& headers, const std::string& name, const std::string& value,
               const std::string& setting) {
    if (name.empty() || percentEncoded(name, "!#$&'*+^`|") != name)
        throw SettingError(setting, "a header's name may hold only letters, digits and signs such as -.");
    if (!fitsInHeader(value))
        throw SettingError(
            setting,
            fmt::format("the value for the header {} holds a line break or control character. Remove it.",
                        inQuotes(name)));
    headers.emplace_back(name, value);
}

Login clientCredentials(const Json& auth) {
    const std::string& id = auth["clientId"].text();
    const std::string& secret = auth["clientSecret"].text();
    const bool inBody = auth["credentialsIn"].text() == "body";
    HttpRequest request = formRequest(webAddress(auth["tokenUrl"].text(), "auth.tokenUrl"),
                                      {{"grant_type", "client_credentials"},
                                       {"scope", auth["scope"].text()},
                                       {"audience", auth["audience"].text()},
                                       {"client_id", inBody ? id : ""},
                                       {"client_secret", inBody ? secret : ""}});
    if (!inBody)
        request.headers.emplace_back("Authorization",
                                     basicCredentials(percentEncoded(id), percentEncoded(secret)));
    return {auth.compact(), [request](const AccessToken&) { return request; }};
}

ServiceProfile profileOf(const QUrl& baseUrl, const Json& settings) {
    ServiceProfile profile{baseUrl};
    for (const Json::Member& header : settings["headers"].members())
        addHeader(profile.headers, header.key, header.value.text(), "headers");
    const Json& auth = settings["auth"];
    const std::string& type = auth["type"].text();
    if (type == "basic")
        profile.headers.emplace_back("Authorization",
                                     basicCredentials(auth["user"].text(), auth["password"].text()));
    else if (type == "bearer")
        addHeader(profile.headers, "Authorization", "Bearer " + auth["token"].text(), "auth.token");
    else if (type == "apiKey" && auth["in"].text() == "query")
        profile.parameters.emplace_back(auth["name"].text(), auth["key"].text());
    else if (type == "apiKey")
        addHeader(profile.headers, auth["name"].text(), auth["key"].text(), "auth");
    else if (type == "oauth2")
        profile.login = clientCredentials(auth);
    return profile;
}

class HttpConnection : public HttpApi {
public:
    HttpConnection(const Json& settings, const Environment& environment)
        : baseUrl_(webAddress(settings["baseUrl"].text(), "baseUrl")),
          service_(profileOf(baseUrl_, settings), settings, environment) {}

    std::string resource() const override { return service_.origin(); }
    std::vector<std::string> tables() const override { return {}; }
    bool hasCatalogue() const override { return false; }

    TablePtr open(const TableRequest& request) const override {
        if (request.keyParts == 0)
            throw FlowError("an HTTP connection has no tables. Read it with Read HTTP.");
        return openKeyedTable(service_, baseUrl_, request);
    }

    std::vector<Download> download(const std::vector<std::string>& paths,
                                   bool acceptsRefusal) const override {
        std::vector<std::future<HttpReply>> asked;
        for (const std::string& path : paths) {
            HttpRequest request = requestFor(Json::object({{"method", "GET"}, {"path", path}}));
            request.acceptsRefusal = acceptsRefusal;
            // Previews come with every edit, and must not each ask again.
            asked.push_back(
                service_.isPreview()
                    ? std::async(std::launch::deferred, [this, request] { return service_.askOnce(request); })
                    : service_.startAsking(request, {}));
        }
        std::vector<Download> downloads;
        for (std::future<HttpReply>& outcome : asked) {
            try {
                HttpReply reply = outcome.get();
                downloads.push_back({reply.status, std::move(reply.body)});
            } catch (const BackendError& error) {
                downloads.push_back({.failure = error.what()});
            }
        }
        return downloads;
    }

    std::string downloadWhole(const Json& settings) const override {
        const HttpRequest request = requestFor(settings);
        HttpReply reply =
            service_.isPreview() ? service_.askOnce(request) : service_.startAsking(request, {}).get();
        const std::shared_ptr<ReplyLayout> layout = layoutOf(settings);
        layout->followsLinks = false;
        try {
            Pager(request, layout).checkWhole(reply);
        } catch (const BackendError&) {
            service_.forget(request);
            throw;
        }
        return std::move(reply.body);
    }

    TablePtr openPages(const Json& settings) const override {
        const std::shared_ptr<ReplyLayout> layout = layoutOf(settings);
        layout->onShift = ReplyLayout::OnShift::Warn;
        return openPagedTable(service_, Pager(requestFor(settings), layout), settings);
    }

    std::shared_ptr<const RowSender> openSender(const std::string& method,
                                                const std::vector<std::string>& pathPieces,
                                                bool mayRepeat) const override {
        return openRowSender(service_, baseUrl_, method, pathPieces, mayRepeat);
    }

    Webhook openWebhook(const Json& settings) const override {
        const RequestTemplate post(baseUrl_,
                                   Json::object({{"method", "POST"},
                                                 {"path", settings["path"]},
                                                 {"body", settings["body"]},
                                                 {"safeToRepeat", settings["safeToRepeat"]}}),
                                   "message", 1, Repetition::Harmful);
        if (!post.sends(0))
            throw SettingError("body", "it does not send the message. Add {{message}}.");
        return [post, service = service_](std::string_view message, const RunContext& run) {
            const KeyTexts text{std::string(message)};
            if (!post.canSend(text))
                throw BackendError("the message {} cannot be a part of a path. Send it in \"body\".",
                                   inQuotes(message));
            const HttpReply reply = service.ask(post.request({&text, 1}), run);
            if (!service.errorsAreData())
                checkReceipt(reply);
        };
    }

private:
    /// A reader's POST is a search: it is also sent whenever the flow is checked.
    HttpRequest requestFor(const Json& settings) const {
        return RequestTemplate(baseUrl_, settings, "key", 0, Repetition::Harmless).request({});
    }

    std::shared_ptr<ReplyLayout> layoutOf(const Json& settings) const {
        return std::make_shared<ReplyLayout>(settings["paging"], settings["recordPath"].text(),
                                             service_.errorsAreData());
    }

    QUrl baseUrl_;
    Service service_;
};

}

}

/// One module serves both types, since they share the client.
extern "C" [[gnu::visibility("default")]] void rowflowConnect(const rowflow::Json& settings,
                                                              const rowflow::Environment& environment,
                                                              rowflow::ConnectionPtr& connection) {
    if (settings["type"].text() == "salesforce")
        connection = rowflow::connectToSalesforce(settings, environment);
    else
        connection = std::make_shared<rowflow::HttpConnection>(settings, environment);
}
