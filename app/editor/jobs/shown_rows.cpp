#include "app/editor/jobs/shown_rows.h"

#include "app/editor/jobs/finding.h"
#include "app/editor/model/visible_text.h"
#include "app/editor/model/wording.h"
#include "runtime/columns/convert.h"

#include <QHash>

namespace rowflow {
namespace {

ColumnProfile profileOf(const ShownColumn& column) {
    ColumnProfile profile;
    QHash<QString, int> counts;
    for (const std::optional<QString>& cell : column.cells) {
        if (!cell) {
            ++profile.nulls;
            continue;
        }
        ++counts[*cell];
        profile.empties += cell->isEmpty() ? 1 : 0;
        profile.untidy += isUntidy(*cell) ? 1 : 0;
    }
    profile.distinct = static_cast<int>(counts.size());
    for (auto value = counts.cbegin(); value != counts.cend(); ++value) {
        if (value.value() > 1)
            profile.commonest.emplace_back(value.key(), value.value());
    }
    std::ranges::sort(profile.commonest, [](const auto& a, const auto& b) {
        return a.second != b.second ? a.second > b.second : a.first < b.first;
    });
    profile.commonest.resize(std::min<size_t>(profile.commonest.size(), 5));
    return profile;
}

/// By value, so that 9 comes before 10. Times in the standard spelling sort as text.
void findRange(ColumnProfile& profile, const ColumnPtr& column) {
    const Type type = column->type().type;
    if (!isNumber(type) && !isTime(type))
        return;
    const auto less = [&](const QString& a, const QString& b) {
        return isNumber(type) ? a.toDouble() < b.toDouble() : a < b;
    };
    RowErrors strays;
    const ColumnPtr spelled = asText(convert(column, type, strays));
    for (size_t row = 0; row < spelled->size(); ++row) {
        if (spelled->isNull(row))
            continue;
        const QString text = toQt(spelled->texts()[row]);
        if (profile.least.isEmpty() || less(text, profile.least))
            profile.least = text;
        if (profile.greatest.isEmpty() || less(profile.greatest, text))
            profile.greatest = text;
    }
}

ShownColumn showColumn(const Field& field, size_t position, const std::vector<Batch>& batches) {
    ShownColumn shown{toQt(field.name), toQt(typeName(field.type.type)), field.type.sample.isGuess,
                      isNumber(field.type.type)};
    for (const Batch& batch : batches) {
        const Column& column = *batch.columns[position];
        for (size_t row = 0; row < batch.rows; ++row)
            shown.cells.push_back(column.isNull(row) ? std::nullopt
                                                     : std::optional(toQt(spell(column, row))));
    }
    shown.profile = profileOf(shown);
    for (const Batch& batch : batches)
        findRange(shown.profile, batch.columns[position]);
    return shown;
}

QString summaryOf(uint64_t shown, uint64_t total, bool sampled) {
    if (sampled)
        return shown == 0 ? "No rows in the sample" : "Sample: the first " + counted(shown, "row");
    return shown < total ? "First " + groupedNumber(shown) + " of " + counted(total, "row")
                         : counted(shown, "row");
}

}

RunOptions previewOptions(const PortName& tap, const Environment& environment) {
    constexpr uint64_t mostSourceRows = 50'000;
    // On one thread the same edit reads the same rows, so what a server answered serves again.
    return {{.threads = 1, .batchRows = ShownRows::mostRows},
            {tap},
            ShownRows::mostRows,
            true,
            mostSourceRows,
            environment.resultCache};
}

ShownRowsPtr noRows(const QString& obstacle) {
    return std::make_shared<ShownRows>(ShownRows{.obstacle = obstacle});
}

ShownRowsPtr rowsAt(const Plan& plan, const RunReport& report, const PortName& tap) {
    if (!report.problems.empty()) {
        const Finding first = findingOf(report.problems.front(), plan);
        const std::optional<size_t> culprit = plan.findNode(first.node);
        const bool isOther = culprit && first.node != tap.node;
        return noRows(
            (isOther ? "There are no rows until " + toQt(plan.nodes[*culprit].name) + " is mended.\n" : "") +
            first.withSetting());
    }
    const std::optional<size_t> index = plan.findNode(tap.node);
    const PlannedNode* node = index ? &plan.nodes[*index] : nullptr;
    const std::optional<size_t> port =
        node && node->type ? findPort(node->type->outputs, tap.port) : std::nullopt;
    if (!index || !port || !report.tapped.contains(tap))
        return noRows("There is no such port.");
    const std::optional<Schema>& schema = node->outputs[*port].schema;
    if (!schema)
        return noRows("This port carries no rows.");

    const auto shown = std::make_shared<ShownRows>();
    const std::vector<Batch>& batches = report.tapped.at(tap);
    for (const Field& field : *schema) {
        ShownColumn& column = shown->columns.emplace_back(showColumn(field, shown->columns.size(), batches));
        column.isOverwritten =
            *port < node->type->errorPort() && std::ranges::count(node->overwritten, field.name) > 0;
    }
    for (const Batch& batch : batches)
        shown->rows += static_cast<int>(batch.rows);
    const NodeReport& own = report.nodes[*index];
    shown->isSample = own.sampled;
    shown->summary = summaryOf(shown->rows, own.counts.outputs[*port], own.sampled);
    if (const std::optional<double> rate = own.counts.matchRate())
        shown->summary += " · " + toQt(percentText(*rate)) + " matched";
    if (const std::string summary =
            node->type->summaryOf && !own.sampled ? node->type->summaryOf(own.extras.details) : "";
        !summary.empty())
        shown->summary += " · " + toQt(summary);
    for (const std::string& line : node->explanation)
        shown->explanation << capitalised(toQt(line));
    for (const std::string& remark : node->remarks)
        shown->warnings << capitalised(toQt(remark)) + '.';
    for (const std::string& warning : node->warnings)
        shown->warnings << capitalised(toQt(warning));
    for (size_t other = 0; other < plan.nodes.size(); ++other) {
        if (const std::string& error = report.nodes[other].firstError; !error.empty())
            shown->warnings << toQt("A run would fail at " + plan.nodes[other].title() + ": " + error);
        if (report.nodes[other].usesSample)
            shown->warnings << toQt(sampleWarning(plan.nodes[other], report.nodes[other])) +
                                   " Run to Here (F7) uses all.";
    }
    return shown;
}

}
