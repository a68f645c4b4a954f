#include "app/editor/forms/form_page.h"

#include "app/editor/look/controls.h"

#include <QApplication>
#include <QTimer>

namespace rowflow {
namespace {

class FormPage : public QScrollArea {
protected:
    /// Qt's own order is that of creation, which is wrong once rows are added to a list.
    bool focusNextPrevChild(bool next) override {
        const QList<QWidget*> controls = controlsIn(widget()->layout());
        for (qsizetype i = 1; i < controls.size(); ++i)
            setTabOrder(controls[i - 1], controls[i]);
        return QScrollArea::focusNextPrevChild(next);
    }
};

}

QScrollArea* formPage(QWidget* form) {
    auto* content = new QWidget;
    auto* column = makeLayout<QVBoxLayout>(content, {20, 16, 20, 16});
    column->addWidget(form);
    column->addStretch(1);
    auto* page = new FormPage;
    page->setWidget(content);
    page->setWidgetResizable(true);
    page->setFocusPolicy(Qt::NoFocus);
    page->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    QObject::connect(qApp, &QApplication::focusChanged, page, [page](QWidget*, QWidget* focused) {
        // Later, since the layout may not have made room for the control yet.
        if (focused && page->isAncestorOf(focused))
            QTimer::singleShot(20, focused, [page, focused] { page->ensureWidgetVisible(focused, 0, 24); });
    });
    return page;
}

void resizeWithinParent(QDialog* dialog, QSize size) {
    dialog->resize(size.boundedTo(dialog->parentWidget()->window()->size().shrunkBy({24, 24, 24, 24})));
}

void addFooter(QDialog* dialog, const QString& acceptText, QWidget* message) {
    auto* footer = new QWidget;
    auto* row = makeLayout<QHBoxLayout>(footer, {20, 10, 20, 10}, 12);
    if (message)
        row->addWidget(message, 1);
    row->addWidget(dialogButtons(dialog, acceptText));
    dialog->layout()->addWidget(styledFrame("rule"));
    dialog->layout()->addWidget(footer);
}

}
