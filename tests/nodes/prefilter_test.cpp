#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

namespace rowflow::test {
namespace {

constexpr int64_t orderCount = 400;

/// Orders, a Lookup of their customers, a Join with their shipments, and a Filter. Each text is added to a
/// file, to a node's settings or to the list of nodes. The added orders have a `qty` of 0.
struct Star {
    std::string condition = "qty > 6";
    std::string orders;
    std::string customers;
    std::string shipments;
    std::string lookup;
    std::string keys = R"({"left": "id", "right": "id"})";
    std::string join;
    std::string between;
    std::string nodes;
    std::vector<PortName> taps;
};

struct StarRun {
    /// All that a quiet run shows.
    std::string shown;
    int64_t intoLookup;
    int64_t intoLeft;
    int64_t intoRight;
};

StarRun runStar(const Star& star, bool showsCounts) {
    const FlowFolder folder;
    std::string orders = "id,email,qty\n";
    std::string shipments = "id,carrier\n";
    for (int id = 1; id <= orderCount; ++id) {
        orders += fmt::format("{},m{},{}\n", id, id % 4, id % 10);
        shipments += fmt::format("{},{}\n", id, id % 3 == 0 ? "post" : "ups");
    }
    folder.write("orders.csv", orders + star.orders);
    folder.write("shipments.csv", shipments + star.shipments);
    folder.write("customers.csv", "email,segment,rank\nm0,a,1\nm1,b,2\nm2,a,3\n" + star.customers);
    FlowDocument flow = chainOf(fmt::format(
        R"([{{"id": "shipments", "type": "readCsv", "path": "shipments.csv"}},
            {{"type": "readCsv", "path": "orders.csv"}},
            {{"id": "lookup", "type": "lookup", "lookupConnectionId": "customers",
              "keys": [{{"expression": "email", "column": "email"}}] {}}},
            {{"id": "join", "type": "join", "keys": [{}] {},
              "from": {{"left": "lookup.out", "right": "shipments.out"}}}} {},
            {{"id": "keep", "type": "filter", "condition": "{}"}},
            {{"type": "writeCsv", "path": "out.csv"}} {}])",
        star.lookup.find("fields") == std::string::npos ? R"(, "fields": ["segment"])" + star.lookup
                                                        : star.lookup,
        star.keys, star.join, star.between, star.condition, star.nodes));
    flow.connections.set("customers", Json::object({{"type", "file"}, {"path", "customers.csv"}}));
    const FlowFolder::Outcome outcome =
        folder.run(flow, {.tuning = {.batchRows = 20}, .taps = star.taps, .showsCounts = showsCounts});
    std::string shown = outcome.message + outcome.json["warnings"].compact() + folder.read("out.csv") +
                        folder.read("side.csv");
    for (size_t at = 0; (at = shown.find(folder.path(""))) != std::string::npos;)
        shown.erase(at, folder.path("").size());
    const Json& nodes = outcome.json["nodes"];
    return {shown, nodes["lookup"]["rows"]["in"].toInt(), nodes["join"]["rows"]["left"].toInt(),
            nodes["join"]["rows"]["right"].toInt()};
}

std::string sideFileOn(const char* port) {
    return fmt::format(R"(, {{"type": "writeCsv", "path": "side.csv", "from": {{"in": "{}"}}}})", port);
}

constexpr const char* fewMatches = R"({"left": "id", "right": "id * 3"})";
constexpr const char* allMatches = R"(, "onMultiple": "all")";
constexpr const char* textKeys = R"({"left": "'k' || id", "right": "'k' || id"})";

/// Orders that a prefilter would leave out, with `last` in their midst.
std::string ordersAround(const std::string& last) {
    std::string rows;
    for (int row = 0; row < 30; ++row)
        rows += row == 15 ? last + ",0\n" : "1,m0,0\n";
    return rows;
}

