#include "app/editor/forms/discard_guard.h"

#include "app/editor/forms/flow_dialogs.h"

#include <QDialog>
#include <QKeyEvent>

namespace rowflow {
namespace {

class DiscardGuard : public QObject {
public:
    DiscardGuard(QDialog* dialog, std::function<bool()> hasEdits)
        : QObject(dialog), dialog_(dialog), hasEdits_(std::move(hasEdits)) {}

    bool eventFilter(QObject*, QEvent* event) override {
        const bool leaves = event->type() == QEvent::KeyPress
                                ? static_cast<QKeyEvent*>(event)->matches(QKeySequence::Cancel)
                                : event->type() == QEvent::Close && event->spontaneous();
        if (!leaves || !hasEdits_())
            return false;
        // A close is refused by ignoring it, and a key is kept from other windows by accepting it.
        event->setAccepted(event->type() == QEvent::KeyPress);
        showMessage(dialog_, "Apply your changes?", "If you do not, they will be lost.",
                    {{"Apply", [this] { dialog_->accept(); }}, {"Discard", [this] { dialog_->reject(); }}});
        return true;
    }

private:
    QDialog* dialog_;
    std::function<bool()> hasEdits_;
};

}

void askBeforeDiscarding(QDialog* dialog, std::function<bool()> hasEdits) {
    dialog->installEventFilter(new DiscardGuard(dialog, std::move(hasEdits)));
}

}
