#include "app/editor/look/controls.h"

#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"

#include <QApplication>
#include <QDialog>
#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QStyle>
#include <QStyledItemDelegate>
#include <QWidgetAction>

namespace rowflow {
namespace {

class SearchBox : public QLineEdit {
public:
    explicit SearchBox(QAbstractItemView* results) : results_(results) {}

protected:
    void keyPressEvent(QKeyEvent* event) override {
        const int key = event->key();
        if (key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown)
            QApplication::sendEvent(results_, event);
        else
            QLineEdit::keyPressEvent(event);
    }

private:
    QAbstractItemView* results_;
};

/// Leaves the wheel to the form, which would otherwise change values while it scrolls.
class PickerBox : public QComboBox {
public:
    PickerBox() {
        setItemDelegate(new QStyledItemDelegate(this));
        setFocusPolicy(Qt::StrongFocus);
        setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
        setMinimumContentsLength(4);
        setMaxVisibleItems(14);
    }

    void showPopup() override {
        view()->setMinimumWidth(std::min(view()->sizeHintForColumn(0) + 24, 480));
        QComboBox::showPopup();
    }

protected:
    void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

class IconLabel : public QLabel {
public:
    explicit IconLabel(QIcon icon) : icon_(std::move(icon)) {}

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        icon_.paint(&painter, rect());
    }

private:
    QIcon icon_;
};

}

void setRole(QWidget* widget, const char* role) {
    if (widget->property("role").toString() == role)
        return;
    widget->setProperty("role", role);
    if (widget->testAttribute(Qt::WA_WState_Polished)) {
        widget->style()->unpolish(widget);
        widget->style()->polish(widget);
    }
}

QLabel* plainLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    setRole(label, role);
    return label;
}

QLabel* wrappedLabel(const QString& text, const char* role) {
    QLabel* label = plainLabel(text, role);
    label->setWordWrap(true);
    // A long path in a message must not widen the window.
    label->setMinimumWidth(1);
    return label;
}

QLabel* helpLabel(std::string_view help) {
    QLabel* label = wrappedLabel(helpMarkup(help), "help");
    label->setTextFormat(Qt::RichText);
    return label;
}

void showText(QLabel* label, const QString& text) {
    label->setText(text);
    label->setVisible(!text.isEmpty());
}

ElidedLabel::ElidedLabel(const char* role) {
    setTextFormat(Qt::PlainText);
    setRole(this, role);
}

void ElidedLabel::paintEvent(QPaintEvent*) {
    QPainter(this).drawText(contentsRect(), static_cast<int>(alignment()),
                            fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width() + 1));
}

QComboBox* pickerBox() {
    return new PickerBox;
}

void addMenuHeading(QMenu* menu, const QString& text) {
    if (!menu->isEmpty())
        menu->addSeparator();
    QLabel* label = plainLabel(text, "help");
    label->setContentsMargins(12, 3, 12, 1);
    auto* heading = new QWidgetAction(menu);
    heading->setDefaultWidget(label);
    heading->setEnabled(false);
    menu->addAction(heading);
}

QFrame* styledFrame(const char* role) {
    auto* frame = new QFrame;
    setRole(frame, role);
    return frame;
}

QLabel* iconLabel(const QIcon& icon, int size) {
    auto* label = new IconLabel(icon);
    label->setFixedSize(size, size);
    return label;
}

QPushButton* pushButton(const QString& text, const Callback& clicked, const char* role) {
    auto* button = new QPushButton(text);
    // Enter then presses the button that has the keyboard, and not the dialog's default.
    button->setAutoDefault(true);
    setRole(button, role);
    if (clicked)
        QObject::connect(button, &QPushButton::clicked, button, clicked);
    return button;
}

QToolButton* iconButton(const QString& iconName, const QString& tip, const Callback& clicked) {
    QToolButton* button = linkButton(tip, clicked);
    setRole(button, "");
    button->setIcon(icon(iconName));
    button->setToolTip(tip);
    return button;
}

QToolButton* linkButton(const QString& text, const Callback& clicked) {
    auto* button = new QToolButton;
    button->setText(text);
    setRole(button, "link");
    QObject::connect(button, &QToolButton::clicked, button, clicked);
    return button;
}

QDialogButtonBox* dialogButtons(QDialog* dialog, const QString& acceptText) {
    auto* buttons = new QDialogButtonBox(dialog);
    QPushButton* accept = pushButton(acceptText, {}, "primary");
    buttons->addButton(accept, QDialogButtonBox::AcceptRole);
    buttons->addButton(pushButton("Cancel", {}), QDialogButtonBox::RejectRole);
    accept->setDefault(true);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    addCommand(dialog, acceptText, {}, {Qt::CTRL | Qt::Key_Return}, [dialog] {
        dialog->accept();
    })->setAutoRepeat(false);
    return buttons;
}

void openDialog(QDialog* dialog, const Callback& accepted) {
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    if (accepted)
        QObject::connect(dialog, &QDialog::accepted, dialog, accepted);
    dialog->open();
}

QLineEdit* searchBox(const QString& placeholder, QAbstractItemView* results) {
    auto* box = new SearchBox(results);
    box->setPlaceholderText(placeholder);
    box->setAccessibleName(placeholder);
    box->addAction(icon("search"), QLineEdit::LeadingPosition);
    return box;
}

bool matchesWords(const QString& text, const QString& query) {
    return std::ranges::all_of(query.split(' ', Qt::SkipEmptyParts),
                               [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

QList<QWidget*> controlsIn(const QLayout* layout) {
    QList<QWidget*> controls;
    for (int i = 0; layout && i < layout->count(); ++i) {
        QWidget* widget = layout->itemAt(i)->widget();
        if (widget && (widget->focusPolicy() & Qt::TabFocus) != 0)
            controls << widget;
        else
            controls << controlsIn(widget ? widget->layout() : layout->itemAt(i)->layout());
    }
    return controls;
}

QAction* addCommand(QWidget* owner, const QString& text, const QString& iconName,
                    const QList<QKeySequence>& keys, const Callback& triggered, Qt::ShortcutContext context) {
    auto* action = new QAction(iconName.isEmpty() ? QIcon() : icon(iconName), text, owner);
    action->setShortcuts(keys);
    action->setShortcutContext(context);
    action->setShortcutVisibleInContextMenu(true);
    action->setIconVisibleInMenu(false);
    if (!keys.isEmpty())
        action->setToolTip(action->toolTip().remove("…") + " (" +
                           keys.front().toString(QKeySequence::NativeText) + ')');
    QObject::connect(action, &QAction::triggered, owner, triggered);
    owner->addAction(action);
    return action;
}

}
