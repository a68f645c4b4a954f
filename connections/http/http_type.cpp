#include "connections/http/http_type.h"

#include "connections/back_end_module.h"
#include "connections/http/http_settings.h"
#include "connections/resolve_connection.h"
#include "runtime/flow/references.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

Settings authSettings() {
    using enum SettingKind;
    return {{.key = "type",
             .kind = Choice,
             .label = "Method",
             .help = "`oauth2` is the client credentials flow.",
             .defaultValue = "none",
             .choices = {"none", "basic", "bearer", "apiKey", "oauth2"},
             .choiceLabels = {"None", "User and password", "Bearer token", "API key", "OAuth 2"}},
            credentialSetting("user", Text, "User", "The user's name.", {"basic"}),
            {.key = "password",
             .kind = Secret,
             .label = "Password",
             .help = "The user's password.",
             .onlyWhen = {{"type", {"basic"}}}},
            credentialSetting("token", Secret, "Token", "Sent after `Authorization: Bearer`.", {"bearer"}),
            credentialSetting("key", Secret, "Key", "The API key.", {"apiKey"}),
            {.key = "name",
             .label = "Name",
             .help = "The header or query parameter that carries the key.",
             .defaultValue = "X-API-Key",
             .onlyWhen = {{"type", {"apiKey"}}}},
            {.key = "in",
             .kind = Choice,
             .label = "Send in",
             .help = "Where the key goes.",
             .defaultValue = "header",
             .choices = {"header", "query"},
             .onlyWhen = {{"type", {"apiKey"}}}},
            credentialSetting("tokenUrl", Text, "Token URL", "Where tokens are issued.", {"oauth2"}),
            credentialSetting("clientId", Text, "Client id", "The id of the client.", {"oauth2"}),
            credentialSetting("clientSecret", Secret, "Client secret", "Its secret.", {"oauth2"}),
            {.key = "scope",
             .label = "Scope",
             .help = "The scopes to ask for, with spaces between them.",
             .onlyWhen = {{"type", {"oauth2"}}}},
            {.key = "audience",
             .label = "Audience",
             .help = "The API that the token is for, where the issuer asks for it.",
             .advanced = true,
             .onlyWhen = {{"type", {"oauth2"}}}},
            {.key = "credentialsIn",
             .kind = Choice,
             .label = "Send credentials in",
             .help = "Whether the issuer takes the id and secret as basic authentication or in the form.",
             .defaultValue = "header",
             .advanced = true,
             .choices = {"header", "body"},
             .onlyWhen = {{"type", {"oauth2"}}}}};
}

}

ConnectionType httpConnectionType() {
    return {.type = "http",
            .title = "HTTP API",
            .summary = "A web service that answers in JSON.",
            .settings =
                Settings{{.key = "baseUrl",
                          .label = "Base URL",
                          .help = "What each path is added to, such as `https://api.example.com/v2`.",
                          .required = true},
                         {.key = "auth",
                          .kind = SettingKind::Record,
                          .label = "Authentication",
                          .help = "How requests prove who sends them.",
                          .shorthand = "type",
                          .parts = authSettings()},
                         {.key = "headers",
                          .kind = SettingKind::Map,
                          .label = "Headers",
                          .help = "Sent with every request. Write a confidential value as `${secret:NAME}`.",
                          .advanced = true,
                          .parts = {{.kind = SettingKind::Text}}},
                         {.key = "errorsAreData",
                          .kind = SettingKind::Bool,
                          .label = "Errors are data",
                          .help = "Goes by the status alone, so that a reply such as `{\"ok\": false}` with "
                                  "status 200 is no failure.",
                          .defaultValue = false,
                          .advanced = true}} +
                trafficSettings(8, 30'000),
            .create = createdByModule("http"),
            .kind = ConnectionKind::WebService};
}

std::shared_ptr<const HttpApi> httpApiOf(const Json& settings, const Environment& environment) {
    return std::static_pointer_cast<const HttpApi>(createdByModule("http")(settings, environment));
}

std::shared_ptr<const HttpApi> resolveHttpApi(BindContext& node, const std::string& configKey) {
    const Json& settings = resolveConnection(node, configKey).settings;
    if (settings["type"].text() != "http") {
        throw SettingError(configKey, fmt::format("{} is a {} connection. Choose one of the type \"http\".",
                                                  inQuotes(node[configKey].text()), settings["type"].text()));
    }
    // The resolved one may be wrapped.
    return httpApiOf(settings, node.references().environment());
}

}
