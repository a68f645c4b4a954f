#include "app/editor/panels/step_commands.h"

#include "analysis/key_suggestions.h"
#include "analysis/results/cell_conditions.h"
#include "analysis/testing/test_run.h"
#include "app/editor/forms/file_dialogs.h"
#include "app/editor/grid/cell_painting.h"
#include "app/editor/jobs/port_rows.h"
#include "app/editor/model/column_renames.h"
#include "app/editor/model/column_steps.h"
#include "app/editor/model/flow_files.h"
#include "app/editor/model/setting_values.h"
#include "app/editor/model/wording.h"
#include "nodes/traits/matches_keys.h"
#include "runtime/flow/literal_setting.h"

#include <QFileInfo>
#include <QInputDialog>
#include <QPointer>

namespace rowflow {
namespace {

QString menuText(const std::string& text) {
    return toQt(text).left(60).replace('&', "&&");
}

/// The likeliest of the suggested keys that is made of the column, or one without a key.
KeySuggestion keyOn(const std::string& column, const std::vector<KeySuggestion>& suggestions,
                    const MatchesKeys& matching) {
    const Schema only{{column}};
    const auto found = std::ranges::find_if(suggestions, [&](const KeySuggestion& suggestion) {
        return !columnsNamedIn(suggestion.key[matching.probeMember].text(), only).empty();
    });
    return found == suggestions.end() ? KeySuggestion() : *found;
}

}

StepCommands::StepCommands(Workspace& workspace, Previewer& previewer, RowsPane& rows)
    : QObject(&rows), workspace_(workspace), previewer_(previewer), rows_(rows) {}

void StepCommands::add(std::vector<NodeEntry> steps, Wiring wiring, bool needsSettings,
                       const QString& remark) {
    std::optional<PortName> port = previewer_.watchedOutput();
    if (!port || steps.empty())
        return;
    const bool isDone = workspace_.flow.edit(
        "add " + toQt(steps.back().name.empty() ? "the view" : steps.back().name), [&](FlowEdit& edit) {
            for (NodeEntry& step : steps)
                port = {addStep(edit, *port, std::move(step), wiring == Wiring::InLine), "out"};
        });
    if (isDone)
        announce(port->node, needsSettings, remark);
}

void StepCommands::announce(const std::string& node, bool needsSettings, const QString& remark) {
    lastStep_ = *workspace_.flow.document().findNode(node);
    remark_ = remark;
    emit added(node, needsSettings);
    rows_.say(remark);
}

QString StepCommands::remark() const {
    const std::optional<PortName> port = previewer_.watchedOutput();
    const NodeEntry* node = port ? workspace_.flow.document().findNode(port->node) : nullptr;
    return node && node->id == lastStep_.id && node->config == lastStep_.config ? remark_ : QString();
}

std::vector<NodeEntry> StepCommands::viewAnd(const NodeEntry& step) const {
    const RowView& view = rows_.table.view();
    std::vector<NodeEntry> steps = rows_.table.arrangement().nodes(view.store ? view.schema() : Schema());
    steps.push_back(step);
    return steps;
}

void StepCommands::addBehindView(const NodeEntry& step, Wiring wiring, bool needsSettings) {
    const Arrangement& view = rows_.table.arrangement();
    if (view.filters())
        add(viewAnd(step), Wiring::Branch, needsSettings, "Added with the view's filter, on a branch.");
    else
        add(viewAnd(step), wiring, needsSettings,
            view.order.empty() || wiring == Wiring::Branch ? "" : "Later nodes get the view's order too.");
}

void StepCommands::addArrangement() {
    add(rows_.table.arrangement().nodes(rows_.table.view().schema()), Wiring::InLine);
}

void StepCommands::addToMenu(QMenu* menu, QPoint cell) {
    const auto column = static_cast<size_t>(cell.x());
    const RowView& view = rows_.table.view();
    const ColumnSteps steps{view.schema(), view.schema()[column]};
    addMenuHeading(menu, "Add a step");
    for (const bool excludes : cell.y() < 0 ? QList<bool>() : QList{false, true}) {
        const NodeEntry step = steps.filter(
            hasValue(steps.column, view.page(cell.y(), 1, {&column, 1}).columns[column], 0, excludes));
        menu->addAction(excludes ? "E&xclude This Value" : "K&eep This Value", this,
                        [this, step] { add({step}, Wiring::InLine); });
    }
    offerTables(menu->addMenu("&Look Up In"), steps.column.name);
    addCleaningSteps(menu, column);
    addTotalSteps(menu, column);
}

void StepCommands::addCleaningSteps(QMenu* menu, size_t column) {
    const RowView& view = rows_.table.view();
    const ColumnSteps steps{view.schema(), view.schema()[column]};
    const auto offer = [this](QMenu* into, const QString& text, const NodeEntry& step) {
        into->addAction(text, this, [this, step] { add({step}, Wiring::InLine); });
    };
    QMenu* sort = menu->addMenu("S&ort");
    offer(sort, "&Ascending", steps.sort(false));
    offer(sort, "&Descending", steps.sort(true));
    menu->addAction("&Rename…", this, [this, column] { askForName(column); });
    offer(menu, "Re&move", steps.remove());
    QMenu* types = menu->addMenu("Change T&ype");
    for (const auto& [text, type] : {std::pair{"&Text", Type::Text},
                                     {"&Whole Number", Type::Int},
                                     {"&Decimal Number", Type::Decimal},
                                     {"D&ate", Type::Date},
                                     {"Date and T&ime", Type::Timestamp},
                                     {"T&rue or False", Type::Bool}})
        offer(types, text, steps.changeType(type));
    offer(menu, "&Trim", steps.trim());
    QMenu* split = menu->addMenu("Spl&it");
    const ColumnPtr examples =
        view.page(0, std::min<uint64_t>(view.rows(), rowsOfSample), {&column, 1}).columns[column];
    offer(split, "Into &Columns", steps.split(examples, false));
    offer(split, "Into &Rows", steps.split(examples, true));
    menu->addAction("Fill Do&wn", this,
                    [this, step = steps.fillDown()] { addBehindView(step, Wiring::InLine); });
}

void StepCommands::addTotalSteps(QMenu* menu, size_t column) {
    constexpr size_t mostSums = 8;
    const Schema& columns = rows_.table.view().schema();
    const ColumnSteps steps{columns, columns[column]};
    std::vector<std::string> quantities;
    for (const Field& other : columns) {
        if (&other != &steps.column && holdsQuantities(other) && !other.type.sample.hasStrays &&
            quantities.size() < mostSums)
            quantities.push_back(other.name);
    }
    menu->addAction("&Group By", this,
                    [this, step = steps.groupBy(quantities)] { addBehindView(step, Wiring::Branch); });
    menu->addAction("Pi&vot…", this,
                    [this, step = steps.pivot(quantities)] { addBehindView(step, Wiring::Branch, true); });
    menu->addAction("R&unning Total", this,
                    [this, step = steps.runningTotal()] { addBehindView(step, Wiring::InLine); })
        ->setEnabled(isNumber(steps.column.type.type) || steps.column.type.type == Type::Interval);
    menu->addAction("Ran&k", this, [this, step = steps.rank()] { addBehindView(step, Wiring::InLine); });
}

void StepCommands::askForName(size_t column) {
    const Schema columns = rows_.table.view().schema();
    auto* dialog = new QInputDialog(&rows_);
    dialog->setWindowTitle("Rename the column");
    dialog->setLabelText("The new name. Later nodes follow.");
    dialog->setTextValue(toQt(columns[column].name));
    dialog->setOkButtonText("Rename");
    // Room for the title.
    dialog->resize(380, dialog->sizeHint().height());
    openDialog(dialog, [this, dialog, columns, column] {
        if (const std::string name = dialog->textValue().trimmed().toStdString();
            !name.empty() && name != columns[column].name)
            add({ColumnSteps{columns, columns[column]}.rename(name)}, Wiring::InLine);
    });
}

void StepCommands::offerTables(QMenu* menu, const std::string& column) {
    QAction* other = menu->addAction("Another &File…", this, [this, column] { chooseLookupFile(column); });
    menu->addAction("A &Database or an API…", this, [this, column] { addLookup(column, std::nullopt, {}); });
    const OpenFlow& flow = workspace_.flow;
    filesJob_.start(
        [this, menu = QPointer(menu), other, column,
         files = filesReadBy(flow.document(), flow.registry, flow.folder()), registry = &flow.registry,
         environment = workspace_.previewEnvironment()](const LatestJob::Ticket& ticket) {
            constexpr size_t mostTables = 20;
            for (const std::filesystem::path& path : files) {
                LookupFile file;
                try {
                    file = lookupFileAt(path, *registry, environment);
                } catch (const Error&) {
                    continue; // Its reader says why.
                }
                ticket.deliver([=, this] {
                    std::vector<std::string> tables = file.tables;
                    tables.resize(std::clamp<size_t>(tables.size(), 1, mostTables));
                    for (const std::string& table : menu ? tables : std::vector<std::string>()) {
                        auto* action = new QAction(
                            menuText(path.filename().string() + (table.empty() ? "" : " › " + table)), menu);
                        connect(action, &QAction::triggered, this,
                                [=, this] { addLookup(column, file, table); });
                        menu->insertAction(other, action);
                    }
                });
            }
        },
        [](const QString&) {});
}

void StepCommands::chooseLookupFile(const std::string& column) {
    chooseFileToOpen(
        &rows_, "Look up " + toQt(column) + " in", pathText(workspace_.flow.folder()),
        [this, column](const QString& path) {
            filesJob_.start(
                [this, column, path, registry = &workspace_.flow.registry,
                 environment = workspace_.previewEnvironment()](const LatestJob::Ticket& ticket) {
                    ticket.deliver([this, column,
                                    file = lookupFileAt(path.toStdString(), *registry, environment)] {
                        if (file.tables.size() < 2)
                            return addLookup(column, file, file.tables.empty() ? "" : file.tables.front());
                        auto* sheets = new QMenu(&rows_);
                        sheets->setAttribute(Qt::WA_DeleteOnClose);
                        addMenuHeading(sheets, "Look up " + toQt(column) + " in");
                        for (const std::string& table : file.tables)
                            sheets->addAction(menuText(table), this,
                                              [=, this] { addLookup(column, file, table); });
                        sheets->popup(rows_.grid->mapToGlobal(QPoint(rows_.grid->width() / 3, 0)));
                    });
                },
                [this](const QString& why) {
                    showMessage(rows_.window(), "The file cannot be looked in", capitalised(why));
                });
        });
}

void StepCommands::addLookup(const std::string& column, const std::optional<LookupFile>& file,
                             const std::string& table) {
    const std::optional<PortName> port = previewer_.watchedOutput();
    const NodeType& type = workspace_.flow.registry.nodeType("lookup");
    if (!port)
        return;
    const auto addTo = [=, &type](FlowEdit& edit, const Json& keys) {
        Json config = file ? lookingIn(edit, type, Json::object(), *file, table) : Json::object();
        setSetting(config, type.settings, "keys", keys);
        // Nobody has asked for a column to be overwritten, least of all the key.
        setSetting(config, type.settings, "mergePolicy", "preserveRow");
        return addStep(edit, *port, {.type = type.type, .name = "Look up " + column, .config = config}, true);
    };
    const auto finish = [this, addTo](const KeySuggestion& found) {
        const Json keys = found.key.isNull() ? Json() : Json::array({found.key});
        std::string id;
        if (workspace_.flow.edit("add Lookup", [&](FlowEdit& edit) { id = addTo(edit, keys); }))
            announce(id, keys.isNull(), keys.isNull() ? "" : "Matched on " + toQt(found.condition) + '.');
    };
    if (!file)
        return finish({});
    FlowDocument trial = workspace_.flowToShow();
    FlowEdit edit(trial, workspace_.flow.registry);
    const std::string id = addTo(edit, {});
    rows_.say("Finding the key…");
    filesJob_.start(
        [trial, id, column, finish, &type, registry = &workspace_.flow.registry,
         environment = workspace_.previewEnvironment()](const LatestJob::Ticket& ticket) {
            const std::vector<KeySuggestion> found = suggestKeys(
                trial, id, *registry, environment, sampleOptions({}, environment), ticket.executor());
            ticket.deliver(
                [finish, key = keyOn(column, found, *type.traits.find<MatchesKeys>())] { finish(key); });
        },
        [finish](const QString&) { finish({}); });
}

void StepCommands::chooseWriter() {
    const QString suggestion =
        lastWritten_.isEmpty() ? pathText(workspace_.flow.folder() / "result.xlsx") : lastWritten_;
    // A workbook gains a sheet, and nothing is written before a run.
    chooseFileToSave(
        &rows_, "Write these rows on each run", suggestion,
        {"Excel workbooks (*.xlsx)", "CSV files (*.csv)", "JSON files (*.json)"},
        [this](const QString& path) { addWriter(path); }, false);
}

void StepCommands::chooseTest() {
    const OpenFlow& flow = workspace_.flow;
    const std::optional<PortName> port = previewer_.watchedOutput();
    if (!port)
        return showMessage(rows_.window(), "No rows are on show",
                           "Select the node whose rows the test is to expect.");
    if (flow.path().isEmpty() || flow.isModified())
        return showMessage(rows_.window(), "Save the flow first", "A test runs the flow as its file has it.");
    const QString stem = flow.path().section(flowSuffix, 0, 0);
    const QString ending = toQt(std::string(FlowTest::ending));
    chooseFileToSave(&rows_, "Make a test of these rows", stem + ending, {"Tests (*" + ending + ')'},
                     [this, port = *port](const QString& path) { addTest(path, port); });
}

void StepCommands::addTest(const QString& path, const PortName& port) {
    Environment environment = workspace_.runEnvironment();
    const Json entered = workspace_.enteredParameters();
    for (const auto& [name, value] : entered.members())
        environment.parameters[name] = value.text();
    filesJob_.start(
        [this, path, port, environment, flow = workspace_.flow.snapshot(),
         registry = &workspace_.flow.registry](const LatestJob::Ticket& ticket) {
            makeTest(path.toStdString(), *flow, port, *registry, environment);
            ticket.deliver([this, path] {
                rows_.say("Wrote " + QFileInfo(path).fileName() +
                          ", with the first rows of the sources. Run it with flowrun test.");
            });
        },
        [this](const QString& why) { showMessage(rows_.window(), "No test was made", capitalised(why)); });
}

void StepCommands::addWriter(const QString& path) {
    const OpenFlow& flow = workspace_.flow;
    const NodeType* type = nodeForFile(path.toStdString(), Role::Sink, flow.registry);
    const std::optional<PortName> port = previewer_.watchedOutput();
    if (!type || !port)
        return showMessage(rows_.window(), "No node writes such a file",
                           "End its name in .xlsx, .csv or .json.");
    const Setting& file = *findSetting(type->settings, SettingKind::OutputFile);
    const std::string name =
        port->port == "out" ? "Result" : capitalised(portLabel(port->port)).toStdString();
    Json config = Json::object({{file.key, literalSetting(pathFrom(flow.folder(), path.toStdString()))}});
    const bool hasSheets = std::ranges::count(type->settings, "sheet", &Setting::key) > 0;
    const auto write = [=, this](const std::vector<std::string>& sheets) {
        const auto isTaken = [&](const std::string& sheet) {
            return toQtList(sheets).contains(toQt(sheet), Qt::CaseInsensitive) ||
                   std::ranges::any_of(workspace_.flow.document().nodes, [&](const NodeEntry& node) {
                       return node.config[file.key] == config[file.key] &&
                              node.config["sheet"].text() == sheet;
                   });
        };
        Json own = config;
        if (hasSheets)
            own.set("sheet", freeName(name, " ", isTaken));
        lastWritten_ = hasSheets ? path : QString();
        add(viewAnd(
                {.type = type->type, .name = "Write " + toQt(name).toLower().toStdString(), .config = own}),
            Wiring::Branch);
    };
    if (!QFileInfo::exists(path))
        return write({});
    if (!hasSheets)
        return showMessage(rows_.window(), "Replace " + QFileInfo(path).fileName() + " on each run?",
                           "What it holds now would be lost.", {{"Replace it", [write] { write({}); }}});
    filesJob_.start(
        [write, path, registry = &flow.registry,
         environment = workspace_.previewEnvironment()](const LatestJob::Ticket& ticket) {
            ticket.deliver([write, sheets = lookupFileAt(path.toStdString(), *registry, environment).tables] {
                write(sheets);
            });
        },
        [this](const QString& why) {
            showMessage(rows_.window(), "The workbook cannot be added to", capitalised(why));
        });
}

}
