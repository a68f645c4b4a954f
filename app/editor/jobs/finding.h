#pragma once

#include "app/editor/model/screen_words.h"
#include "runtime/run/report.h"

namespace rowflow {

/// A problem, a warning or a note, in the words of the forms.
struct Finding {
    enum class Severity : uint8_t { Failure, Warning, Note };

    /// The node's id and the setting's place, such as "keys[0].column".
    std::string node;
    std::string setting;
    /// Without the node and the setting.
    QString message;
    Severity severity = Severity::Failure;
    /// Such as "Keys 1 › In the table".
    QString settingLabel;
    std::vector<Remedy> remedies;

    bool isFailure() const { return severity == Severity::Failure; }
    QString withSetting() const { return settingLabel.isEmpty() ? message : settingLabel + ": " + message; }
    bool operator==(const Finding&) const = default;
};

Finding findingOf(const Problem& problem, const Plan& plan);
std::vector<Finding> findingsOf(const std::vector<Problem>& problems, const Plan& plan);
/// Its problems, and then the warnings that are known before it runs.
std::vector<Finding> findingsOf(const Plan& plan);
/// What a run has found at one node: the row that would fail it, if it was dry, and its warnings.
std::vector<Finding> findingsOf(const Plan& plan, size_t node, const NodeReport& report);
std::vector<Finding> notesOf(const Plan& plan, size_t node);

/// Leaves out those that `all` has.
void addFindings(std::vector<Finding>& all, const std::vector<Finding>& more);

}
