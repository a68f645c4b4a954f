#include "connections/formats/inference/cell_types.h"
#include "connections/formats/json/json_table.h"
#include "connections/http/http_settings.h"
#include "connections/http/http_type.h"
#include "nodes/read/table_source.h"
#include "nodes/table_settings.h"
#include "nodes/traits/sources.h"

namespace rowflow {
namespace {

BoundNode bindReadHttp(BindContext& node) {
    const TablePtr table = resolveHttpApi(node, "connectionId")->openPages(node.settings());
    for (std::string& decision : table->decisions())
        node.remark(std::move(decision));
    return bindTableSource(node, table);
}

}

NodeType readHttpNode() {
    return {.type = "readHttp",
            .title = "Read HTTP",
            .category = "Read",
            .summary = "Reads the JSON records of an API, page by page. The first page gives the columns.",
            .role = Role::Source,
            .outputs = {{"out", "A row for each record."}},
            .settings =
                Settings{connectionSetting("connectionId", "The `http` connection to read."),
                         {.key = "path",
                          .label = "Path",
                          .help = "Added to the base URL, such as `/orders?state=open`."},
                         recordPathSetting(),
                         pagingSetting(),
                         typesSetting()} +
                spellingSettings() +
                Settings{{.key = "method",
                          .kind = SettingKind::Choice,
                          .label = "Method",
                          .help = "`POST` is for searches: it is retried as a `GET` is, and checking the "
                                  "flow sends the first request too.",
                          .defaultValue = "GET",
                          .advanced = true,
                          .choices = {"GET", "POST"}},
                         {.key = "body",
                          .label = "Body",
                          .help = "The JSON to send for each page.",
                          .advanced = true,
                          .onlyWhen = {{"method", {"POST"}}}}},
            .bind = bindReadHttp,
            .traits = traitsOf(RequestsAsItBinds{}),
            .keywords = {"api", "rest", "url", "web", "download"}};
}

}
