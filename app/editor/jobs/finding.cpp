#include "app/editor/jobs/finding.h"

#include "app/editor/model/wording.h"

namespace rowflow {
namespace {

QString labelOf(const Settings& settings, const std::string& place) {
    QStringList labels;
    const Settings* level = &settings;
    for (const QString& step : toQt(place).split('.', Qt::SkipEmptyParts)) {
        const auto found = std::ranges::find(*level, step.section('[', 0, 0).toStdString(), &Setting::key);
        if (found == level->end()) {
            labels << step;
            continue;
        }
        const bool isItem = step.contains('[') && found->kind == SettingKind::List;
        const int number = step.section('[', 1, 1).chopped(isItem ? 1 : 0).toInt() + 1;
        labels << toQt(found->label) + (isItem ? ' ' + QString::number(number) : QString());
        level = isItem ? &found->parts.front().parts : &found->parts;
    }
    return labels.join(" › ");
}

}

Finding findingOf(const Problem& problem, const Plan& plan) {
    const std::optional<size_t> index = plan.findNode(problem.node);
    const PlannedNode* node = index ? &plan.nodes[*index] : nullptr;
    static const Settings none;
    const Settings& settings = node && node->type ? node->type->settings : none;
    Message message = problem.message;
    // Help marks code with backticks.
    if (message.code == Message::Code::MissingValue)
        std::erase(message.fix, '`');
    const std::string text =
        message.withExcerpt([&](const std::string& key) { return labelOf(settings, key).toStdString(); });
    return {problem.node, message.setting, capitalised(toQt(text)), false,
            labelOf(settings, message.setting)};
}

std::vector<Finding> findingsOf(const std::vector<Problem>& problems, const Plan& plan) {
    std::vector<Finding> findings;
    findings.reserve(problems.size());
    for (const Problem& problem : problems)
        findings.push_back(findingOf(problem, plan));
    return findings;
}

Finding warningOf(const PlannedNode& node, const std::string& warning) {
    return {node.id, "", capitalised(toQt(warning)), true};
}

std::vector<Finding> findingsOf(const Plan& plan) {
    std::vector<Finding> findings = findingsOf(plan.problems, plan);
    for (const PlannedNode& node : plan.nodes) {
        for (const std::string& warning : node.warnings)
            findings.push_back(warningOf(node, warning));
    }
    return findings;
}

}
