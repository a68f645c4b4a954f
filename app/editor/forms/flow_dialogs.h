#pragma once

#include "app/editor/jobs/workspace.h"

class QWidget;

namespace rowflow {

// Each opens a dialog over `parent` and returns at once.

void editConnections(Workspace& workspace, QWidget* parent);
void editLookups(Workspace& workspace, QWidget* parent);
/// The flow's description and parameters.
void editFlowSettings(Workspace& workspace, QWidget* parent);
/// Asks for the secrets that are missing, and then calls `entered`.
void askForSecrets(Workspace& workspace, QWidget* parent, const std::function<void()>& entered);
/// Offers the values of `parameters`, and gives `entered` those to run with.
void askForParameters(const Json& parameters, QWidget* parent, const std::function<void(Json)>& entered);
/// Lists what the flow would touch, and calls `agreed` once the user trusts it.
void askForTrust(Workspace& workspace, QWidget* parent, const std::function<void()>& agreed);

struct Answer {
    QString text;
    std::function<void()> chosen;
};

/// The first answer is the default. Where there are any, Cancel is offered too.
void showMessage(QWidget* parent, const QString& headline, const QString& detail,
                 const std::vector<Answer>& answers = {}, const QString& iconName = "warning");

}
