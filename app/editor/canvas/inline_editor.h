#pragma once

#include <QGraphicsView>

namespace rowflow {

/// Lets the user type over `sceneRect`. Enter or a click elsewhere calls `accept`, and Escape gives up.
/// With `manyLines`, Shift+Enter starts a new line.
void editInPlace(QGraphicsView& view, const QRectF& sceneRect, const QString& text, bool manyLines,
                 std::function<void(const QString&)> accept);

}
