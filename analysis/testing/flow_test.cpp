#include "analysis/testing/flow_test.h"

#include "runtime/flow/document.h"
#include "runtime/os/staged_file.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

void refuseOtherKeys(const Json& object, const std::vector<std::string>& known, const std::string& owner) {
    for (const auto& [key, value] : object.members()) {
        if (std::ranges::count(known, key) == 0)
            throw FlowError("{} has no setting {}. {}", owner, inQuotes(key), suggestName(key, known));
    }
}

std::vector<FlowTest::Rows> parseRows(const Json& test, const char* key) {
    if (test.has(key) && !test[key].isObject())
        throw FlowError("\"{}\" must map nodes to files, such as {{\"orders\": \"orders.csv\"}}.", key);
    std::vector<FlowTest::Rows> list;
    for (const auto& [place, value] : test[key].members()) {
        FlowTest::Rows& rows = list.emplace_back(FlowTest::Rows{place, value.text()});
        if (value.isObject()) {
            rows.file = value["file"].text();
            rows.settings = value;
            rows.settings.remove("file");
        }
        if (rows.file.empty())
            throw FlowError("{} in \"{}\" needs the name of a file, or an object with \"file\".",
                            inQuotes(place), key);
    }
    return list;
}

Json rowsJson(const std::vector<FlowTest::Rows>& list) {
    Json json = Json::object();
    for (const FlowTest::Rows& rows : list) {
        Json entry = rows.settings;
        entry.members().insert(entry.members().begin(), {"file", rows.file});
        json.set(rows.place, rows.settings.members().empty() ? Json(rows.file) : entry);
    }
    return json;
}

}

std::filesystem::path FlowTest::pathOf(const std::string& file) const {
    return (path.parent_path() / file).lexically_normal();
}

FlowTest loadTest(const std::filesystem::path& path) {
    const Json json = loadJsonFile(path);
    if (json.has("nodes"))
        throw FlowError("this is a flow, not a test. Name a file that ends in {}, or a folder of them.",
                        FlowTest::ending);
    if (json["version"].toInt() != FlowTest::version)
        throw FlowError("a test needs \"version\": {}. A higher one is for a later Rowflow.",
                        FlowTest::version);
    refuseOtherKeys(json, {"version", "flow", "description", "parameters", "now", "given", "expect"},
                    "a test");
    FlowTest test{.path = path,
                  .flow = json["flow"].text(),
                  .description = json["description"].text(),
                  .parameters = json.has("parameters") ? json["parameters"] : Json::object(),
                  .now = json["now"].text(),
                  .given = parseRows(json, "given"),
                  .expected = parseRows(json, "expect")};
    if (test.flow.empty())
        throw FlowError("\"flow\" must name the flow file to test.");
    if (!test.parameters.isObject())
        throw FlowError("\"parameters\" must map names to values.");
    if (test.expected.empty())
        throw FlowError("it expects nothing, so it cannot fail. Name a port and a file in \"expect\".");
    for (const FlowTest::Rows& rows : test.expected)
        refuseOtherKeys(rows.settings, {"keys", "ignore", "tolerance"},
                        "the expectation " + inQuotes(rows.place));
    return test;
}

void saveTest(const FlowTest& test) {
    Json json = Json::object({{"version", FlowTest::version}, {"flow", test.flow}});
    if (!test.description.empty())
        json.set("description", test.description);
    if (!test.parameters.members().empty())
        json.set("parameters", test.parameters);
    if (!test.now.empty())
        json.set("now", test.now);
    json.set("given", rowsJson(test.given));
    json.set("expect", rowsJson(test.expected));
    StagedFile file(test.path);
    file.write(json.pretty() + '\n');
    file.stage();
    file.commit();
}

}
