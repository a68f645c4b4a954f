#include "connections/http/http_settings.h"

namespace rowflow {

Settings trafficSettings(int concurrency, int timeoutMs) {
    return {
        {.key = "concurrency",
         .kind = SettingKind::Integer,
         .label = "Requests at once",
         .help = "The most requests under way, over all the nodes that use the connection.",
         .defaultValue = concurrency,
         .minimum = 1,
         .maximum = 256},
        {.key = "requestsPerSecond",
         .kind = SettingKind::Number,
         .label = "Requests a second",
         .help = "Spaces the requests evenly, retries included. By default there is no limit.",
         .minimum = 0.001},
        {.key = "timeoutMs",
         .kind = SettingKind::Integer,
         .label = "Time limit (ms)",
         .help = "How long one try may take, from its start to the reply's last byte.",
         .defaultValue = timeoutMs,
         .advanced = true,
         .minimum = 1,
         .maximum = 86'400'000},
        {.key = "retries",
         .kind = SettingKind::Integer,
         .label = "Retries",
         .help = "How often a request is tried again after a fault that may pass.",
         .defaultValue = 3,
         .advanced = true,
         .minimum = 0,
         .maximum = 100},
        {.key = "maxReplyMb",
         .kind = SettingKind::Integer,
         .label = "Largest reply (MB)",
         .help = "A reply that is larger once unpacked is a failure.",
         .defaultValue = 64,
         .advanced = true,
         .minimum = 1,
         .maximum = 2000},
        {.key = "caFile",
         .kind = SettingKind::InputFile,
         .label = "CA certificates",
         .help = "A PEM file of authorities to trust in place of the system's.",
         .advanced = true},
        {.key = "clientCertificate",
         .kind = SettingKind::InputFile,
         .label = "Client certificate",
         .help = "A PEM file of the certificate to show to the server, followed by any that vouch for it.",
         .advanced = true},
        {.key = "clientKey",
         .kind = SettingKind::Secret,
         .label = "Client key",
         .help = "Its private key in PEM, such as `${file:client.key}`. By default it is in the "
                 "certificate's file.",
         .advanced = true},
        {.key = "proxy",
         .label = "Proxy",
         .help =
             "`http://user@host:port`, or `none`. By default the system's proxy is used. Loopback addresses "
             "never use one.",
         .advanced = true},
        {.key = "proxyPassword",
         .kind = SettingKind::Secret,
         .label = "Proxy password",
         .help = "For the user in `proxy`.",
         .advanced = true}};
}

Setting credentialSetting(std::string key, SettingKind kind, std::string label, std::string help,
                          std::vector<Json> types) {
    return {.key = std::move(key),
            .kind = kind,
            .label = std::move(label),
            .help = std::move(help),
            .required = true,
            .onlyWhen = {{"type", std::move(types)}}};
}

Setting pagingSetting() {
    return {
        .key = "paging",
        .kind = SettingKind::Record,
        .label = "Paging",
        .help = "How to get from one page of records to the next. Without it, a link to the next page is "
                "followed, and any other sign of more is a failure.",
        .shorthand = "type",
        .parts = {
            {.key = "type",
             .kind = SettingKind::Choice,
             .label = "Kind",
             .help = "`link` follows the Link header and `url` an address in the reply. `cursor` sends "
                     "a value from the reply. `page` and `offset` count up until a page is empty. `none` "
                     "reads only the first page.",
             .defaultValue = "none",
             .choices = {"none", "link", "url", "cursor", "page", "offset"}},
            {.key = "nextPath",
             .label = "Path to the next",
             .help = "Where the reply has the next address or cursor, such as `meta.next`.",
             .required = true,
             .onlyWhen = {{"type", {"url", "cursor"}}}},
            {.key = "parameter",
             .label = "Parameter",
             .help = "The query parameter to set. By default `cursor`, `page` or `offset`. One such as "
                     "`body.variables.after` is set in the body.",
             .onlyWhen = {{"type", {"cursor", "page", "offset"}}}},
            {.key = "start",
             .kind = SettingKind::Integer,
             .label = "Start",
             .help = "The first number. By default 0, or 1 where the API has no page 0.",
             .minimum = 0,
             .maximum = 1e15,
             .onlyWhen = {{"type", {"page", "offset"}}}},
            {.key = "maxPages",
             .kind = SettingKind::Integer,
             .label = "Most pages",
             .help = "More pages than this are a failure.",
             .defaultValue = 100'000,
             .advanced = true,
             .minimum = 1},
            {.key = "ignoreTotal",
             .kind = SettingKind::Bool,
             .label = "Ignore the total",
             .help = "Accepts fewer records than the replies say there are, as where that is an estimate.",
             .defaultValue = false,
             .advanced = true}}};
}

Setting safeToRepeatSetting() {
    return {
        .key = "safeToRepeat",
        .kind = SettingKind::Bool,
        .label = "Safe to repeat",
        .help =
            "Sending a request twice does no harm, so it is retried even where it may have had its effect.",
        .defaultValue = false,
        .advanced = true};
}

Settings httpLookupSettings() {
    Settings settings{
        {.key = "path",
         .label = "Path",
         .help = "Added to the base URL, such as `/users/{{key}}`. `{{key.0}}` is one part of the key, and "
                 "`{{keys}}` is many keys."},
        {.key = "method",
         .kind = SettingKind::Choice,
         .label = "Method",
         .help = "A preview sends no `PUT` or `DELETE`.",
         .defaultValue = "GET",
         .choices = {"GET", "POST", "PUT", "DELETE"}},
        {.key = "body",
         .label = "Body",
         .help = "JSON with the same marks as the path, such as `{\"ids\": {{keys}}}`."},
        {.key = "recordPath",
         .label = "Path to the records",
         .help = "Where the record, or the array of them, lies within a reply, such as `data.items`."},
        {.key = "batchSize",
         .kind = SettingKind::Integer,
         .label = "Keys in a request",
         .help = "The most keys that `{{keys}}` stands for. By default 100.",
         .advanced = true,
         .minimum = 1,
         .maximum = 100'000},
        {.key = "encodeKey",
         .kind = SettingKind::Bool,
         .label = "Encode the key",
         .help = "Off, the `/`, `?`, `&` and `%` in a key keep their meaning in the URL.",
         .defaultValue = true,
         .advanced = true},
        {.key = "keysAsNumbers",
         .kind = SettingKind::Bool,
         .label = "Keys are numbers",
         .help = "Writes keys into the body as JSON numbers. A key that is no number is then a miss.",
         .defaultValue = false,
         .advanced = true},
        safeToRepeatSetting(),
        pagingSetting()};
    settings.back().advanced = true;
    for (Setting& setting : settings)
        setting.forConnections = {"http"};
    return settings;
}

}
