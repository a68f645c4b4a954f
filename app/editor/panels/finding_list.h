#pragma once

#include "app/editor/jobs/finding.h"

#include <QIcon>
#include <QWidget>

namespace rowflow {

using ApplyRemedy = std::function<void(const Remedy&)>;

QIcon iconOf(Finding::Severity severity);
/// A button for each of the finding's remedies.
QWidget* remedyButtons(const Finding& finding, const ApplyRemedy& apply);

/// A strip for each of the first few findings, in the colour of its severity.
class FindingList : public QWidget {
public:
    FindingList();

    /// Without it, there are no buttons.
    ApplyRemedy apply;

    void showFindings(std::vector<Finding> findings);

private:
    std::vector<Finding> shown_;
};

}
