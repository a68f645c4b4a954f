#pragma once

#include "analysis/results/row_view.h"
#include "runtime/plan/registry.h"

#include <QRect>
#include <QString>

// `cells` are as RowsGrid gives its selection. Both block.

namespace rowflow {

/// Separated by tabs, as a spreadsheet takes them. NULL is empty, and empty text is `""`. Throws an Error if
/// they are too many for a clipboard.
QString textForClipboard(const RowView& view, const QRect& cells, bool withNames);

/// Such as "Count 12 · Sum 1,204.50", of the cells that are not NULL.
QString describeSelection(const RowView& view, const QRect& cells, const Registry& registry);

}
