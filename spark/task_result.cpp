#include "spark/task_result.h"

#include "spark/schema_json.h"

#include <QRegularExpression>

#include <algorithm>

namespace rowflow::spark {
namespace {

Json mergedDetail(const Json& sum, const Json& more) {
    if (sum.isNull() || sum.kind() != more.kind())
        return more;
    if (sum.isNumber())
        return sum.toInt() + more.toInt();
    if (sum.kind() == Json::Kind::Bool)
        return sum.isTrue() || more.isTrue();
    return sum == more ? sum : "mixed";
}

/// Warnings that differ only in a count of rows or values become one.
void addWarning(std::vector<std::string>& warnings, const std::string& warning) {
    static const QRegularExpression counted(R"(^(.* )(\d+) (row|value)s?\b(.*)$)");
    const QRegularExpressionMatch added = counted.match(QString::fromStdString(warning));
    for (std::string& other : warnings) {
        const QRegularExpressionMatch known = counted.match(QString::fromStdString(other));
        const auto isSame = [&](int part) { return added.captured(part) == known.captured(part); };
        if (added.hasMatch() && known.hasMatch() && isSame(1) && isSame(3) && isSame(4)) {
            other = fmt::format("{}{} {}s{}", added.captured(1).toStdString(),
                                added.captured(2).toULongLong() + known.captured(2).toULongLong(),
                                added.captured(3).toStdString(), added.captured(4).toStdString());
            return;
        }
        if (other == warning)
            return;
    }
    warnings.push_back(warning);
}

}

Json nodeResult(const NodeReport& report) {
    const NodeCounts& counts = report.counts;
    return Json::object({{"inputs", listJson(counts.inputs)},
                         {"outputs", listJson(counts.outputs)},
                         {"dropped", counts.dropped},
                         {"skipped", counts.skipped},
                         {"matched", counts.matched},
                         {"missed", counts.missed},
                         {"seconds", counts.seconds},
                         {"details", report.extras.details},
                         {"warnings", listJson(report.extras.warnings)}});
}

void addNodeResult(NodeReport& sum, const Json& result) {
    const auto count = [&](const char* key) { return static_cast<uint64_t>(result[key].toInt()); };
    sum.counts += {numbersIn<uint64_t>(result["inputs"]),
                   numbersIn<uint64_t>(result["outputs"]),
                   count("dropped"),
                   count("skipped"),
                   count("matched"),
                   count("missed"),
                   result["seconds"].toDouble()};
    for (const auto& [key, value] : result["details"].members())
        sum.extras.details.set(key, mergedDetail(sum.extras.details[key], value));
    for (const Json& warning : result["warnings"].items())
        addWarning(sum.extras.warnings, warning.text());
    // A Lookup's task says that of its own rows only.
    if (sum.counts.matched > 0)
        std::erase_if(sum.extras.warnings,
                      [](const std::string& warning) { return warning.starts_with("no row matched "); });
}

}
