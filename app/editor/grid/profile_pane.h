#pragma once

#include "app/editor/grid/table_state.h"
#include "app/editor/look/controls.h"

namespace rowflow {

/// One column's figures, with a histogram or its commonest values. A click on a bar filters the view by it.
class ProfilePane : public QFrame {
public:
    explicit ProfilePane(TableState& table);

    void showColumn(size_t column);
    size_t column() const { return column_; }

private:
    void follow();

    TableState& table_;
    size_t column_ = 0;
    /// What is in the list, so that another column's profile does not reset it.
    const ColumnProfile* shown_ = nullptr;
    QLabel* title_ = new ElidedLabel("strong");
    QLabel* facts_ = wrappedLabel({}, "help");
    QToolButton* otherKind_;
    QListWidget* bars_ = new QListWidget;
    bool prefersValues_ = false;
};

}
