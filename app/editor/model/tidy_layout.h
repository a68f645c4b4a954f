#pragma once

#include "app/editor/model/node_shape.h"

namespace rowflow {

/// Places every node: rows flow from left to right, and side branches hang below.
void tidyLayout(FlowDocument& flow, const Registry& registry);

/// Places the nodes that have no position, below those that have.
void placeMissing(FlowDocument& flow, const Registry& registry);

/// `wanted`, or the nearest place below it where something of that size covers no node or note.
Position freePlace(const FlowDocument& flow, const Registry& registry, QPointF wanted,
                   QSizeF size = NodeShape::usualSize());

/// Around all nodes and notes.
QRectF boundsOf(const FlowDocument& flow, const Registry& registry);

}
