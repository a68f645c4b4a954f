#pragma once

#include "app/editor/look/theme.h"

#include <QIcon>

#include <functional>

namespace rowflow {

/// A drawing from resources/icons in one of the theme's colours, rendered anew for each size and theme.
QIcon icon(const QString& name, QColor Theme::*colour = &Theme::muted);
QIcon whiteIcon(const QString& name);
/// Painted anew each time, so that it follows the theme.
QIcon paintedIcon(std::function<void(QPainter&, const QRectF&)> paint);

/// A tile in the colour of the type's category, with the type's own drawing, or the one that is named after
/// it, or a general one. `type` is null where it is unknown.
QIcon nodeIcon(const NodeType* type);
void paintNodeIcon(QPainter& painter, const QRectF& rect, const NodeType* type);

}
