#include "connections/back_end_module.h"
#include "connections/http/http_settings.h"
#include "runtime/tables/connection.h"

namespace rowflow {
namespace {

Settings logInSettings() {
    using enum SettingKind;
    return {{.key = "type",
             .kind = Choice,
             .label = "Flow",
             .help = "The OAuth flow that the connected app allows.",
             .defaultValue = "clientCredentials",
             .choices = {"clientCredentials", "refreshToken", "jwt"},
             .choiceLabels = {"Client credentials", "Refresh token", "JWT"}},
            {.key = "clientId", .label = "Consumer key", .help = "The app's consumer key.", .required = true},
            {.key = "clientSecret",
             .kind = Secret,
             .label = "Consumer secret",
             .help = "The app's consumer secret.",
             .onlyWhen = {{"type", {"clientCredentials", "refreshToken"}}}},
            credentialSetting("refreshToken", Secret, "Refresh token", "From an earlier log-in.",
                              {"refreshToken"}),
            credentialSetting("user", Text, "User", "The name of the user to act as.", {"jwt"}),
            credentialSetting("privateKey", Secret, "Private key",
                              "The RSA key of the app's certificate in PEM, such as `${file:app.key}`.",
                              {"jwt"}),
            {.key = "audience",
             .label = "Audience",
             .help = "Whom the JWT addresses. By default `https://login.salesforce.com`, or for a sandbox "
                     "`https://test.salesforce.com`.",
             .advanced = true,
             .onlyWhen = {{"type", {"jwt"}}}}};
}

}

ConnectionType salesforceConnectionType() {
    return {.type = "salesforce",
            .title = "Salesforce",
            .summary = "The objects of a Salesforce org, read through its REST API.",
            .settings = Settings{{.key = "loginUrl",
                                  .label = "Log-in URL",
                                  .help = "For client credentials it must be the org's own, such as "
                                          "`https://acme.my.salesforce.com`.",
                                  .defaultValue = "https://login.salesforce.com"},
                                 {.key = "auth",
                                  .kind = SettingKind::Record,
                                  .label = "Log-in",
                                  .help = "The connected app and its credentials.",
                                  .required = true,
                                  .parts = logInSettings()},
                                 {.key = "apiVersion",
                                  .label = "API version",
                                  .help = "The version of the REST API.",
                                  .defaultValue = "60.0",
                                  .advanced = true}} +
                        trafficSettings(4, 120'000),
            .create = createdByModule("http"),
            .kind = ConnectionKind::Database};
}

}
