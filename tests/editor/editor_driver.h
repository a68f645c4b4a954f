#pragma once

#include "app/editor/forms/setting_field.h"
#include "app/editor/window/editor_window.h"
#include "tests/editor/fake_server.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <QDialog>
#include <QMimeData>

namespace rowflow::test {

/// Throws, which fails the test, if `condition` does not come true within a few seconds.
void waitUntil(const std::function<bool()>& condition, const char* what);

/// An editor in a folder with orders.csv and crm.db, worked by mouse and key events sent to its windows.
class EditorDriver {
public:
    EditorDriver();

    FlowFolder folder;
    std::shared_ptr<FakeKeychain> keychain = std::make_shared<FakeKeychain>();
    std::unique_ptr<EditorWindow> window;

    /// Closes the window without asking, and opens a new one.
    void restart();
    /// Saves a flow of these nodes, in the manner of `chainOf`, and opens it.
    void openChain(const std::string& nodes);
    void openText(const std::string& text);

    FlowWindow& page() const { return window->page(); }
    OpenFlow& flow() const { return page().workspace.flow; }
    const FlowDocument& document() const { return flow().document(); }
    std::string configOf(const std::string& node) const {
        return document().findNode(node)->config.compact();
    }
    /// "a.out>b.in", sorted and joined by spaces.
    std::string wires() const;
    Canvas& canvas() const { return *page().workArea().canvas; }
    FlowScene& scene() const { return canvas().flowScene(); }

    /// These go to the popup, dialog or window that is in front.
    void press(QKeyCombination key) const;
    void type(const QString& text) const;

    static void click(QWidget* widget, std::optional<QPoint> point = {});
    void clickButton(const QString& text, QWidget* within = nullptr) const;
    void clickAt(QPointF scenePoint) const;
    void doubleClickAt(QPointF scenePoint) const;
    void drag(QPointF from, QPointF to, Qt::MouseButton button = Qt::LeftButton) const;
    void drop(const QMimeData& data, QPointF scenePoint) const;
    /// Gives the id of the node that the file became.
    std::string dropFile(const std::string& name, QPointF scenePoint = {}) const;

    /// Moves the pointer to the node, if only that shows the port.
    QPointF pointAt(const PortEnd& port) const;
    QPointF output(const std::string& node, const std::string& port = "out") const {
        return pointAt({{node, port}});
    }
    QPointF input(const std::string& node, const std::string& port = "in") const {
        return pointAt({{node, port}, true});
    }
    QPointF header(const std::string& node) const { return scene().nodes().at(node)->nameRect().center(); }

    /// The dialog or window that is in front, once it has the keyboard.
    QWidget* front() const;
    /// All that its visible labels say.
    QString words() const;
    void waitForWords(const QString& text) const;
    SettingField* field(const std::string& place) const;
    /// Clicks into the setting's field, and replaces its text.
    void fill(const std::string& place, const QString& text) const;

    /// The one in front.
    RowsPane& pane() const;
    /// In the grid's viewport, after scrolling there. The header is row -1.
    QPoint cell(const std::string& column, int row) const;
    /// Opens the menu of a cell or a header, and clicks through these entries.
    void choose(const std::string& column, int row, const QStringList& entries) const;
    void clickEntry(const QString& text) const;
    /// Types the name into the file dialog that is in front.
    void chooseFile(const std::string& name) const;
    void waitUntilIdle() const;

    /// How many clicks, drags and drops there have been.
    static inline int mouseActions = 0;

    /// The rows on show in front, a line each with cells joined by '|', or why there are none.
    std::string rows(size_t most = 1000) const;
    void waitForRows(const std::string& part) const;
    void waitForRun() const;
    /// Keeps a picture of the screen in the folder ROWFLOW_SCREENS, if that variable is set.
    void picture(const QString& name) const;
};

}
