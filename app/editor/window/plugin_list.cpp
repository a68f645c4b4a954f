#include "app/editor/window/plugin_list.h"

#include "app/editor/forms/form_page.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"
#include "app/editor/panels/banner.h"

#include <algorithm>

namespace rowflow {
namespace {

void addSelectableText(QBoxLayout* column, const QString& text, const char* role = "") {
    if (text.isEmpty())
        return;
    QLabel* label = wrappedLabel(text, role);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    column->addWidget(label);
}

QLayout* pluginEntry(const PluginReport& plugin) {
    const bool isLoaded = plugin.state == PluginState::Loaded;
    auto* heading = makeLayout<QHBoxLayout>(nullptr, {}, 8);
    heading->addWidget(plainLabel(toQt(plugin.name), "strong"));
    heading->addWidget(plainLabel(toQt(plugin.version + (plugin.version.empty() ? "" : " · ")) +
                                      (plugin.isNative ? "native" : "process"),
                                  "muted"),
                       1);
    heading->addWidget(plainLabel(capitalised(toQt(plugin.stateName())), isLoaded ? "muted" : "strong"));

    auto* column = makeLayout<QVBoxLayout>(nullptr, {}, 3);
    column->addLayout(heading);
    addSelectableText(column, toQt(plugin.description));
    addSelectableText(column, toQt(isLoaded ? "Adds " + plugin.contents() + '.' : plugin.problem));
    addSelectableText(column, pathText(plugin.path), "muted");
    auto* row = makeLayout<QHBoxLayout>(nullptr, {}, 12);
    row->addWidget(iconLabel(isLoaded ? icon("node", &Theme::success) : icon("problem", &Theme::error), 22),
                   0, Qt::AlignTop);
    row->addLayout(column, 1);
    return row;
}

}

void showPluginList(QWidget* parent, const PluginSurvey& survey) {
    auto* list = new QWidget;
    auto* column = makeLayout<QVBoxLayout>(list, {}, 12);
    if (survey.plugins.empty())
        column->addWidget(
            plainLabel(survey.folders.empty() ? "Plugins are turned off." : "No plugins were found."));
    for (const PluginReport& plugin : survey.plugins) {
        column->addLayout(pluginEntry(plugin));
        column->addWidget(styledFrame("rule"));
    }
    QStringList folders;
    for (const std::filesystem::path& folder : survey.folders)
        folders << pathText(folder) + (std::ranges::count(survey.missingFolders, folder) > 0
                                           ? " (there is no such folder)"
                                           : "");
    if (!folders.isEmpty())
        addSelectableText(column, "When it starts, Rowflow loads the plugins in:\n" + folders.join('\n'),
                          "muted");
    column->addWidget(helpLabel("To write one, begin with `flowrun new-plugin NAME`."));

    auto* dialog = new QDialog(parent);
    dialog->setWindowTitle("Plugins");
    dialog->resize(680, 520);
    makeLayout<QVBoxLayout>(dialog)->addWidget(formPage(list), 1);
    addFooter(dialog, "Close");
    // There is nothing to cancel.
    delete dialog->findChild<QDialogButtonBox*>()->buttons().last();
    openDialog(dialog, {});
}

void addPluginBanner(QBoxLayout& column, const PluginSurvey& survey) {
    QStringList names;
    for (const PluginReport& plugin : survey.plugins) {
        if (plugin.state != PluginState::Loaded)
            names << toQt(plugin.name);
    }
    if (names.isEmpty() && survey.missingFolders.empty())
        return;
    QWidget* owner = column.parentWidget();
    const auto hide = [owner] { owner->findChild<QWidget*>("plugins")->hide(); };
    auto* banner = new Banner("warning", {{"Show plugins",
                                           [owner, survey, hide] {
                                               hide();
                                               showPluginList(owner->window(), survey);
                                           }},
                                          {"Dismiss", hide}});
    banner->setObjectName("plugins");
    column.addWidget(banner);
    banner->say(names.isEmpty()     ? toQt(survey.complaints().front())
                : names.size() == 1 ? "The plugin " + names.front() + " is not loaded."
                                    : "These plugins are not loaded: " + names.join(", ") + '.');
}

}
