#include "nodes/enrich/compare/compare_summary.h"

#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

std::string shortList(std::span<const std::string> items) {
    constexpr size_t mostShown = 20;
    const size_t shown = std::min(items.size(), mostShown);
    return fmt::format("{}{}", fmt::join(items.first(shown), ", "),
                       shown < items.size() ? fmt::format(" and {} more", digitsOf(items.size() - shown))
                                            : "");
}

Json byColumn(const ComparePlan& plan, const std::vector<std::atomic<uint64_t>>& counts) {
    Json columns = Json::object();
    for (size_t column = 0; column < counts.size(); ++column)
        columns.members().push_back({plan.compared[column].name, counts[column].load()});
    return columns;
}

/// Such as `3 in "amount"`, the most first.
std::vector<std::string> countsInWords(const Json& columns) {
    std::vector<Json::Member> counts = columns.members();
    std::erase_if(counts, [](const Json::Member& column) { return column.value.toInt() == 0; });
    std::ranges::stable_sort(counts, std::greater(),
                             [](const Json::Member& column) { return column.value.toInt(); });
    std::vector<std::string> words;
    words.reserve(counts.size());
    for (const auto& [name, count] : counts)
        words.push_back(fmt::format("{} in {}", digitsOf(count.toInt()), inQuotes(name)));
    return words;
}

}

std::string listOfNames(const std::vector<std::string>& names) {
    std::vector<std::string> quoted(names.size());
    std::ranges::transform(names, quoted.begin(), [](const std::string& name) { return inQuotes(name); });
    return shortList(quoted);
}

Json CompareCounts::details(const ComparePlan& plan) const {
    const auto unpaired = [&](size_t input) {
        return Json::array({plan.unpaired[input].begin(), plan.unpaired[input].end()});
    };
    Json details = Json::object({{"added", added.load()},
                                 {"removed", removed.load()},
                                 {"changed", changed.load()},
                                 {"same", same.load()},
                                 {"columns", byColumn(plan, changedCells)},
                                 {"onlyBefore", unpaired(ComparePlan::Before)},
                                 {"onlyAfter", unpaired(ComparePlan::After)}});
    if (std::ranges::any_of(respelledCodes, [](const std::atomic<uint64_t>& count) { return count > 0; }))
        details.set("respelled", byColumn(plan, respelledCodes));
    return details;
}

std::string compareSummary(const Json& details) {
    if (!details.has("added"))
        return {};
    const auto rows = [&](const char* kind) { return digitsOf(details[kind].toInt()); };
    const std::vector<std::string> changes = countsInWords(details["columns"]);
    std::string summary =
        fmt::format("{} added, {} removed, {} changed{}, {} same", rows("added"), rows("removed"),
                    rows("changed"), changes.empty() ? "" : " (" + shortList(changes) + ')', rows("same"));
    for (const auto& [key, input] : {std::pair{"onlyBefore", "before"}, {"onlyAfter", "after"}}) {
        std::vector<std::string> names;
        std::ranges::transform(details[key].items(), std::back_inserter(names), &Json::text);
        if (!names.empty())
            summary += fmt::format("; only {} has {}", input, listOfNames(names));
    }
    return summary;
}

std::vector<std::string> countedCompareWarnings(const Json& details) {
    std::vector<std::string> warnings;
    if (details["added"].toInt() > 0 && details["removed"].toInt() > 0 &&
        details["changed"].toInt() + details["same"].toInt() == 0)
        warnings.emplace_back(
            "no key is on both sides. Check that both spell their keys alike, since 007 is not 7.");
    if (const std::vector<std::string> cells = countsInWords(details["respelled"]); !cells.empty())
        warnings.push_back(fmt::format(
            "some cells count as the same only because they are one number, as 1.1 and 1.10 are: {}. "
            "Say what they are with \"types\" on the readers: \"text\" for codes, \"decimal\" for numbers.",
            shortList(cells)));
    return warnings;
}

}
