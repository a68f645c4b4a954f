#pragma once

#include "app/editor/canvas/canvas_commands.h"
#include "app/editor/panels/node_palette.h"
#include "app/editor/panels/results_panel.h"

#include <QSplitter>

namespace rowflow {

/// The palette, the canvas and the results, and what each does to the others.
class WorkArea : public QSplitter {
public:
    WorkArea(Workspace& workspace, Previewer& previewer, Runner& runner);

    NodePalette* const nodePalette;
    Canvas* const canvas;
    CanvasCommands* const commands;
    ResultsPanel* const results;

    void focusNextPane();

private:
    QWidget* canvasWithBanners(const Previewer& previewer);
    void showOpenedFlow();
    void explainMisses(const std::string& node);
    void configure(const std::string& node, const std::string& setting);

    Workspace& workspace_;
};

}
