#pragma once

#include "app/editor/jobs/previewer.h"
#include "app/editor/model/lookup_tables.h"
#include "app/editor/panels/rows_pane.h"

namespace rowflow {

/// Adds nodes behind the watched port, for what the user does to its columns.
class StepCommands : public QObject {
    Q_OBJECT
public:
    StepCommands(Workspace& workspace, Previewer& previewer, RowsPane& rows);

    void addToMenu(QMenu* menu, QPoint cell);
    /// The nodes that give the rows as the view has them.
    void addArrangement();
    void chooseWriter();
    /// Asks where to put a test of the watched port, and writes it.
    void chooseTest();
    /// What was decided for the user about the last step, while that is watched and unchanged.
    QString remark() const;

signals:
    /// With `needsSettings`, the user has yet to finish it in its form.
    void added(const std::string& node, bool needsSettings);

private:
    /// How a new node stands in the flow.
    enum class Wiring : uint8_t { InLine, Branch };

    void add(std::vector<NodeEntry> steps, Wiring wiring, bool needsSettings = false,
             const QString& remark = {});
    /// For a step whose result depends on which rows there are, or on their order.
    void addBehindView(const NodeEntry& step, Wiring wiring, bool needsSettings = false);
    std::vector<NodeEntry> viewAnd(const NodeEntry& step) const;
    void announce(const std::string& node, bool needsSettings, const QString& remark);
    void addCleaningSteps(QMenu* menu, size_t column);
    void addTotalSteps(QMenu* menu, size_t column);
    void offerTables(QMenu* menu, const std::string& column);
    void chooseLookupFile(const std::string& column);
    void addLookup(const std::string& column, const std::optional<LookupFile>& file,
                   const std::string& table);
    void askForName(size_t column);
    void addWriter(const QString& path);
    void addTest(const QString& path, const PortName& port);

    Workspace& workspace_;
    Previewer& previewer_;
    RowsPane& rows_;
    LatestJob filesJob_;
    QString lastWritten_;
    NodeEntry lastStep_;
    QString remark_;
};

}
