#include "app/editor/panels/data_pane.h"

#include "app/editor/forms/clause_picker.h"
#include "app/editor/forms/file_dialogs.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/lookup_tables.h"
#include "app/editor/model/wording.h"

#include <QFileInfo>

namespace rowflow {
namespace {

/// The failure for which rows are missing from those on show, or null.
const Finding* failureBehind(const RowsPane& pane) {
    const std::optional<PortEnd> port = pane.port();
    const std::vector<Finding>& findings = pane.rows().findings;
    const auto found = std::ranges::find_if(findings, [&](const Finding& finding) {
        // A node's failed rows are what its error port is for.
        return finding.isFailure() && port != PortEnd{{finding.node, "error"}};
    });
    return found == findings.end() ? nullptr : &*found;
}

}

DataPane::DataPane(Workspace& workspace, Previewer& previewer)
    : rows(new RowsPane(workspace.flow.registry, [this] { steps->addArrangement(); })),
      steps(new StepCommands(workspace, previewer, *rows)), workspace_(workspace), previewer_(previewer),
      profile_(new ProfilePane(rows->table)), chart_(new ChartPane(rows->table)) {
    makeLayout<QVBoxLayout>(this)->addWidget(rows);
    setFocusProxy(rows);
    addTools();
    typing_.setSingleShot(true);
    typing_.setInterval(120);
    rows->progress = [&previewer] { return previewer.fraction(); };
    connect(&previewer, &Previewer::started, rows, &RowsPane::expectRows);
    connect(&previewer, &Previewer::rowsReady, rows, &RowsPane::showRows);
    connect(&previewer, &Previewer::editDescribed, this, [this](const QString& change) {
        rows->say((steps->remark() + (change.isEmpty() ? "" : " This edit: " + change)).trimmed());
    });
    connect(rows, &RowsPane::portChosen, this, [this] { previewer_.watch(rows->port()); });
    connect(rows, &RowsPane::allRowsWanted, &previewer, &Previewer::askServers);
    connect(rows, &RowsPane::menuOpening, this, &DataPane::addToMenu);
    connect(rows->grid, &RowsGrid::selectionChanged, this, &DataPane::followColumn);
    connect(&rows->table, &TableState::arrangementChanged, this, &DataPane::followTable);
    connect(search_, &QLineEdit::textEdited, &typing_, qOverload<>(&QTimer::start));
    connect(&typing_, &QTimer::timeout, this, [this] {
        rows->table.arrange([&](Arrangement& own) { own.search = search_->text().toStdString(); });
    });
    followTable();
}

DataPane::~DataPane() {
    delete rows;
}

void DataPane::addTools() {
    search_->setPlaceholderText("Search");
    search_->setAccessibleName("Search the rows");
    search_->setToolTip("Shows the rows in which any cell has this text (Ctrl+Shift+F)");
    search_->addAction(icon("search"), QLineEdit::LeadingPosition);
    search_->setFixedWidth(150);
    setRole(search_, "slim");
    rows->addTool(search_);
    const auto addSide = [&](QWidget* side, const char* iconName, const QString& title, int width) {
        QToolButton* button = sideButtons_[side] =
            iconButton(iconName, title, [this, side] { showSide(side->isHidden() ? side : nullptr); });
        button->setCheckable(true);
        side->setMinimumWidth(width);
        rows->addTool(button);
        rows->addSide(side);
        side->hide();
    };
    addSide(profile_, "profile", "Profile", 280);
    addSide(chart_, "chart", "Chart", 460);
    rows->addTool(export_ = iconButton("export", "Export…", [this] { chooseExport(); }));
    export_->setToolTip("Export the rows as they are shown, now…");
    rows->addTool(write_ = linkButton("Write to…", [this] { steps->chooseWriter(); }));
    write_->setToolTip("Adds a node that writes this port to a file or a sheet on each run");
    addCommand(
        rows->grid, "Column &Profile", {}, {Qt::CTRL | Qt::Key_I},
        [this] { showSide(profile_->isHidden() ? profile_ : nullptr); }, Qt::WidgetShortcut);
}

void DataPane::focusSearch() {
    search_->setFocus();
    search_->selectAll();
}

void DataPane::showSide(QWidget* side) {
    for (const auto& [pane, button] : sideButtons_) {
        pane->setVisible(pane == side);
        button->setChecked(pane == side);
    }
    followColumn();
}

void DataPane::followColumn() {
    if (const int column = rows->grid->current().x();
        column >= 0 && static_cast<size_t>(column) != profile_->column())
        profile_->showColumn(column);
    rows->grid->setFavouredColumn(profile_->isHidden() ? std::nullopt : std::optional(profile_->column()));
}

void DataPane::followTable() {
    if (const QString search = toQt(rows->table.arrangement().search);
        !typing_.isActive() && search != search_->text())
        search_->setText(search);
    export_->setEnabled(rows->table.isWhole());
    write_->setEnabled(rows->table.view().store != nullptr);
}

void DataPane::addToMenu(QMenu* menu, QPoint cell) {
    const auto column = static_cast<size_t>(cell.x());
    menu->addAction("&Filter…", this, [this, column] { askForCondition(column); });
    if (cell.y() < 0) {
        menu->addAction("&Profile", this, [this, cell] {
            rows->grid->select(cell, cell);
            showSide(profile_);
        });
    }
    steps->addToMenu(menu, cell);
}

void DataPane::askForCondition(size_t column) {
    QFrame* popup = styledFrame("popup");
    popup->setParent(this, Qt::Popup);
    popup->setAttribute(Qt::WA_DeleteOnClose);
    auto* picker =
        new ClausePicker(Setting::Picker::Condition, "Filter", [this, popup](const std::string& condition) {
            rows->table.addCondition(condition);
            popup->close();
        });
    picker->offer(rows->table.view().schema());
    makeLayout<QVBoxLayout>(popup, {8, 8, 8, 8})->addWidget(picker);
    popup->resize(480, popup->sizeHint().height());
    const QRect header = rows->grid->rectOf({static_cast<int>(column), -1});
    popup->move(rows->grid->viewport()->mapToGlobal(
        QPoint(std::clamp(header.left(), 0, std::max(0, width() - 480)), header.bottom())));
    popup->show();
    picker->startAt(column);
}

void DataPane::chooseExport() {
    const auto choose = [this] {
        chooseFileToSave(this, "Export the rows", pathText(workspace_.flow.folder() / "export.csv"),
                         {"CSV files (*.csv)", "Excel workbooks (*.xlsx)", "JSON files (*.json)"},
                         [this](const QString& path) { exportTo(path); });
    };
    const Finding* failure = failureBehind(*rows);
    if (!failure)
        return choose();
    showMessage(window(), "Export although rows are missing?",
                "The rows that failed are left out, also from any total.\n\n" + failure->message,
                {{"Export anyway", choose}});
}

void DataPane::exportTo(const QString& path) {
    const OpenFlow& flow = workspace_.flow;
    const auto refuse = [this](const QString& why) {
        rows->say({});
        showMessage(window(), "The rows were not exported", capitalised(why));
    };
    if (!rows->table.isWhole())
        return refuse("They have changed meanwhile, and are not all there yet.");
    std::vector<std::filesystem::path> needed = filesReadBy(flow.document(), flow.registry, flow.folder());
    needed.emplace_back(flow.path().toStdString());
    if (std::ranges::any_of(needed, [&](const auto& file) {
            return QFileInfo::exists(path) && QFileInfo(file) == QFileInfo(path);
        }))
        return refuse("The flow needs " + QFileInfo(path).fileName() +
                      ", which the export would replace. Choose another name.");
    rows->say("Exporting…");
    exportJob_.start(
        [this, path, lacksRows = failureBehind(*rows) != nullptr, view = rows->table.view(),
         registry = &flow.registry](const LatestJob::Ticket& ticket) {
            exportRows(view, path.toStdString(), *registry);
            ticket.deliver([this, path, lacksRows, count = view.rows()] {
                rows->say("Exported " + counted(count, "row") + " to " + QFileInfo(path).fileName() +
                              (lacksRows ? ", without the rows that failed." : "."),
                          lacksRows);
            });
        },
        refuse);
}

}
