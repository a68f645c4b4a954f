#pragma once

#include <QBoxLayout>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QToolButton>

namespace rowflow {

/// Picks the widget's look among those in style.qss.
void setRole(QWidget* widget, const char* role);

/// Never reads its text as markup.
QLabel* plainLabel(const QString& text, const char* role = "");
QLabel* wrappedLabel(const QString& text, const char* role = "");
QLabel* helpLabel(std::string_view help);
/// Shows the label only while it has something to say.
void showText(QLabel* label, const QString& text);

/// A single line that ends in an ellipsis where it does not fit.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(const char* role);
    QSize minimumSizeHint() const override { return {0, fontMetrics().height()}; }

protected:
    void paintEvent(QPaintEvent* event) override;
};

/// It leaves the wheel to the form around it.
QComboBox* pickerBox();
void addMenuHeading(QMenu* menu, const QString& text);

QFrame* styledFrame(const char* role);
QLabel* iconLabel(const QIcon& icon, int size);

using Callback = std::function<void()>;

QPushButton* pushButton(const QString& text, const Callback& clicked, const char* role = "");
QToolButton* iconButton(const QString& iconName, const QString& tip, const Callback& clicked);
QToolButton* linkButton(const QString& text, const Callback& clicked);

/// Cancel, and a default button with this text, wired to the dialog.
QDialogButtonBox* dialogButtons(QDialog* dialog, const QString& acceptText);
/// Shows the dialog without an event loop of its own, and deletes it once it is closed.
void openDialog(QDialog* dialog, const Callback& accepted);

/// A box for search words whose arrow keys move through `results`.
QLineEdit* searchBox(const QString& placeholder, QAbstractItemView* results);
/// Whether every word of `query` is in `text`, ignoring case.
bool matchesWords(const QString& text, const QString& query);

/// The widgets that Tab can reach, in the order of the layout.
QList<QWidget*> controlsIn(const QLayout* layout);

/// A command that works while `owner`'s window is active, or in `context`.
QAction* addCommand(QWidget* owner, const QString& text, const QString& iconName,
                    const QList<QKeySequence>& keys, const Callback& triggered,
                    Qt::ShortcutContext context = Qt::WindowShortcut);

/// A layout with these margins and spacing, set on `owner` if there is one.
template <class Layout>
Layout* makeLayout(QWidget* owner, QMargins margins = {}, int spacing = 0) {
    auto* layout = new Layout(owner);
    layout->setContentsMargins(margins);
    layout->setSpacing(spacing);
    return layout;
}

}
