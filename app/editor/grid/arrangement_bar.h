#pragma once

#include "app/editor/grid/table_state.h"
#include "app/editor/look/controls.h"

namespace rowflow {

/// Shows how the rows are filtered and sorted, and lets the user take each of that back. Hidden while they
/// are not.
class ArrangementBar : public QFrame {
public:
    /// `makeSteps` is what its main button does. Without it there is no such button.
    ArrangementBar(TableState& table, const Callback& makeSteps);

private:
    void follow();
    void addChip(const QString& text, const std::function<void(Arrangement&)>& remove);

    TableState& table_;
    QLabel* count_ = plainLabel({}, "strong");
    QWidget* chips_ = new QWidget;
    Arrangement shown_;
};

}
