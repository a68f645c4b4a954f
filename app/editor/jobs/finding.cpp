#include "app/editor/jobs/finding.h"

#include "app/editor/model/wording.h"
#include "runtime/plan/inner_flows.h"

namespace rowflow {
namespace {

/// What is found within an inner flow is shown at the node that uses it, since only that is on the canvas.
Finding atOwnNode(Finding finding, const Plan& plan, size_t node) {
    if (plan.nodes[node].scope == 0)
        return finding;
    std::string id = finding.node;
    for (size_t end = 0; (end = finding.node.find(innerIdSeparator, end + 1)) != std::string::npos;) {
        id = finding.node.substr(0, end);
        if (plan.findNode(id))
            break;
    }
    return {id, "", toQt(plan.nodes[node].name) + ": " + finding.message, finding.severity};
}

Finding findingAt(const Plan& plan, size_t node, const std::string& text, Finding::Severity severity) {
    ScreenText shown = inScreenWords(text, plan, node);
    return atOwnNode(
        {plan.nodes[node].id, "", capitalised(shown.text), severity, {}, std::move(shown.remedies)}, plan,
        node);
}

}

Finding findingOf(const Problem& problem, const Plan& plan) {
    const std::optional<size_t> node = plan.findNode(problem.node);
    const NodeType* type = node ? plan.nodes[*node].type : nullptr;
    Message message = problem.message;
    if (!node || !type)
        return {problem.node, message.setting, capitalised(toQt(message.withExcerpt())),
                Finding::Severity::Failure, toQt(message.setting)};
    // Help marks code with backticks.
    if (message.code == Message::Code::MissingValue) {
        message.fix =
            helpInScreenWords(message.fix, type->settings, settingAt(type->settings, message.setting));
        std::erase(message.fix, '`');
    }
    ScreenText shown = inScreenWords(message.withExcerpt(), plan, *node, message.setting);
    return atOwnNode({problem.node, message.setting, capitalised(shown.text),
                      problem.awaitsRun ? Finding::Severity::Note : Finding::Severity::Failure,
                      labelOfPlace(type->settings, message.setting), std::move(shown.remedies)},
                     plan, *node);
}

std::vector<Finding> findingsOf(const std::vector<Problem>& problems, const Plan& plan) {
    std::vector<Finding> findings;
    findings.reserve(problems.size());
    for (const Problem& problem : problems)
        findings.push_back(findingOf(problem, plan));
    return findings;
}

std::vector<Finding> findingsOf(const Plan& plan) {
    std::vector<Finding> findings = findingsOf(plan.problems, plan);
    for (size_t node = 0; node < plan.nodes.size(); ++node)
        addFindings(findings, findingsOf(plan, node, {}));
    return findings;
}

std::vector<Finding> findingsOf(const Plan& plan, size_t node, const NodeReport& report) {
    std::vector<Finding> findings;
    if (report.firstError)
        findings.push_back(findingAt(plan, node, "A run would fail: " + report.firstError->sentences(),
                                     Finding::Severity::Failure));
    for (const std::vector<std::string>* warnings : {&plan.nodes[node].warnings, &report.extras.warnings}) {
        for (const std::string& warning : *warnings)
            addFindings(findings, {findingAt(plan, node, warning, Finding::Severity::Warning)});
    }
    return findings;
}

std::vector<Finding> notesOf(const Plan& plan, size_t node) {
    std::vector<Finding> notes;
    for (const std::string& remark : plan.nodes[node].remarks)
        notes.push_back(findingAt(plan, node, remark + '.', Finding::Severity::Note));
    return notes;
}

void addFindings(std::vector<Finding>& all, const std::vector<Finding>& more) {
    for (const Finding& finding : more) {
        if (std::ranges::count(all, finding) == 0)
            all.push_back(finding);
    }
}

}
