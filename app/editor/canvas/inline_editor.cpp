#include "app/editor/canvas/inline_editor.h"

#include "app/editor/look/theme.h"

#include <QKeyEvent>
#include <QPlainTextEdit>

namespace rowflow {
namespace {

class InlineEditor : public QPlainTextEdit {
public:
    InlineEditor(QWidget* parent, bool manyLines, std::function<void(const QString&)> accept)
        : QPlainTextEdit(parent), manyLines_(manyLines), accept_(std::move(accept)) {}

protected:
    /// The window's commands wait, since they could remove what is being edited.
    bool event(QEvent* event) override {
        if (event->type() != QEvent::ShortcutOverride)
            return QPlainTextEdit::event(event);
        event->accept();
        return true;
    }

    void keyPressEvent(QKeyEvent* event) override {
        const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
        if (event->key() == Qt::Key_Escape)
            accept_ = nullptr;
        if (isEnter && manyLines_ && event->modifiers().testFlag(Qt::ShiftModifier))
            insertPlainText("\n");
        else if (isEnter || event->key() == Qt::Key_Escape)
            parentWidget()->setFocus();
        else
            QPlainTextEdit::keyPressEvent(event);
    }

    void focusOutEvent(QFocusEvent* event) override {
        QPlainTextEdit::focusOutEvent(event);
        if (event->reason() == Qt::PopupFocusReason)
            return;
        hide();
        deleteLater();
        if (const auto accept = std::exchange(accept_, nullptr))
            accept(manyLines_ ? toPlainText() : toPlainText().simplified());
    }

private:
    bool manyLines_;
    std::function<void(const QString&)> accept_;
};

}

void editInPlace(QGraphicsView& view, const QRectF& sceneRect, const QString& text, bool manyLines,
                 std::function<void(const QString&)> accept) {
    view.ensureVisible(sceneRect);
    auto* editor = new InlineEditor(&view, manyLines, std::move(accept));
    editor->setFont(canvasFont(12, !manyLines));
    editor->setPlainText(text);
    editor->setTabChangesFocus(true);
    editor->setLineWrapMode(manyLines ? QPlainTextEdit::WidgetWidth : QPlainTextEdit::NoWrap);
    editor->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    editor->setVerticalScrollBarPolicy(manyLines ? Qt::ScrollBarAsNeeded : Qt::ScrollBarAlwaysOff);
    const QRect place = view.mapFromScene(sceneRect).boundingRect();
    editor->setGeometry(
        manyLines ? QRect(place.topLeft(), place.size().expandedTo({200, 80}))
                  : QRect(place.left() - 5, place.center().y() - 13, std::max(place.width() + 8, 150), 26));
    editor->selectAll();
    editor->show();
    editor->setFocus();
}

}
