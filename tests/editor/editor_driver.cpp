#include "tests/editor/editor_driver.h"

#include "app/editor/forms/record_field.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"
#include "runtime/columns/convert.h"

#include <QApplication>
#include <QDir>
#include <QRegularExpression>
#include <QScreen>

namespace rowflow::test {
namespace {

QWindow* windowOf(const QWidget* widget) {
    return widget->window()->windowHandle();
}

QPoint inWindow(const Canvas& canvas, QPointF scenePoint) {
    return canvas.viewport()->mapTo(canvas.window(), canvas.mapFromScene(scenePoint));
}

template <class Widget>
QList<Widget*> visibleIn(const QWidget* parent) {
    QList<Widget*> widgets = parent->findChildren<Widget*>();
    widgets.removeIf(
        [&](const Widget* widget) { return !widget->isVisible() || widget->window() != parent->window(); });
    return widgets;
}

}

void waitUntil(const std::function<bool()>& condition, const char* what) {
    if (QTest::qWaitFor(condition, 20'000))
        return;
    qWarning("Waited in vain for %s", what);
    throw std::runtime_error(what);
}

EditorDriver::EditorDriver() {
    QTest::failOnWarning(QRegularExpression("QPainter"));
    folder.write("orders.csv", "id,email,qty,price,country\n1,Ada@example.com,2,12.50,DE\n"
                               "2,bo@example.com ,1,3.00,\n3,nobody@example.com,4,0.25,FR\n");
    folder.sql(
        "crm.db",
        "CREATE TABLE customers(email TEXT PRIMARY KEY, name TEXT, country TEXT);"
        "INSERT INTO customers VALUES ('ada@example.com', 'Ada', 'GB'), ('bo@example.com', 'Bo', 'SE');");
    serverLog().reset();
    restart();
}

void EditorDriver::restart() {
    window.reset();
    window = std::make_unique<EditorWindow>(registryWithServer(), keychainOver(keychain),
                                            ROWFLOW_SOURCE_DIR "/resources/examples");
    window->setGeometry(0, 0, 1280, 800);
    window->show();
    waitUntil([&] { return window->windowHandle()->isExposed(); }, "the window");
    front();
}

void EditorDriver::openText(const std::string& text) {
    folder.write("test.flow.json", text);
    window->open(toQt(folder.path("test.flow.json")));
    waitUntil([&] { return !scene().selectedItems().isEmpty() && !page().previewer.isBusy(); },
              "the flow to open");
}

void EditorDriver::openChain(const std::string& nodes) {
    FlowDocument chain = chainOf(nodes);
    chain.connections = Json::parse(R"({"crm": {"type": "sqlite", "path": "crm.db"}})");
    openText(formatFlow(chain));
}

std::string EditorDriver::wires() const {
    std::set<std::string> texts;
    for (const Edge& edge : document().edges)
        texts.insert(edge.from.text() + '>' + edge.to.text());
    return fmt::to_string(fmt::join(texts, " "));
}

QWidget* EditorDriver::front() const {
    QCoreApplication::processEvents();
    if (QWidget* popup = QApplication::activePopupWidget())
        return popup;
    QWidget* top = QApplication::activeModalWidget() ? QApplication::activeModalWidget() : window.get();
    // There is no window manager to hand the keyboard on.
    waitUntil([&] { return top->activateWindow(), QApplication::activeWindow() == top; }, "the keyboard");
    return top;
}

void EditorDriver::press(QKeyCombination key) const {
    QTest::keyClick(windowOf(front()), key.key(), key.keyboardModifiers());
}

void EditorDriver::type(const QString& text) const {
    for (const QChar character : text)
        QTest::sendKeyEvent(QTest::Click, windowOf(front()),
                            character == '\t' ? Qt::Key_Tab
                                              : static_cast<Qt::Key>(character.toUpper().unicode()),
                            QString(character), Qt::NoModifier);
}

void EditorDriver::click(QWidget* widget, std::optional<QPoint> point) {
    ++mouseActions;
    QTest::mouseClick(windowOf(widget), Qt::LeftButton, {},
                      widget->mapTo(widget->window(), point.value_or(widget->rect().center())));
}

void EditorDriver::clickButton(const QString& text, QWidget* within) const {
    for (QAbstractButton* button : visibleIn<QAbstractButton>(within ? within : front())) {
        if (button->text().remove('&').trimmed() == text) {
            button->setFocus();
            QTest::qWait(40);
            return click(button);
        }
    }
    throw std::runtime_error("there is no button " + text.toStdString());
}

void EditorDriver::clickAt(QPointF scenePoint) const {
    click(front(), inWindow(canvas(), scenePoint));
}

void EditorDriver::doubleClickAt(QPointF scenePoint) const {
    ++mouseActions;
    QTest::mouseDClick(windowOf(front()), Qt::LeftButton, {}, inWindow(canvas(), scenePoint));
}

void EditorDriver::drag(QPointF from, QPointF to, Qt::MouseButton button) const {
    QWindow* target = windowOf(front());
    const QPoint start = inWindow(canvas(), from);
    const QPoint end = inWindow(canvas(), to);
    ++mouseActions;
    QTest::mousePress(target, button, {}, start);
    for (int step = 1; step <= 4; ++step)
        QTest::mouseMove(target, start + (end - start) * step / 4);
    QTest::mouseRelease(target, button, {}, end);
}

void EditorDriver::drop(const QMimeData& data, QPointF scenePoint) const {
    const QPoint point = canvas().mapFromScene(scenePoint);
    ++mouseActions;
    QDragEnterEvent enter(point, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent release(point, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(canvas().viewport(), &enter);
    QApplication::sendEvent(canvas().viewport(), &release);
}

std::string EditorDriver::dropFile(const std::string& name, QPointF scenePoint) const {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(toQt(folder.path(name)))});
    const size_t before = document().nodes.size();
    drop(data, scenePoint);
    waitUntil([&] { return document().nodes.size() > before; }, "the dropped file");
    return document().nodes.back().id;
}

QString EditorDriver::words() const {
    QStringList texts;
    for (const QLabel* label : visibleIn<QLabel>(front()))
        texts << label->text();
    return texts.join('\n');
}

void EditorDriver::waitForWords(const QString& text) const {
    if (!QTest::qWaitFor([&] { return words().contains(text); }, 10'000))
        waitUntil([&] { return words().contains(text); }, qPrintable(text + " in:\n" + words()));
}

SettingField* EditorDriver::field(const std::string& place) const {
    QWidget* dialog = QApplication::activeModalWidget();
    SettingField* found = dialog ? dialog->findChild<SettingField*>()->find(place) : nullptr;
    if (!found || found->place() != place)
        throw std::runtime_error("there is no field " + place);
    return found;
}

void EditorDriver::fill(const std::string& place, const QString& text) const {
    front();
    field(place)->focus();
    QTest::qWait(40);
    click(field(place), QPoint(20, 14));
    press(Qt::CTRL | Qt::Key_A);
    type(text);
    if (QApplication::activePopupWidget())
        press(Qt::Key_Escape);
}

QPointF EditorDriver::pointAt(const PortEnd& port) const {
    if (scene().portOf(port).isSpare)
        QTest::mouseMove(windowOf(front()), inWindow(canvas(), header(port.name.node)));
    return scene().centreOf(port);
}

RowsPane& EditorDriver::pane() const {
    QWidget* dialog = QApplication::activeModalWidget();
    auto* own = dialog ? dialog->findChild<RowsPane*>() : nullptr;
    return own ? *own : *page().workArea().results->data->rows;
}

QPoint EditorDriver::cell(const std::string& column, int row) const {
    const QPoint place(static_cast<int>(requireColumn(pane().table.view().schema(), column)), row);
    // Columns get their widths as they are painted.
    for (int pass = 0; pass < 2; ++pass) {
        pane().grid->reveal(place);
        pane().grid->viewport()->repaint();
    }
    return pane().grid->rectOf(place).center();
}

void EditorDriver::choose(const std::string& column, int row, const QStringList& entries) const {
    QWidget* viewport = pane().grid->viewport();
    const QPoint point = cell(column, row);
    ++mouseActions;
    QContextMenuEvent event(QContextMenuEvent::Mouse, point, viewport->mapToGlobal(point));
    QApplication::sendEvent(viewport, &event);
    for (const QString& entry : entries)
        clickEntry(entry);
}

void EditorDriver::clickEntry(const QString& text) const {
    QMenu* menu = nullptr;
    QAction* entry = nullptr;
    waitUntil(
        [&] {
            menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
            for (QAction* action : menu ? menu->actions() : QList<QAction*>())
                entry = action->text().remove('&') == text ? action : entry;
            return entry != nullptr;
        },
        qPrintable("the entry " + text));
    QTest::mouseMove(windowOf(menu), menu->actionGeometry(entry).center());
    click(menu, menu->actionGeometry(entry).center());
}

void EditorDriver::chooseFile(const std::string& name) const {
    press(Qt::CTRL | Qt::Key_A);
    type(toQt(folder.path(name)));
    if (QApplication::activePopupWidget())
        press(Qt::Key_Escape);
    press(Qt::Key_Return);
}

void EditorDriver::waitUntilIdle() const {
    waitUntil([&] { return page().previewer.isIdle() && !pane().table.isArranging(); }, "the rows");
}

std::string EditorDriver::rows(size_t most) const {
    const RowView& view = pane().table.view();
    if (!view.store) {
        QStringList words(pane().rows().obstacle);
        for (const Finding& finding : pane().rows().findings)
            words << finding.withSetting();
        return words.join('\n').toStdString();
    }
    const Batch page =
        view.page(0, std::min<uint64_t>(view.rows(), most), markedIn(ColumnSet(view.schema().size(), true)));
    std::string text = fmt::to_string(fmt::join(namesOf(view.schema()), "|"));
    for (size_t row = 0; row < page.rows; ++row) {
        for (const ColumnPtr& column : page.columns)
            text += (&column == page.columns.data() ? '\n' : '|') +
                    (column->isNull(row) ? "NULL" : spell(*column, row));
    }
    return text;
}

void EditorDriver::waitForRows(const std::string& part) const {
    const auto there = [&] { return rows().find(part) != std::string::npos; };
    if (!QTest::qWaitFor(there, 10'000))
        waitUntil(there, (part + " in:\n" + rows()).c_str());
}

void EditorDriver::waitForRun() const {
    waitUntil([&] { return page().runner.outcome().has_value(); }, "the run");
}

void EditorDriver::picture(const QString& name) const {
    const QString target = qEnvironmentVariable("ROWFLOW_SCREENS");
    if (target.isEmpty())
        return;
    for (const ThemeChoice choice : {ThemeChoice::Dark, ThemeChoice::Light}) {
        applyTheme(choice);
        QTest::qWait(300);
        window->screen()->grabWindow(0).save(
            QDir(target).filePath(name + (theme().isDark ? "-dark.png" : "-light.png")));
    }
}

}
