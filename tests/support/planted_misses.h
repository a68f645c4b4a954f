#pragma once

#include "tests/support/flow_folder.h"

#include <algorithm>
#include <random>

namespace rowflow::test {

/// What a diagnosis must find for one cause in the rows of `plantMisses`.
struct PlantedCause {
    std::string name;
    std::string title;
    uint64_t rows;
    /// With the fix, where there is one.
    uint64_t recovered = 0;
    uint64_t changedMatches = 0;
    uint64_t mergedKeys = 0;
};

inline constexpr int keysOfEachShape = 1000;
inline constexpr uint64_t plantedRows = 100'000;
inline constexpr uint64_t plantedMatches = 88'000;

/// UNACCENT also removes a combining accent, and the combined rows need the fixes for white space and case.
inline const std::vector<PlantedCause> plantedCauses{
    {"nullKey", "No key", 1100},
    {"whitespace", "White space", 2300, 2300},
    {"case", "Letter case", 3100, 3100, 70, 14},
    {"unicodeForm", "Unicode form", 410, 410},
    {"accents", "Accents", 520, 520 + 410},
    {"leadingZeros", "Leading zeros", 630, 630},
    {"numberForm", "Number form", 740, 740},
    {"punctuation", "Punctuation", 850, 850, 33, 6},
    {"combined", "Several causes", 960, 960 + 2300 + 3100, 70, 14},
    {"absent", "Absent", 1390}};

/// Writes sales.csv, with the columns `id` and `account`, and accounts.csv, with `account` and `tier`.
inline void plantMisses(const FlowFolder& folder) {
    std::string table = "account,tier\n";
    for (int n = 0; n < keysOfEachShape; ++n)
        table += fmt::format("shop-{0}x,a\ncaf\u00e9{0},b\n{1},c\n", n, 50'000 + n);
    for (int n = 0; n < 7; ++n)
        table += fmt::format("twin{0},d\nTWIN{0},d\n", n);
    for (int n = 0; n < 3; ++n)
        table += fmt::format("pair.{0},e\npair/{0},e\n", n);
    table += "shop-5x,a\nunused,f\nunused,g\n";
    folder.write("accounts.csv", table);

    std::vector<std::string> keys;
    const auto plant = [&](size_t rows, const std::string& pattern, int distinct = keysOfEachShape) {
        for (size_t row = 0; row < rows; ++row)
            keys.push_back(fmt::format(fmt::runtime(pattern), row % distinct, 50'000 + row % distinct));
    };
    plant(1100, "");
    plant(1000, " shop-{0}x ");
    plant(700, "shop-{0}x\u00a0");
    plant(600, "shop\u200b-{0}x");
    plant(3100, "Shop-{0}X");
    plant(410, "cafe\u0301{0}");
    plant(520, "cafe{0}");
    plant(630, "00{1}");
    plant(740, "{1}.0");
    plant(850, "shop_{0}x");
    plant(960, "SHOP-{0}X ");
    plant(300, "shpo-77x");
    plant(1090, "nobody {0} at all", 109);
    plant(70, "twin{0}", 7);
    plant(33, "pair.{0}", 3);
    plant(10'000, "caf\u00e9{0}");
    plant(10'000, "{1}");
    plant(plantedRows - keys.size(), "shop-{0}x");
    std::shuffle(keys.begin(), keys.end(), std::mt19937(7));
    std::string sales = "id,account\n";
    for (size_t row = 0; row < keys.size(); ++row)
        sales += fmt::format("{},{}\n", row, keys[row]);
    folder.write("sales.csv", sales);
}

/// A flow from sales.csv to out.csv whose node "m" is a Lookup or Join on accounts.csv.
inline FlowDocument plantedFlow(bool isJoin) {
    const std::string matching =
        isJoin ? R"({"id": "accounts", "type": "readCsv", "path": "accounts.csv"},
                    {"id": "m", "type": "join", "from": {"left": "sales.out", "right": "accounts.out"},
                     "keys": [{"left": "account", "right": "account"}]})"
               : R"({"id": "m", "type": "lookup", "lookupConnectionId": "accounts", "fields": ["tier"],
                     "keys": [{"expression": "account", "column": "account"}]})";
    FlowDocument flow = chainOf(R"([{"id": "sales", "type": "readCsv", "path": "sales.csv"}, )" + matching +
                                R"(, {"id": "out", "type": "writeCsv", "path": "out.csv"}])");
    flow.connections = Json::parse(R"({"accounts": {"type": "file", "path": "accounts.csv"}})");
    return flow;
}

}