/// The inputs that get fewer rows.
std::vector<std::pair<Star, const char*>> sparedInputsByFlow() {
    return {{{}, "lookup left"},
            {{.condition = "segment = 'b'"}, "left"},
            {{.condition = "qty > 6 OR carrier = 'post'"}, ""},
            {{.condition = "qty >= 0"}, ""},
            {{.condition = "qty >= 0", .keys = fewMatches}, "lookup left"},
            {{.condition = "qty >= 0", .keys = fewMatches, .join = R"(, "kind": "semi")"}, "lookup left"},
            {{.condition = "qty >= 0", .keys = fewMatches, .join = R"(, "kind": "anti")"}, ""},
            {{.condition = "qty >= 0", .keys = fewMatches, .nodes = sideFileOn("join.unmatchedLeft")}, ""},
            {{.condition = "carrier = 'post' AND (segment = 'b' AND qty > 6)",
              .keys = textKeys,
              .join = allMatches},
             "lookup left right"},
            {{.condition = "carrier = 'post' AND qty > 6", .keys = textKeys}, "lookup left"},
            {{.condition = "carrier IS NULL", .keys = textKeys, .join = R"(, "kind": "left")"}, ""},
            {{.condition = "carrier = 'post'",
              .keys = textKeys,
              .join = R"(, "kind": "right", "onMultiple": "all")"},
             "right"},
            {{.condition = "qty IS NULL", .join = R"(, "kind": "full")"}, ""},
            {{.join = R"(, "kind": "left")"}, "lookup left"},
            {{.join = R"(, "kind": "semi")"}, "lookup left"},
            {{.join = R"(, "kind": "anti")"}, "lookup left"},
            {{.keys = R"({"left": "segment", "right": "carrier"})", .join = allMatches}, "left"},
            {{.keys = R"({"left": "segment", "right": "carrier"})"}, ""},
            {{.condition = "n > 6",
              .between = R"(, {"type": "select", "columns": ["id", {"column": "qty", "as": "n"}]})"},
             "lookup left"},
            {{.between =
                  R"(, {"type": "compute", "fields": [{"name": "x", "expression": "9 / (qty + 1) + 1"}]})"},
             ""},
            {{.between = R"(, {"type": "limit", "count": 1000})"}, ""},
            {{.nodes = sideFileOn("join.error")}, "lookup left"},
            {{.nodes = sideFileOn("lookup.out")}, "left"},
            {{.nodes = sideFileOn("keep.rejected")}, ""},
            {{.nodes = sideFileOn("join.unmatchedRight")}, ""},
            {{.taps = {{"join", "out"}}}, ""}};
}

/// Words of what a row causes though the Filter rejects it.
std::vector<std::pair<Star, const char*>> faultsByFlow() {
    return {
        {{.orders = ordersAround("1.23457E+15,m0")}, "a spreadsheet has cut"},
        {{.orders = ordersAround("1,1.23457E+15")}, "a spreadsheet has cut"},
        {{.orders = ordersAround("1,1.23457E+15"), .nodes = sideFileOn("lookup.error")}, "bad_value"},
        {{.orders = ordersAround("1e2,m0")}, "1e2"},
        {{.condition = "qty >= 0", .orders = ordersAround("1,1.23457E+15"), .keys = fewMatches},
         "a spreadsheet has cut"},
        {{.condition = "qty >= 0", .orders = ordersAround("1.23457E+15,m0"), .keys = fewMatches},
         "a spreadsheet has cut"},
        {{.orders = ordersAround("1000,m0"), .shipments = "1e3,ups\n"}, "1e3"},
        {{.condition = "carrier = 'ups'", .orders = "3e1,m0,0\n"}, "3e1"},
        {{.condition = "carrier = 'ups'", .shipments = "3e1,ups\n"}, "3e1"},
        {{.orders = ordersAround("1,m9"), .customers = "m9,a,4\nm9,b,5\n"}, "has 2 matches"},
        {{.orders = ordersAround("1,m9"), .customers = "m3,a,4\n", .lookup = R"(, "onFailure": "error")"},
         "has no match"},
        {{.orders = ordersAround("1,m9"),
          .customers = "m9,a,high\n",
          .lookup = R"(, "fields": [{"column": "rank", "type": "int", "lenient": true}])"},
         "made 1 value NULL"},
        {{.orders = ordersAround("1,m0"), .shipments = "1,ups\n"}, "1 key is in several rows on both sides"},
        {{.condition = "carrier = 'post'",
          .orders = ordersAround("1,m0"),
          .shipments = "1,ups\n",
          .keys = textKeys},
         "1 key is in several rows on both sides"},
        {{.shipments = "10,ups\n", .join = R"(, "onMultiple": "error")"}, "has 2 matches"},
        {{.condition = "segment = 'a' AND 10 / qty > 1"}, "by zero"},
        {{.condition = "NULLIF(qty, 0) > 6 AND 10 / qty > 1"}, "by zero"},
        // The rows that are left all miss, which is no reason to warn.
        {{.condition = "email = 'm3'"}, "null"}};
}

}

class PrefilterTest : public QObject {
    Q_OBJECT

private slots:
    void eachConjunctMovesAsFarAsItMay() {
        for (size_t index = 0; const auto& [star, spared] : sparedInputsByFlow()) {
            const StarRun plain = runStar(star, true);
            const StarRun quiet = runStar(star, false);
            COMPARE_TEXT(quiet.shown, plain.shown);
            QCOMPARE(plain.intoLookup, orderCount);
            std::vector<const char*> found;
            for (const auto& [name, rows] : {std::pair{"lookup", quiet.intoLookup},
                                             {"left", quiet.intoLeft},
                                             {"right", quiet.intoRight}}) {
                if (rows < orderCount)
                    found.push_back(name);
            }
            COMPARE_TEXT(fmt::format("{}: {}", index, fmt::join(found, " ")),
                         fmt::format("{}: {}", index, spared));
            ++index;
        }
    }

    void aRejectedRowStillHasItsErrorsAndWarnings() {
        for (const auto& [star, words] : faultsByFlow()) {
            const std::string shown = runStar(star, true).shown;
            QVERIFY2(shown.find(words) != std::string::npos, (words + (": " + shown)).c_str());
            COMPARE_TEXT(runStar(star, false).shown, shown);
        }
    }
};

ROWFLOW_SUITE(PrefilterTest)

}

#include "prefilter_test.moc"
