#pragma once

#include "plugins/plugin_loader.h"

class QBoxLayout;
class QWidget;

namespace rowflow {

/// Opens a list of the plugins with their state, and of the folders that were searched.
void showPluginList(QWidget* parent, const PluginSurvey& survey);

/// Adds a strip that leads to that list, if any plugin is not loaded.
void addPluginBanner(QBoxLayout& column, const PluginSurvey& survey);

}
