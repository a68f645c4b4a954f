#pragma once

#include "app/editor/grid/table_state.h"

#include <QPainter>

namespace rowflow {

/// A column's name, type and profile, and its buttons to sort and for its menu.
struct ColumnHeader {
    const TableState& table;
    size_t column;

    static int height();
    static QRect menuButton(const QRect& header);
    static QRect sortButton(const QRect& header);

    int width() const;
    bool isOverwritten() const;
    /// Whether the view is in descending order of it. Absent where it is not sorted by it.
    std::optional<bool> direction() const;
    QString toolTip() const;
    void paint(QPainter& painter, const QRect& rect, bool isPointedAt) const;
};

/// A line for each fact.
QStringList profileFacts(const ColumnProfile& profile);

}
