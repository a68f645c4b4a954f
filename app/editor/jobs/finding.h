#pragma once

#include "runtime/plan/plan.h"

#include <QString>

namespace rowflow {

/// A problem or a warning, in the words of the forms.
struct Finding {
    /// The node's id and the setting's place, such as "keys[0].column".
    std::string node;
    std::string setting;
    /// Without the node and the setting.
    QString message;
    bool isWarning = false;
    /// Such as "Keys 1 › In the table".
    QString settingLabel;

    QString withSetting() const { return settingLabel.isEmpty() ? message : settingLabel + ": " + message; }
    bool operator==(const Finding&) const = default;
};

Finding findingOf(const Problem& problem, const Plan& plan);
std::vector<Finding> findingsOf(const std::vector<Problem>& problems, const Plan& plan);
Finding warningOf(const PlannedNode& node, const std::string& warning);
/// Its problems, and then the warnings that are known before it runs.
std::vector<Finding> findingsOf(const Plan& plan);

}
